"""What each column is. Values outrank names, and no guess reads the order of the rows or the columns."""
