"""Documents and indexing."""
