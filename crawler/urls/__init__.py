"""Which URLs are the same, and which belong to the crawl."""
