"""The files that `cobnut init` writes."""
