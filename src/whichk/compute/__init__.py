"""Compiling loops with numba, vector lanes, and threads."""
