"""The crawler: from seeds to a crawldb, a linkdb and segments."""
