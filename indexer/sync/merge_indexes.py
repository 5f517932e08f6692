"""Deduplicate and merge embedded indexes that were built separately. No crawl is read."""

from collections.abc import Iterator, Sequence
from math import ceil
from pathlib import Path

from crawler.config import Config
from crawler.errors import InputError
from crawler.store import files
from crawler.store.crawldb import CrawlDb
from crawler.store.index_files import index_folders
from crawler.store.layout import CrawlDir
from crawler.store.segment import Segment, segments_in
from crawler.store.sql import (
    Connection,
    TempTable,
    connect,
    count_rows,
    scan,
    stream,
    temp_table,
    temp_table_from_rows,
    write_parquet,
)
from crawler.tasks import run_tasks
from crawler.urls.parts import host_of
from indexer.backends.embedded import EmbeddedBackend
from indexer.backends.embedded.folder import contains_index
from indexer.backends.embedded.schema import held_prefixes
from indexer.documents.dedup import RANK
from indexer.documents.duplicates import group_of

_COLUMNS = {
    **dict.fromkeys(("id", "url", "digest", "access", "site"), "VARCHAR"),
    **dict.fromkeys(("number", "tstamp", "age"), "BIGINT"),
    "score": "DOUBLE",
}
_DOCUMENTS_PER_TASK = 200_000


def dedup_indexes(paths: Sequence[Path], config: Config) -> tuple[int, int]:
    """Delete the duplicates. Return the numbers of documents kept and deleted."""
    folders = _index_folders(paths)
    with connect(config) as sql:
        kept, duplicates = _find_duplicates(sql, folders, config)
        for (number,) in sql.execute(f"SELECT DISTINCT number FROM {duplicates}").fetchall():
            EmbeddedBackend(folders[number]).apply((), _ids(sql, duplicates, number))
    return kept, duplicates.rows


def merge_indexes(paths: Sequence[Path], out: Path, config: Config) -> tuple[int, int]:
    """Write a new index atomically, without duplicates. Return the numbers of documents kept and left out."""
    if contains_index(out):
        raise InputError(f"{out} contains an index already, and is left alone. Name a new folder.")
    folders, output = _index_folders(paths), EmbeddedBackend(out)
    output.check()
    with connect(config) as sql:
        kept, duplicates = _find_duplicates(sql, folders, config)
        output.merge(
            (EmbeddedBackend(it), _ids(sql, duplicates, number)) for number, it in enumerate(folders)
        )
    return kept, duplicates.rows


def _find_duplicates(sql: Connection, folders: Sequence[Path], config: Config) -> tuple[int, TempTable]:
    """Keep each URL's newest fetch, and then the best-ranked URL for each digest and access label."""
    with files.scratch(folders[0].parent) as scratch:
        shares = (
            (folder, prefixes, number, scratch)
            for number, folder in enumerate(folders)
            for prefixes in _shares(folder, config)
        )
        documents = scan(list(run_tasks(config, _list_documents, list(shares))), _COLUMNS)
        # Few values occur twice, so find those first, and sort only their rows.
        older = temp_table(
            sql,
            "older",
            f"""
            SELECT number, id FROM {documents} SEMI JOIN ({_repeated(documents, "url")}) ON hash(url) = key
            QUALIFY row_number() OVER (PARTITION BY url ORDER BY tstamp DESC, number, id) > 1
            """,
        )
        duplicates = temp_table(
            sql,
            "duplicates",
            f"""
            FROM {older} UNION ALL
            SELECT number, id FROM {documents}
            SEMI JOIN ({_repeated(documents, "digest")}) ON hash(digest) = key
            ANTI JOIN {older} USING (number, id) WHERE digest <> ''
            QUALIFY row_number() OVER (PARTITION BY digest, access, site ORDER BY {RANK}) > 1
            """,
        )
        return count_rows(sql, documents) - duplicates.rows, duplicates


def _repeated(documents: str, column: str) -> str:
    return f"SELECT hash({column}) AS key FROM {documents} GROUP BY ALL HAVING count(*) > 1"


def _shares(folder: Path, config: Config) -> list[list[str]]:
    """Divide an index among tasks. Describing it also verifies its files."""
    documents = EmbeddedBackend(folder).describe().documents
    prefixes = held_prefixes(documents)
    count = ceil(documents / min(_DOCUMENTS_PER_TASK, config["PARTITION_SIZE"]))
    return [prefixes[start::count] for start in range(min(count, len(prefixes)))]


def _list_documents(config: Config, folder: Path, prefixes: list[str], number: int, scratch: Path) -> Path:
    group, path = config["DEDUP_GROUP"], scratch / f"{files.unique_name()}.parquet"
    records = (
        (
            it.id,
            it.url,
            it.digest,
            it.access,
            group_of(host_of(it.url), group),
            number,
            it.tstamp,
            int(not it.is_current),
            it.boost,
        )
        for it in EmbeddedBackend(folder).summaries(prefixes)
    )
    with connect(config, for_task=True) as sql:
        write_parquet(sql, f"FROM {temp_table_from_rows(sql, 'documents', _COLUMNS, records)}", path)
    return path


def _ids(sql: Connection, duplicates: str, number: int) -> Iterator[str]:
    return (id for (id,) in stream(sql, f"SELECT id FROM {duplicates} WHERE number = {number}"))


def _index_folders(paths: Sequence[Path]) -> list[Path]:
    """An index that is named twice is listed once, or all its documents would count as duplicates."""
    return list(dict.fromkeys(folder.resolve() for path in paths for folder in _indexes_at(path)))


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
