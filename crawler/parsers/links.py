"""Gather a document's links as they are written, then resolve and count them."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from crawler.records import Parse
from crawler.urls.normalize import Normalizer

MAX_ANCHOR = 200
_OTHER_SCHEME = re.compile(r"\s*(?!(?:https?|ftp):)[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_URL_IN_TEXT = re.compile(r"""https?://[^\s<>"'`\\|^{}\[\]]+""")


class Links:
    def __init__(self, url: str, normalizer: Normalizer, *, limit: int) -> None:
        self.base = url  # what relative links are resolved against
        self.follow = True  # false when the document says nofollow
        self._url = url
        self._normalizer = normalizer
        self._limit = limit
        self._found: list[tuple[str, str]] = []
        self._lastmods: dict[str, int] = {}

    def add(self, href: str, anchor: str = "", *, lastmod: int | None = None) -> None:
        """Note a link. Sitemaps and feeds also give the time of its target's last change, or 0."""
        if len(self._found) <= self._limit:
            self._found.append((href, anchor))
            if lastmod is not None:
                self._lastmods[href] = max(lastmod, self._lastmods.get(href, 0))

    def extend(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Note (href, anchor) pairs. It stops reading them once it is past the limit."""
        self._found.extend(islice(pairs, self._limit + 1 - len(self._found)))

    def find_in(self, text: str) -> None:
        """Note the web addresses that are spelled out in running text, unless they are links already."""
        known = {href for href, _ in self._found}
        urls = (_without_punctuation(match[0]) for match in _URL_IN_TEXT.finditer(text))
        self.extend((url, "") for url in urls if url not in known)

    def take_absolute(self, member: "Links") -> None:
        """Note the web links of a file inside this document. Its relative ones lead to no server."""
        if member.follow:
            self.extend(pair for pair in member._found if _URL_IN_TEXT.match(pair[0]))

    def resolve(self, href: str) -> str:
        """Return the normalised target, or "" if it is malformed or not for this document to link to."""
        target = self._normalizer.resolve(self.base, href) or ""
        return "" if target.startswith("file:") and not self._url.startswith("file:") else target

    def write_to(self, parse: Parse) -> None:
        if not self.follow:
            return
        if len(self._found) > self._limit:
            del self._found[self._limit :]
            parse.problem = parse.problem or (
                f"past a limit: only the first {self._limit:,} links were read (PARSER_MAX_LINKS)"
            )
        targets: dict[str, str] = {}
        counts: dict[tuple[str, str], int] = {}
        for (href, anchor), count in Counter(self._found).items():
            target = targets.get(href)
            if target is None:
                target = targets[href] = self.resolve(href)
            if not target:
                parse.bad_links += 0 if _OTHER_SCHEME.match(href) else count
            elif target != self._url:
                pair = target, " ".join(anchor.split())[:MAX_ANCHOR]
                counts[pair] = counts.get(pair, 0) + count
        parse.targets = [target for target, _ in counts]
        parse.anchors = [anchor for _, anchor in counts]
        parse.counts = list(counts.values())
        if self._lastmods:
            newest = sorted(self._lastmods.items(), key=lambda item: item[1])
            lastmods = {targets.get(href): lastmod for href, lastmod in newest}
            parse.lastmods = [lastmods.get(target, 0) for target in parse.targets]


def _without_punctuation(url: str) -> str:
    """Drop what belongs to the sentence around an address, but not the bracket of `/wiki/Nut_(fruit)`."""
    url, bracket, rest = url.partition(")")
    return (url + bracket + rest.partition(")")[0] if "(" in url else url).rstrip(".,;:!?*")
