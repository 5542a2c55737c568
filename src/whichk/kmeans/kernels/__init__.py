"""The compiled loops. They take arrays, scratch space included, and allocate nothing."""
