"""The indexer: from a crawl to documents, an index and search results."""
