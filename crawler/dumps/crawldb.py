"""Look up or dump the crawldb's records."""

import json
from pathlib import Path
from typing import Any

from crawler import clock
from crawler.config import Config
from crawler.dumps.formats import Format, as_line, as_time, open_dump, write
from crawler.dumps.selection import Dump, DumpFilter, DumpOptions, is_shown, spellings
from crawler.steps.schedule import Schedule
from crawler.store.crawldb import URLS, CrawlDb, Status
from crawler.store.job import partitions_of
from crawler.store.sql import connect, literal, literals, rows
from crawler.store.task import Task


def read_record(path: Path, url: str, config: Config) -> tuple[dict[str, Any], str]:
    """Return a URL's record, and the same in Nutch's text format. An unknown URL's `status` is None."""
    with connect(config) as sql:
        CrawlDb(path, sql)
        for spelling in spellings(url, config):
            for record in rows(sql, _with_text(_records(f"url = {literal(spelling)}", config))):
                text = record.pop("text")
                return record | {"metadata": json.loads(record["metadata"])}, text
    return {"url": spelling, "status": None}, "not found"


def dump_crawldb(
    path: Path,
    out: Path,
    config: Config,
    options: DumpOptions,
    *,
    status: str | None = None,
    top_n: int | None = None,
    min_score: float = 0.0,
) -> Dump:
    """Write the records into a new folder or, with `top_n`, only the highest scores from `min_score` up."""
    with connect(config) as sql:
        db, form = CrawlDb(path, sql), options.format
        selection = DumpFilter(sql, path, options)
        has_status = f"status = {literal(status)}" if status else "true"
        if top_n is None:
            with open_dump(config, db, partitions_of(db, URLS, config), out, form) as dump:
                selection.send_hidden(dump.job, "SELECT url, via FROM url_states")
                count = dump.write(_dumped, f"{selection.matches} AND {has_status}", form, order="dumped.url")
        else:
            order, condition = "dumped.score DESC, dumped.url", f"{selection.condition} AND {has_status}"
            scores = f"SELECT score, url FROM crawldb WHERE {condition} AND score >= {min_score}"
            query = f"FROM ({scores}) AS dumped ORDER BY {order} LIMIT {top_n}"
            as_text = f"SELECT *, concat(score, chr(9), url) AS text FROM ({query})"
            count = write(sql, as_text if form is Format.TEXT else query, out, form, order=order)
    return Dump(form.file_in(out), count, selection.hides_urls)


def _dumped(task: Task, condition: str, form: Format) -> str:
    task.open(CrawlDb)
    records = _records(f"{condition} AND {is_shown(task, 'url')}", task.config)
    # A public page may have been found through a hidden one.
    query = f"SELECT * REPLACE (if({is_shown(task, 'via')}, via, NULL) AS via) FROM ({records})"
    as_text = f"SELECT url, concat(url, chr(9), text) AS text FROM ({_with_text(query)})"
    return as_text if form is Format.TEXT else query


def _records(condition: str, config: Config) -> str:
    """Return a query of the crawldb's rows that meet a condition, with the columns that users see."""
    return f"""
        SELECT
            url, status, coalesce(score, 0) AS score, depth, via, outcome, http_status,
            nullif(reason, '') AS reason, nullif(redirect, '') AS redirect, retries,
            coalesce(interval_seconds, {Schedule.of(config).first}) AS interval_seconds,
            {as_time("if(attempted_at IS NULL, coalesce(injected_at, 1), due_at)")} AS due_at,
            {as_time("attempted_at")} AS attempted_at,
            {as_time("fetched_at")} AS fetched_at,
            segment, nullif(digest, '') AS digest, size,
            coalesce(metadata, '{{}}')::JSON AS metadata
        FROM url_states WHERE {condition}
    """


def _with_text(records: str) -> str:
    """Add the column `text`, with the lines that Nutch prints, to a query of records."""
    pairs = "map_entries(metadata::MAP(VARCHAR, VARCHAR))"
    seed_fields = f"list_transform({pairs}, lambda pair: pair.key || ': ' || pair.value)"
    fields = f"""concat_ws(
        ' ', '_pst_: ' || outcome || coalesce(' (' || coalesce(redirect, reason) || ')', ''),
        if(metadata::VARCHAR = '{{}}', NULL, array_to_string({seed_fields}, ' '))
    )"""
    return f"""
        SELECT *, concat(
            'Version: 5',
            E'\\nStatus: ', list_position([{literals(Status)}], status), ' (', status, ')',
            E'\\nFetch time: ', due_at,
            E'\\nModified time: ', coalesce(fetched_at, 'null'),
            E'\\nRetries since fetch: ', retries,
            E'\\nRetry interval: ', round(interval_seconds / {clock.DAY // clock.SECOND}, 6), ' days',
            E'\\nScore: ', score,
            E'\\nSignature: ', coalesce(digest, 'null'),
            E'\\nMetadata: ', coalesce(nullif({as_line(fields)}, ''), 'null'), E'\\n'
        ) AS text
        FROM ({records})
    """
