"""Reads the columns of a table as numbers, whatever they hold and however they write it."""
