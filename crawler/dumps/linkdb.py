"""Look up or dump the linkdb's records."""

from pathlib import Path
from typing import Any

from crawler.config import Config
from crawler.dumps.formats import Format, as_line, open_dump
from crawler.dumps.selection import Dump, DumpFilter, DumpOptions, is_shown, spellings
from crawler.store.job import LINKS_PER_ROW
from crawler.store.layout import CrawlDir
from crawler.store.linkdb import LINKDB, SOURCES, LinkDb
from crawler.store.partitions import WHOLE, Partition, cut
from crawler.store.sql import connect, literals, rows, scan, temp_table
from crawler.store.task import Dataset, Task

_LINKS = "(SELECT target AS url, source AS from_url, anchor FROM linkdb)"
_ORDER = "dumped.url, dumped.from_url, dumped.anchor"
_LINE = f"concat('fromUrl: ', from_url, ' anchor: ', {as_line('anchor')})"
_INLINKS = Dataset("inlinks")
#: A partition takes this many links for each URL of PARTITION_SIZE. Smaller ones would need too many files.
_LINKS_PER_URL = 5
_SAMPLES_PER_PARTITION = 1000


def read_inlinks(path: Path, url: str, config: Config) -> tuple[dict[str, Any], str]:
    """Return the normalised `url` with its `inlinks`, and the same in Nutch's text format."""
    urls = spellings(url, config)
    with connect(config) as sql:
        LinkDb(path, sql)
        query = f"SELECT from_url, anchor, {_LINE} AS text FROM {_LINKS} AS dumped"
        links = rows(sql, f"{query} WHERE url IN ({literals(urls)}) ORDER BY {_ORDER}")
    text = "\n".join(link.pop("text") for link in links)
    return {"url": urls[-1], "inlinks": links}, text or " - no link information."


def dump_linkdb(path: Path, out: Path, config: Config, options: DumpOptions) -> Dump:
    with connect(config) as sql:
        db = LinkDb(path, sql)
        selection = DumpFilter(sql, CrawlDir(path.resolve().parent).crawldb, options)
        with open_dump(config, db, _partitions(db, config), out, options.format) as dump:
            selection.send_hidden(dump.job)
            dump.job.map(_invert, selection.matches)
            count = dump.write(_dumped, options.format, order=_ORDER)
    return Dump(options.format.file_in(out), count, selection.hides_urls)


def _partitions(db: LinkDb, config: Config) -> list[Partition]:
    """Links are read by source and sorted by target, so both ends count."""
    links, urls = db.size(LINKDB), config["PARTITION_SIZE"]
    if links <= LINKS_PER_ROW * urls:
        return [WHOLE]
    # A sole partition keeps its rows in memory between the stages, so from here on there are at least two.
    size = min(_LINKS_PER_URL * urls, 2 * links // 3)
    step = 1 + size // _SAMPLES_PER_PARTITION
    sampled = f"{scan(db.files_of(LINKDB), {})} WHERE file_row_number % {step} = 0 AND target IS NOT NULL"
    targets = temp_table(
        db.sql, "sampled_targets", f"SELECT target, count(*) * {step} FROM {sampled} GROUP BY 1"
    )
    links_per_source = links // max(1, db.size(SOURCES))
    weighted = f"FROM {targets} UNION ALL SELECT source, {links_per_source} FROM {db.layers(SOURCES)}"
    return cut(db.sql, weighted, 2 * size)


def _invert(task: Task, condition: str) -> None:
    task.open(LinkDb)
    task.send(
        _INLINKS, f"FROM {_LINKS} WHERE {condition} AND {is_shown(task, 'from_url')}", to="url", lazy=True
    )


def _dumped(task: Task, form: Format) -> str:
    query = f"FROM {task.read(_INLINKS)} WHERE {is_shown(task, 'url')}"
    if form is not Format.TEXT:
        return query
    # Headings and blank lines are rows too, so that a URL's inlinks need not fit in memory together.
    return f"""
        SELECT *, ' ' || {_LINE} AS text FROM ({query})
        UNION ALL
        SELECT url, unnest(['', NULL]), '', unnest([url || chr(9) || 'Inlinks:', ''])
        FROM (SELECT DISTINCT url FROM ({query}))
    """
