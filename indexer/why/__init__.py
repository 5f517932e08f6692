"""Tell a URL's story in plain words. Only the crawl's files and its index are asked, never the site."""

from indexer.why.story import Section, Story
from indexer.why.telling import tell

__all__ = ["Section", "Story", "tell"]
