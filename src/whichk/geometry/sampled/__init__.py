"""Stretched and connected clusters. They are fitted on a bounded sample, and label any row in one pass."""
