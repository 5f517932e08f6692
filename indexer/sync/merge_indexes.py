"""Deduplicate and merge embedded indexes that were built separately. No crawl is read."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from crawler.config import Config
from crawler.errors import InputError
from crawler.store.crawldb import CrawlDb
from crawler.store.index_files import index_folders
from crawler.store.layout import CrawlDir
from crawler.store.segment import Segment, segments_in
from crawler.store.sql import Connection, TempTable, connect, stream, temp_table, temp_table_from_rows
from crawler.urls.parts import host_of
from indexer.backends.base import Backend
from indexer.backends.embedded import EmbeddedBackend
from indexer.backends.embedded.folder import contains_index
from indexer.document import Document
from indexer.documents.dedup import RANK
from indexer.documents.duplicates import group_of

_COLUMNS = {
    **dict.fromkeys(("id", "url", "digest", "access", "site"), "VARCHAR"),
    **dict.fromkeys(("number", "tstamp", "age"), "BIGINT"),
    "score": "DOUBLE",
}


def dedup_indexes(paths: Sequence[Path], config: Config) -> tuple[int, int]:
    """Delete the duplicates. Return the numbers of documents kept and deleted."""
    indexes = _open_indexes(paths)
    with connect(config) as sql:
        kept, duplicates = _find_duplicates(sql, indexes, config)
        for (number,) in sql.execute(f"SELECT DISTINCT number FROM {duplicates}").fetchall():
            indexes[number].apply((), _ids(sql, duplicates, number))
    return kept, duplicates.rows


def merge_indexes(paths: Sequence[Path], out: Path, config: Config) -> tuple[int, int]:
    """Write a new index atomically, without duplicates. Return the numbers of documents kept and left out."""
    if contains_index(out):
        raise InputError(f"{out} contains an index already, and is left alone. Name a new folder.")
    indexes, output = _open_indexes(paths), EmbeddedBackend(out)
    output.check()
    with connect(config) as sql:
        kept, duplicates = _find_duplicates(sql, indexes, config)

        def survivors() -> Iterator[Document]:
            for number, index in enumerate(indexes):
                ids = set(_ids(sql, duplicates, number))
                yield from (document for document in index.documents() if document.id not in ids)

        output.rebuild("", survivors())
    return kept, duplicates.rows


def _find_duplicates(sql: Connection, indexes: Sequence[Backend], config: Config) -> tuple[int, TempTable]:
    """Keep each URL's newest fetch, and then the best-ranked URL for each digest and access label."""
    records = (
        (
            it.id,
            it.url,
            it.digest,
            it.access,
            group_of(host_of(it.url), config["DEDUP_GROUP"]),
            number,
            it.tstamp,
            int(not it.is_current),
            it.boost,
        )
        for number, index in enumerate(indexes)
        for it in index.documents()
    )
    documents = temp_table_from_rows(sql, "documents", _COLUMNS, records)
    query = f"""
        SELECT number, id FROM {documents} ANTI JOIN (
            FROM (SELECT DISTINCT ON (url) * FROM {documents} ORDER BY url, tstamp DESC, number, id)
            QUALIFY digest = '' OR row_number() OVER (PARTITION BY digest, access, site ORDER BY {RANK}) = 1
        ) USING (number, id)
    """
    duplicates = temp_table(sql, "duplicates", query)
    return documents.rows - duplicates.rows, duplicates


def _ids(sql: Connection, duplicates: str, number: int) -> Iterator[str]:
    return (id for (id,) in stream(sql, f"SELECT id FROM {duplicates} WHERE number = {number}"))


def _open_indexes(paths: Sequence[Path]) -> list[Backend]:
    """An index that is named twice is opened once, or all its documents would count as duplicates."""
    folders = dict.fromkeys(folder.resolve() for path in paths for folder in _indexes_at(path))
    return [EmbeddedBackend(folder) for folder in folders]


def _indexes_at(path: Path) -> list[Path]:
    """A path is an index, a folder of indexes, or a part of a crawl, which stands for the crawl's index."""
    if contains_index(path):
        return [path]
    if Segment.exists(path):
        folder = path.absolute().parent.parent
    elif CrawlDb.exists(path) or segments_in(path):
        folder = path.absolute().parent
    else:
        folder = path
    if folder != path or CrawlDir(path).segments.is_dir():
        # Use only one. If a crawl has both, they have the same documents, which would all be duplicates.
        found = list(filter(contains_index, index_folders(CrawlDir(folder))))[:1]
    else:
        found = sorted(filter(contains_index, path.iterdir())) if path.is_dir() else []
    if not found:
        raise InputError(f"There is no index in {folder}. Make one with `cobnut index`.")
    return found
