"""Reads files and frames as a `Table`, and writes labels beside their rows."""
