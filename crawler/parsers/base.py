"""The interface of a parser, for the built-in ones and for plugins."""

from collections.abc import Callable, Iterator
from typing import IO, Protocol

from crawler.parsers.links import Links
from crawler.records import Content, Parse

#: A file inside a document: its name, and a function that opens it.
Member = tuple[str, Callable[[], IO[bytes]]]


class Parser(Protocol):
    """Reads one kind of document. The `PARSERS` setting names it for its content types."""

    def parse(self, content: Content, links: Links) -> Parse:
        """Return the title, text and properties, and give `links` each link as it is written.

        The caller fills in the type, the links and a missing language, and bounds the fields. An exception
        costs this document's text and nothing else.
        """
        ...


class Container(Parser, Protocol):
    """A parser of documents that hold other files. The caller reads those, within the archive limits."""

    def members(self, content: Content) -> Iterator[Member]: ...


class Unreadable(Exception):
    """A document has no text to give. The message says why, in plain words."""
