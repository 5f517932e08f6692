"""How Scrapy is wired."""
