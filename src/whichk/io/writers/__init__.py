"""One module for each format that labels are written in."""

from whichk.io.writers.labels import label_format, write_labels

__all__ = ["label_format", "write_labels"]
