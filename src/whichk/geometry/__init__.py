"""Kinds of cluster. Each gives an `Assigner` for any k."""
