"""URL rules."""
