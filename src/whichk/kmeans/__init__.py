"""Fits k-means for every k: rows in, `Sweep` out."""
