"""Which pages become documents, and with what fields."""
