"""Decides what each column of a `Table` is, and encodes its rows as numbers."""
