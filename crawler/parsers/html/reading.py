"""What a page's bytes say wherever they are served, and a cache of that for pages with several addresses."""

from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass, field

import msgspec

from crawler.records import Parse


@dataclass(slots=True)
class Reading:
    """A page before its links are resolved. Each address is as the page wrote it."""

    parse: Parse = field(default_factory=Parse)  # without the fields that are made from those below
    encoding: str = "utf-8"
    base: str = ""
    links: list[tuple[str, str]] = field(default_factory=list)  # as (href, text)
    follow: bool = True
    has_nofollow: bool = False
    canonicals: list[str] = field(default_factory=list)  # the first valid one counts
    redirects: list[str] = field(default_factory=list)  # likewise
    translations: list[tuple[str, str]] = field(default_factory=list)  # as (hreflang, href)
    teasers: list[tuple[str, int]] = field(default_factory=list)  # as (a heading's href, its section's size)
    shown_date: int = 0
    is_shell: bool = False  # it has scripts, but hardly any text or links


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Reading).decode


class RecentReadings:
    """Keeps the latest readings, up to `limit` bytes with their bodies.

    They are kept encoded, so that their size is known and a caller may change the one it has.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._size = 0
        # A body's length stands in for its hash, which would cost a pass over every page.
        self._entries: OrderedDict[Hashable, tuple[bytes, bytes]] = OrderedDict()

    def get(self, body: bytes, context: Hashable) -> Reading | None:
        """`context` is everything besides the body that the reading depends on."""
        key = len(body), context
        if (entry := self._entries.get(key)) is None or entry[0] != body:
            return None
        self._entries.move_to_end(key)
        return _decode(entry[1])

    def add(self, body: bytes, context: Hashable, reading: Reading) -> None:
        if len(body) > self._limit // 16:  # it would displace many others
            return
        key = len(body), context
        self._size -= sum(map(len, self._entries.pop(key, ())))
        entry = self._entries[key] = body, _encode(reading)
        self._size += sum(map(len, entry))
        while self._size > self._limit:
            self._size -= sum(map(len, self._entries.popitem(last=False)[1]))
