"""Describes clusters as plain data, which every view draws from."""
