"""The index that needs no server: Tantivy, in a folder."""

from indexer.backends.embedded.backend import EmbeddedBackend

__all__ = ["EmbeddedBackend"]
