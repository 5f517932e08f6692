"""The commands that need an index."""
