"""Detect crawler traps: URL patterns that never end and have no new content.

A URL is excluded if the last TRAP_PATIENCE pages of its pattern had no new content, and neither did the pages
that led to it. A URL that has been fetched is never excluded, so no document is lost. Each check starts from
scratch, so crawling resumes if new content appears.
"""

from collections.abc import Sequence
from typing import NamedTuple

from crawler import clock
from crawler.config import Config
from crawler.steps.budget import large_hosts, over_budget, pages_spent
from crawler.store.crawldb import EXCLUDED, PAGES, URLS, CrawlDb
from crawler.store.job import open_job, partitions_of
from crawler.store.partitions import WHOLE
from crawler.store.segment import Part, Segment, fetchlist_rows, part_rows
from crawler.store.sql import Connection, TempTable, check_pattern, literal, scan, temp_table, value
from crawler.store.task import Dataset, Task

#: The patience is multiplied by this for patterns in which real pages can follow many empty ones.
_LONG = 20
#: To bound the work, only a pattern's deepest pages are read: this many times the patience.
_WINDOW = 2 * _LONG
_MANY_PARAMETER_LISTS = 8
_EARLIEST_YEAR = 1800
#: A calendar may have real events back to about here, with empty years in between.
_FIRST_YEAR_ONLINE = 1995

_DATED = (
    r"(?i)[/?&_-](cal|calendars?|kalender|calendrier|calendario|agenda)\b|[?&](y|yr|year|month|week|day|date)="
    r"|\b(19|2[01])\d\d([-/](0?[1-9]|1[0-2])\b|[01]\d[0-3]\d\b)|/events?/\d{4}\b"
)
_NUMBERED = r"[?&/](page|p|id|start|offset)[=/]\d"
_YEAR = r"\b([12]\d{3})(?:[01]\d(?:[0-3]\d)?)?\b"

# A pattern is a URL up to its first number or its query. All paths of a site that repeat a segment share one.
_MACROS = r"""
    CREATE OR REPLACE TEMP MACRO path_names(url) AS string_split(split_part(url, '?', 1), '/')[4:];
    CREATE OR REPLACE TEMP MACRO has_repeats(names) AS list_unique(names) < len(names);
    CREATE OR REPLACE TEMP MACRO repeats(url) AS if(
        has_repeats(path_names(url)),
        has_repeats(list_filter(path_names(url), lambda name: NOT regexp_matches(name, '^\d*$'))),
        false
    );
    CREATE OR REPLACE TEMP MACRO pattern_of(url) AS if(
        repeats(url),
        regexp_extract(url, '^[^/]*//[^/]*/') || '**',
        nullif(regexp_extract(url, '^([^/]*//[^/]*/(?:[^\d?;]*[?;]|(?:[^\d?;]*/)?))'), '') || '*'
    );
    CREATE OR REPLACE TEMP MACRO parameter_count(url) AS len(regexp_extract_all(url, '[?&;][^=&;]*='));
    CREATE OR REPLACE TEMP MACRO terms_of(text) AS
        list_distinct(regexp_extract_all(lower(text), '(?:\pL+\W?)?\pN[\pL\pN.-]*|\pL+'));
    CREATE OR REPLACE TEMP MACRO words_of(text) AS
        list_distinct(list_filter(regexp_extract_all(lower(text), '[\pL\pN]+'),
            lambda word: NOT regexp_matches(word, '\d')));
"""
_OUR_CAUSES = "cause IN ('trap', 'budget')"
_MAY_BE_ENDLESS = r"(regexp_matches(url, '//[^/]*/.*[\d?;]') OR repeats(url))"

_CANDIDATES, _MEMBERS = Dataset("candidates"), Dataset("members")
_HOSTS, _WAITING, _SPENT = Dataset("hosts"), Dataset("waiting"), Dataset("spent")


class TrapCheck(NamedTuple):
    #: The table `excluded` was changed.
    changed: bool = False
    #: Some URLs that would be excluded are already queued, so fetching them will reveal more.
    is_spreading: bool = False


def mark_traps(db: CrawlDb, parts: Sequence[Part], config: Config) -> TrapCheck:
    """Update `excluded` with the URLs that are in a trap or over their host's budget. The caller commits."""
    sql, patience, budget = db.sql, config["TRAP_PATIENCE"], config["HOST_PAGE_BUDGET"]
    exempt = _exempt(sql, config["TRAP_EXEMPT"])
    may_trap, hosts = 0 < patience < db.size(PAGES), large_hosts(db, budget)
    verdicts, is_spreading = scan([], {**EXCLUDED.columns, "is_queued": "BOOLEAN"}), False
    is_found = False
    if may_trap or hosts:
        # A pattern lies within one origin.
        is_large = db.is_large(config["PARTITION_SIZE"])
        partitions = partitions_of(db, URLS, config, whole_origins=True) if is_large else [WHOLE]
        with open_job(config, db, partitions) as job:
            if hosts:
                job.send(_HOSTS, f"FROM {hosts}", to="host")  # Only to store them: each task reads all.
            job.map(_find_suspects, patience if may_trap else 0, exempt, job.read(_HOSTS) if hosts else "")
            if job.count(_MEMBERS):
                trapped = _find_traps(sql, job.read(_CANDIDATES), job.read(_MEMBERS), parts, patience)
                verdicts, is_found = f"(SELECT *, {_is_queued(db, parts)} FROM {trapped})", True
            if job.count(_WAITING):
                untrapped = f"{job.read(_WAITING)} ANTI JOIN {verdicts} USING (url)"
                others = f"(SELECT *, {_is_queued(db, parts)} FROM {untrapped})"
                unaffordable = over_budget(others, job.read(_SPENT), budget)
                verdicts, is_found = f"(FROM {verdicts} UNION ALL BY NAME ({unaffordable}))", True
            if is_found:
                verdicts = temp_table(sql, "trap_verdicts", f"FROM {verdicts}")
                is_spreading = bool(value(sql, f"SELECT bool_or(is_queued) FROM {verdicts}"))
    if not is_found and db.is_empty(EXCLUDED):
        return TrapCheck()
    # A queued URL will be fetched anyway, and a fetched URL must not be excluded.
    changes = f"""
        SELECT url, new.cause, new.reason
        FROM (FROM {verdicts} WHERE NOT is_queued) AS new
        FULL JOIN (FROM excluded WHERE {_OUR_CAUSES}) AS old USING (url)
        WHERE new.reason IS DISTINCT FROM old.reason
    """
    return TrapCheck(db.add(EXCLUDED, changes) > 0, is_spreading)


def pages_between_checks(db: CrawlDb, pages_in_run: int, last: TrapCheck) -> int:
    """A check reads the whole crawldb, so the gap grows with it, to keep the cost per page constant."""
    # Otherwise the queued pages of an endless site would keep it alive with the links found between checks.
    if last.is_spreading:
        return 1
    size = db.size(PAGES)
    # The first few pages of a crawl can link to more URLs than the whole budget.
    least = min(10, max(1, size))
    return min(max(least, pages_in_run // 4, size // 100), max(5_000, size // 20))


def _is_queued(db: CrawlDb, parts: Sequence[Part]) -> str:
    """Return a column that marks the URLs in this run's fetchlists."""
    run = db.manifest.run
    running = run.levels if run and not run.finished_at else ()
    segments = [Segment(path) for path in {part.segment for part in parts} if path.name in running]
    return f"url IN (SELECT url FROM {fetchlist_rows(segments)}) AS is_queued"


def _exempt(sql: Connection, patterns: Sequence[str]) -> str:
    for pattern in patterns:
        check_pattern(sql, pattern, "TRAP_EXEMPT")
    return " OR ".join(f"regexp_matches(url, {literal(pattern)})" for pattern in patterns) or "false"


def _find_suspects(task: Task, patience: int, exempt: str, hosts: str) -> None:
    """Keep the URLs of the patterns that are both large and still growing, and those of the large `hosts`."""
    sql, of_hosts = task.open(CrawlDb).sql, f"host IN (FROM {hosts})" if hosts else "false"
    unfetched = f"""
        SELECT url, host, via, depth, injected_at IS NOT NULL AS is_seed FROM urls
        ANTI JOIN (SELECT url FROM pages UNION ALL SELECT url FROM excluded WHERE NOT {_OUR_CAUSES})
            USING (url)
        WHERE {patience > 0} AND injected_at IS NULL OR {of_hosts}
    """
    if not (waiting := temp_table(sql, "trap_waiting", unfetched)).rows and not hosts:
        return
    if hosts:
        task.keep(_WAITING, f"FROM {waiting} WHERE {of_hosts}")
        task.keep(_SPENT, pages_spent(hosts))
    if not patience:
        return
    sql.execute(_MACROS)
    growing = f"""
        SELECT *, pattern_of(url) AS pattern FROM {waiting}
        WHERE if({_MAY_BE_ENDLESS}, pattern = pattern_of(via), false) AND NOT (is_seed OR {exempt})
    """
    if not (candidates := temp_table(sql, "trap_candidates", growing)).rows:
        return
    large = f"""
        FROM (
            SELECT url, via, parsed_at, depth, pattern_of(url) AS pattern FROM pages JOIN urls USING (url)
            WHERE parsed_at IS NOT NULL AND NOT lists_pages AND {_MAY_BE_ENDLESS}
        )
        SEMI JOIN {candidates} USING (pattern)
        QUALIFY count(*) OVER (PARTITION BY pattern) > {patience}
    """
    members = task.keep(_MEMBERS, large)
    task.keep(_CANDIDATES, f"FROM {candidates} SEMI JOIN {members} USING (pattern)")


def _find_traps(
    sql: Connection, candidates: str, members: str, parts: Sequence[Part], patience: int
) -> TempTable:
    """Return rows for `excluded`. Segments are not sorted by URL, so all partitions share one reading."""
    sql.execute(_MACROS)
    kinds = temp_table(sql, "trap_kinds", _kinds(members, patience))
    pages = temp_table(sql, "trap_pages", _deepest(members, kinds, part_rows(parts, "parse_data"), patience))
    window = temp_table(sql, "trap_window", _with_novelty(pages, candidates, part_rows(parts, "parse_text")))
    return temp_table(sql, "trapped_urls", _trapped(candidates, members, window, patience))


def _kinds(members: str, patience: int) -> str:
    """Classify each pattern by the URLs of its fetched pages."""
    return rf"""
        SELECT
            pattern,
            CASE
                WHEN ends_with(pattern, '**') THEN 'a path that repeats itself'
                -- An archive stays in the past. Only a calendar runs on into years that cannot have content.
                WHEN bool_or(regexp_matches(tail, {literal(_DATED)}) AND regexp_matches(tail, '\d')
                    AND NOT {_names_year_since("tail", _EARLIEST_YEAR)}
                    AND NOT regexp_matches(tail, {literal(_NUMBERED)}))
                    THEN 'an endless calendar'
                WHEN count(DISTINCT regexp_extract_all(url, '[?&;][^=&;]*=')) >= {_MANY_PARAMETER_LISTS}
                    THEN 'endless parameters'
                WHEN count(DISTINCT regexp_replace(split_part(url, '?', 2), '\d+', '', 'g'))
                    > {patience * _LONG}
                    THEN 'an endless series'
                ELSE 'endless copies'
            END AS kind
        FROM (SELECT *, regexp_replace(url, '^[^/]*//[^/]*', '') AS tail FROM {members})
        GROUP BY pattern
    """


def _names_year_since(url: str, first: int) -> str:
    """Return the condition that a URL names a year from `first` to next year."""
    last = clock.as_datetime(clock.now()).year + 1
    years = f"regexp_extract_all({url}, {literal(_YEAR)}, 1)"
    are_within = f"list_transform({years}, lambda year: year::INTEGER BETWEEN {first} AND {last})"
    return f"coalesce(list_bool_or({are_within}), false)"


def _deepest(members: str, kinds: str, parses: str, patience: int) -> str:
    """Select each pattern's deepest pages. `position` increases with depth, up to -1."""
    return f"""
        FROM (
            SELECT *, -row_number() OVER (PARTITION BY pattern ORDER BY depth DESC, hash(url)) AS position
            FROM {members} JOIN {kinds} USING (pattern)
            JOIN (SELECT url, parsed_at, max(title) AS title FROM {parses} GROUP BY ALL)
                USING (url, parsed_at)
            QUALIFY position >= {-patience * _WINDOW}
        )
        -- Pages with different titles are not copies, so the text of most ordinary sites is never read.
        QUALIFY kind != 'endless copies'
            OR count(*) OVER (PARTITION BY pattern) - count(DISTINCT title) OVER (PARTITION BY pattern)
                >= {patience}
    """


def _with_novelty(pages: str, candidates: str, texts: str) -> str:
    """Add `is_novel` to the pages: whether each has a word that is in no earlier page or URL of its pattern.

    With endless parameters, numbers count as words, since products may differ in nothing else. If the URLs
    look ordinary, any difference in the text counts. Except in a calendar or a repeating path, so does a link
    to a new URL outside the pattern.
    """
    return f"""
        WITH
            features AS (
                SELECT pattern, position,
                    unnest(CASE kind
                        WHEN 'endless copies' THEN [md5(title || text)]
                        WHEN 'endless parameters' THEN terms_of(title || ' ' || text)
                        ELSE words_of(title || ' ' || text)
                    END) AS word
                FROM {pages} JOIN {texts} USING (url, parsed_at)
            ),
            url_words AS (
                SELECT pattern, unnest(words_of(url)) AS word
                FROM (SELECT pattern, url FROM {pages} UNION ALL SELECT pattern, url FROM {candidates})
            ),
            novel AS (
                SELECT pattern, min(position) AS position FROM features
                ANTI JOIN url_words USING (pattern, word) GROUP BY pattern, word
                UNION
                SELECT pattern, position FROM {pages} AS page JOIN urls ON urls.via = page.url
                WHERE kind NOT IN ('an endless calendar', 'a path that repeats itself')
                    AND pattern_of(urls.url) != pattern
            )
        SELECT page.*, novel.position IS NOT NULL AS is_novel
        FROM {pages} AS page LEFT JOIN novel USING (pattern, position)
    """


def _trapped(candidates: str, members: str, window: str, patience: int) -> str:
    """Select candidates whose last three ancestors had no new content, so a list still leads to items.

    If each link adds a parameter, one such ancestor is enough, since those URLs multiply fastest.
    """
    path = "regexp_replace(candidate.url, '^[^/]*//[^/]*', '')"
    may_have_events = f"kind = 'an endless calendar' AND {_names_year_since(path, _FIRST_YEAR_ONLINE)}"
    return f"""
        WITH stale AS (
            SELECT url, via FROM {members} ANTI JOIN (FROM {window} WHERE is_novel) USING (url)
        )
        SELECT
            candidate.url, 'trap' AS cause,
            'a trap, ' || kind || ': ' || pattern || ' brings nothing new; '
                || 'if it is no trap, add it to TRAP_EXEMPT' AS reason
        FROM {candidates} AS candidate
        JOIN (
            SELECT
                pattern, kind, coalesce(max(depth) FILTER (is_novel), min(depth)) AS last_depth,
                -1 - coalesce(max(position) FILTER (is_novel), min(position)) AS stale_pages
            FROM {window} GROUP BY ALL
        ) USING (pattern)
        JOIN stale AS parent ON parent.url = candidate.via
        LEFT JOIN stale AS second ON second.url = parent.via
        LEFT JOIN stale AS third ON third.url = second.via
        WHERE stale_pages >= {patience} * if(kind = 'an endless series' OR {may_have_events}, {_LONG}, 1)
            AND candidate.depth > last_depth
            AND (
                third.url IS NOT NULL
                OR kind = 'endless parameters'
                    AND parameter_count(candidate.url) > parameter_count(parent.url)
                    AND parameter_count(parent.url) > parameter_count(parent.via)
                    AND pattern_of(parent.via) = pattern
            )
    """
