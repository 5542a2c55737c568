"""What each column is. A guess needs its name and its values to agree, and never reads the order of rows."""
