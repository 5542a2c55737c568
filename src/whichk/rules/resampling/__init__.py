"""Rules that fit again on other rows."""
