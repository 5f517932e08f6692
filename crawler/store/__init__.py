"""The only code that knows a crawl's files."""
