"""The interface of a parser, for the built-in ones and for plugins."""

from typing import Protocol

from crawler.parsers.links import Links
from crawler.records import Content, Parse


class Parser(Protocol):
    """Reads one kind of document. The `PARSERS` setting names it for its content types."""

    def parse(self, content: Content, links: Links) -> Parse:
        """Return the title, text and properties, and give `links` each link as it is written.

        The caller fills in the type, the links and a missing language, and bounds the fields. An exception
        costs this document's text and nothing else.
        """
        ...


class Unreadable(Exception):
    """A document has no text to give. The message says why, in plain words."""
