"""The Scrapy spiders: `site`, `segment` and `worker`."""
