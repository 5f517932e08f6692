"""The crawl cycle."""
