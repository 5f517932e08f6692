"""Look up what a crawl knows of a URL, as far as the user's access labels allow."""

from collections.abc import Sequence
from typing import Any

from crawler.store.crawldb import CrawlDb
from crawler.store.segment import Part, define_part_views
from crawler.store.sql import literal, rows, value
from crawler.urls.index_pages import INDEX_FILE
from indexer.access import Labels
from indexer.labels import allows, visible_urls

Row = dict[str, Any]

_MAX_PATH_LENGTH = 20
_MAX_FETCHES = 10
_MAX_SOURCES = 5


class Facts:
    """Hidden URLs are treated as unknown, so a report built on these answers cannot reveal them."""

    def __init__(self, db: CrawlDb, parts: Sequence[Part], labels: Labels) -> None:
        self._sql = db.sql
        self._labels = labels
        define_part_views(db.sql, parts)
        self._visible, self.sees_all = visible_urls(db.sql, labels)

    def row(self, url: str) -> Row | None:
        return next(iter(rows(self._sql, f"FROM {self._visible} WHERE url = {literal(url)}")), None)

    def path_from(self, url: str | None) -> list[Row]:
        """Return the last pages of a shortest path that ends at `url`, the nearest to a seed first."""
        path: dict[str, Row] = {}
        while url and url not in path and len(path) < _MAX_PATH_LENGTH and (row := self.row(url)):
            path[url] = row
            url = row["via"]
        return list(reversed(path.values()))

    def sources(self, url: str) -> tuple[list[str], int]:
        """Return a few of the pages that link to a URL, nearest to a seed first, and how many there are."""
        found = rows(
            self._sql,
            f"""SELECT url, count(*) OVER () AS total FROM {self._visible}
            WHERE url IN (SELECT source FROM links WHERE target = {literal(url)})
            ORDER BY depth, url LIMIT {_MAX_SOURCES}""",
        )
        return [row["url"] for row in found], found[0]["total"] if found else 0

    def fetches(self, row: Row) -> list[Row]:
        """Return recent attempts, oldest first. The last comes from the crawldb if no segment has it."""
        stored = rows(
            self._sql,
            f"""SELECT DISTINCT ON (fetched_at) fetched_at, outcome, reason, http_status, redirect, size
            FROM crawl_fetch WHERE url = {literal(row["url"])} AND {allows(self._labels, "[access]")}
            ORDER BY fetched_at DESC LIMIT {_MAX_FETCHES}""",
        )
        if row["attempted_at"] and all(it["fetched_at"] != row["attempted_at"] for it in stored):
            stored.append(row | {"fetched_at": row["attempted_at"]})
        return sorted(stored, key=lambda it: it["fetched_at"])

    def parse(self, row: Row) -> Row | None:
        """The content of a page that now denies access is kept, but only the crawl's owner may see it."""
        if self._labels is not None and row["denied_at"]:
            return None
        where = f"WHERE url = {literal(row['url'])} AND parsed_at = {literal(row['parsed_at'])}"
        query = f"""FROM (FROM parse_data {where} LIMIT 1),
            (SELECT length(text) AS characters FROM parse_text {where} LIMIT 1),
            (SELECT list_unique(targets) AS links FROM crawl_parse {where} LIMIT 1)"""
        return next(iter(rows(self._sql, query)), None)

    def lookalike(self, url: str) -> str | None:
        """Return a known URL that differs only in scheme, `www.`, letter case, a trailing slash or query."""
        bare = rf"regexp_replace(lower({{}}), '^[a-z]+://(www\.)?|/?{INDEX_FILE}?(\?.*)?$', '', 'g')"
        found: str | None = value(
            self._sql,
            f"""SELECT url FROM {self._visible} WHERE {bare.format("url")} = {bare.format(literal(url))}
            ORDER BY parsed_at IS NULL, length(url), url LIMIT 1""",
        )
        return found
