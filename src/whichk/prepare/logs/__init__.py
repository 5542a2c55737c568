"""Logs of events: what their columns are, and one row for each customer or other id."""
