"""A whole `crawl`: the steps in order, from seeds to an index."""
