"""Rules that find the elbow of a curve."""
