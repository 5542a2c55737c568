"""Rows of numbers, whether in memory, sparse, streamed or on Dask."""
