"""What the crawldb says of each page, in the terms that choosing documents needs. No text is read."""

from collections.abc import Sequence

from crawler.config.site_rules import SiteRules
from crawler.records import Outcome
from crawler.store.crawldb import CrawlDb, Status
from crawler.store.job import Job
from crawler.store.segment import Part, part_rows
from crawler.store.sql import Connection, literal, map_urls
from crawler.store.task import Dataset, Task
from indexer.documents.reasons import Reason

VISITED = Dataset("visited")
_PARSES = Dataset("stored_parses")
_STATES = Dataset("visited_states")
_TEMPORARY_REDIRECTS = Dataset("temporary_redirects")
_DIVERTED = Dataset("diverted")

_IS_VISITED = "attempted_at IS NOT NULL OR excluded_by IS NOT NULL"
# A body that is not whole has no digest. Its validators identify it, or else the time of its parse.
_BODY = """CASE WHEN digest <> '' OR size = 0 THEN digest
    ELSE coalesce(nullif(concat(etag, last_modified), ''), parsed_at::VARCHAR) END"""
# Coarse, so that a new link somewhere does not send half the index again.
_SCORE_BUCKET = "round(log2(greatest(score, 0) + 0.001))::INTEGER"
_FROM_PARSE = {"title": "title", "language": "language", "removed_name": "metadata['site_name']"}


def visited_pages(
    job: Job, parts: Sequence[Part], version: str, rules: SiteRules, states: str | None = None
) -> str:
    """Write `VISITED`, the URLs that the crawl has tried or ruled out, and return all its rows.

    `reason` says why a page cannot be a document. `part` is the position of a part that holds its content.
    `content_key` changes with that content, and `build_key` with all else that a document is built from,
    except the links to it. `earlier_keys` has the content keys of earlier parses of the same response.

    Each task reads its own part of the crawldb, unless `states` is given: a relation like the view `crawldb`
    on the job's connection.
    """
    job.map(_send_parses, parts)
    # A page keeps its document through a temporary redirect, unless other pages are sent to the same place.
    diverted = f"""
        SELECT url, true AS is_diverted FROM {job.read(_TEMPORARY_REDIRECTS)}
        QUALIFY count(*) OVER (PARTITION BY split_part(redirect, '?', 1)) > 1
    """
    job.send(_DIVERTED, diverted, to="url")
    if states:
        job.send(_STATES, f"FROM {states} WHERE {_IS_VISITED}", to="url")
    job.map(_keep_visited, version, rules, bool(states))
    return job.read(VISITED)


def _send_parses(task: Task, parts: Sequence[Part]) -> None:
    """A part has URLs from every partition, so each task reads a share of the parts for all the others."""
    first, step = task.position, len(task.partitions)
    share = parts[first::step]
    position = f"file_index * {step} + {first}" if share else "NULL"
    parses = f"""
        SELECT
            url, parsed_at, ({position})::UBIGINT AS position, cardinality(alternates) > 0 AS has_alternates,
            {", ".join(f"{it} AS {name}" for name, it in _FROM_PARSE.items())}
        FROM {part_rows(share, "parse_data")}
    """
    task.send(_PARSES, parses, to="url", lazy=True)
    task.open(CrawlDb)
    # A later failure changes the status, but says nothing against the redirect.
    redirects = "pages WHERE redirect != '' AND parsed_at IS NOT NULL"
    task.keep(_TEMPORARY_REDIRECTS, f"SELECT url, redirect FROM {redirects}")


def _keep_visited(task: Task, version: str, rules: SiteRules, states_were_sent: bool) -> None:
    sql = task.sql
    if states_were_sent:
        crawldb = task.read(_STATES)
    else:
        task.open(CrawlDb)
        crawldb = "crawldb"
    earlier = " || ".join(_content_key("older", problem) for problem in ("problem", "''"))
    stored = f"""
        SELECT
            url, parsed_at, max(position) AS part, bool_or(has_alternates) AS has_alternates,
            {", ".join(f"arg_max({name}, position) AS parsed_{name}" for name in _FROM_PARSE)}
        FROM {task.read(_PARSES)} GROUP BY url, parsed_at
    """
    task.keep(
        VISITED,
        f"""
        SELECT
            url, host, score, parsed_at, fetched_at, segment, size, last_modified, problem, metadata, part,
            {", ".join(f"coalesce(parsed_{name}, '') AS {name}" for name in _FROM_PARSE)}, has_alternates,
            outcome, attempted_at, round_at, denied_at, injected_at IS NOT NULL AS is_seed,
            coalesce(digest, '') AS digest, coalesce(text_digest, '') AS text_digest,
            coalesce(access, '') AS access, reason AS detail,
            nullif(nullif(canonical, ''), url) AS canonical,
            if(parsed_at IS NULL OR is_diverted, nullif(redirect, ''), NULL) AS redirect,
            outcome = '{Outcome.NOT_FOUND}' AND http_status IS DISTINCT FROM 200 AS says_gone,
            CASE
                WHEN parsed_at IS NOT NULL THEN CASE
                    WHEN denied_at IS NOT NULL THEN {literal(Reason.DENIED)}
                    WHEN {_ruled_out(sql, crawldb, rules)} THEN {literal(Reason.SITE_RULE)}
                    WHEN noindex THEN {literal(Reason.NOINDEX)}
                    WHEN is_sitemap THEN {literal(Reason.SITEMAP)}
                    WHEN is_diverted THEN {literal(Reason.MOVED)}
                END
                WHEN outcome = '{Outcome.ROBOTS_DENIED}' THEN {literal(Reason.ROBOTS_DENIED)}
                WHEN excluded_by IS NOT NULL OR outcome = '{Outcome.FILTERED}' THEN {literal(Reason.FILTERED)}
                WHEN status = '{Status.REDIR_PERM}' THEN {literal(Reason.MOVED)}
                -- A URL that once had content and has none now was gone before its latest failure.
                WHEN outcome = '{Outcome.NOT_FOUND}' OR succeeded_at IS NOT NULL
                    THEN {literal(Reason.NOT_FOUND)}
                ELSE {literal(Reason.NO_CONTENT)}
            END AS reason,
            {_content_key("revision", "problem")} AS content_key,
            if(revision > 0, array_to_string([{earlier} FOR older IN range(revision)], ''), '')
                AS earlier_keys,
            md5(concat_ws(' ', content_key, metadata, {_SCORE_BUCKET}, '{version}')) AS build_key
        FROM {crawldb} LEFT JOIN ({stored}) USING (url, parsed_at)
        LEFT JOIN {task.read(_DIVERTED)} USING (url)
        WHERE {_IS_VISITED}
        """,
    )


def _content_key(revision: str, problem: str) -> str:
    return f"md5(concat_ws(' ', {_BODY}, size, {revision}, robots_header, access, {problem}))[:16]"


def _ruled_out(sql: Connection, crawldb: str, rules: SiteRules) -> str:
    """Return a condition for the pages whose rules say `index = false`."""
    if not rules.sets("index"):
        return "false"
    urls = map_urls(
        sql,
        "ruled_out",
        "nothing",
        f"SELECT url FROM {crawldb} WHERE parsed_at IS NOT NULL",
        lambda urls: {url: None for url in urls if not rules.rule_for(url).index},
    )
    return f"url IN (SELECT url FROM {urls})"
