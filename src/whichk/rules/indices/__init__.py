"""Rules that give each k a score."""
