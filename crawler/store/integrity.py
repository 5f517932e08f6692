"""Read every file that a manifest lists to its end, and describe those that are missing or damaged."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
from isal import igzip, isal_zlib

from crawler.errors import CobnutError
from crawler.store import files
from crawler.store.crawldb import CrawlDb
from crawler.store.database import Database, DatabaseManifest
from crawler.store.segment import Part, PartManifest, Segment
from crawler.store.sql import Connection, scan

_CHUNK = 2**20
_UNREADABLE: Any = (duckdb.Error, isal_zlib.error, OSError, EOFError, UnicodeDecodeError)


def check_segments(sql: Connection, folder: Path) -> Iterator[str]:
    for path in sorted(folder.glob("[!.]*")):
        try:
            parts = Segment(path).parts() if Segment.exists(path) else []
        except CobnutError as error:
            yield str(error)
        else:
            for part in parts:
                yield from _check_part(sql, part)


def check_database(sql: Connection, folder: Path) -> Iterator[str]:
    if not Database.exists(folder):
        return
    try:
        manifest = files.read_manifest(folder / "manifest.json", DatabaseManifest)
    except CobnutError as error:
        yield str(error)
        return
    for layers in manifest.tables.values():
        for layer in layers:
            if problem := _problem_of(sql, folder / layer.file):
                remedy = f"Restore it, or remove {folder} and crawl with the seeds."
                yield f"{folder / layer.file} {problem}. {remedy}"
    if manifest.kind == CrawlDb.KIND and (shortlist := CrawlDb.read_manifest(folder).shortlist):
        in_tables = {it.file for layers in manifest.tables.values() for it in layers}
        for path in sorted(folder / name for name in shortlist.files() - in_tables):
            if path.exists() and (problem := _problem_of(sql, path)):
                yield f"{path} {problem}. Delete it: it only makes `cobnut generate` faster."


def _check_part(sql: Connection, part: Part) -> Iterator[str]:
    remedy = f"Restore it from a backup, or remove {part.manifest} and crawl with --refresh."
    try:
        manifest = files.read_manifest(part.manifest, PartManifest)
    except FileNotFoundError:
        return  # A running crawl has just compacted this part away.
    except CobnutError as error:
        yield str(error)
        return
    for name, size in manifest.sizes.items():
        if problem := _problem_of(sql, part.segment / name, size):
            yield f"{part.segment / name} {problem}. {remedy}"


def _problem_of(sql: Connection, path: Path, size: int | None = None) -> str:
    if not path.is_file():
        return "is missing"
    if size not in (None, actual := path.stat().st_size):
        return f"has {actual:,} bytes instead of {size:,}"
    try:
        if path.suffix == ".parquet":
            sql.execute(f"SELECT max(hash(COLUMNS(*))) FROM {scan([path], {})}").fetchall()
        else:
            with igzip.open(path) as stream:
                while stream.read(_CHUNK):
                    pass
    except _UNREADABLE as error:
        return f"is damaged ({str(error).splitlines()[0]})"
    return ""
