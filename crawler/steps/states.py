"""The state machine of a URL: its next row in `pages`, from its `old` row and a `new` attempt.

The dictionaries map column names to SQL, and an expression can use the names defined before it.
tests/crawler/steps/test_states.py lists the transitions as a table.
"""

from crawler import clock
from crawler.config import Config
from crawler.records import Outcome
from crawler.steps.schedule import DAY, WEEK, Schedule
from crawler.store.crawldb import CONTENT_COLUMNS, DENIED_AT, HAS_ANSWER, HAS_NO_ANSWER, Status
from crawler.store.sql import literals
from crawler.store.task import Dataset

#: The result of `next_states`, in a job.
STATES = Dataset("states")

#: The only outcomes that remove a page's content. After any other, the last good content stays.
CLEARING = literals((Outcome.NOT_FOUND, Outcome.ROBOTS_DENIED, Outcome.FILTERED, Outcome.REDIRECT_PERM))

#: What happened in this attempt.
_EVENTS = {
    "is_success": "new.outcome = 'success'",
    "is_not_modified": "new.outcome = 'not_modified'",
    "is_failure": f"new.{HAS_NO_ANSWER}",
    "is_gone_or_moved": f"new.outcome IN ({CLEARING}, 'redirect_temp')",
    "is_reparse": "(new.fetched_at = old.fetched_at) IS TRUE",
    "is_only_reparse": "is_reparse AND is_success",
    "keeps_content": f"new.outcome NOT IN ({CLEARING}) AND old.parsed_at IS NOT NULL",
    "content_is_current": "is_success OR keeps_content AND is_not_modified",
    # A page that redirected last time counts as changed, since its links were replaced by the redirect.
    "content_changed": """is_success AND (
        (new.digest, new.revision, new.robots_header, '')
        IS DISTINCT FROM (nullif(old.digest, ''), old.revision, old.robots_header, old.redirect)
    )""",
    # Bytes often differ in a token or a time that no reader sees. They decide only if there is no text.
    "is_edited": """is_success AND new.digest != old.digest AND (
        coalesce(new.text_digest, '') = ''
        OR (new.text_digest, new.links_digest, new.noindex)
            IS DISTINCT FROM (old.text_digest, old.links_digest, old.noindex)
    )""",
    "failures_in_a_row": "if(is_failure, coalesce(old.retries, 0) + 1, 0)",
}

_STATE = {
    "outcome": "new.outcome",
    "http_status": "new.http_status",
    "elapsed_ms": "new.elapsed_ms",
    "status": f"""CASE
        WHEN new.outcome = 'redirect_perm' THEN '{Status.REDIR_PERM}'
        WHEN new.outcome = 'redirect_temp' THEN '{Status.REDIR_TEMP}'
        WHEN is_success OR keeps_content THEN '{Status.FETCHED}'
        WHEN is_not_modified THEN '{Status.UNFETCHED}'
        WHEN new.outcome = 'failed' AND out_of_retries THEN '{Status.GONE}'
        WHEN is_failure THEN coalesce(old.status, '{Status.UNFETCHED}')
        ELSE '{Status.GONE}'
    END""",
    "reason": f"""CASE
        WHEN is_only_reparse AND NOT old.{HAS_ANSWER} THEN old.reason
        WHEN content_is_current AND NOT is_success THEN old.problem
        ELSE new.reason
    END""",
    "redirect": "if(content_is_current OR is_gone_or_moved, new.redirect, coalesce(old.redirect, ''))",
    "attempted_at": "if(is_reparse, old.attempted_at, new.fetched_at)",
    "succeeded_at": "if(content_is_current AND NOT is_reparse, new.fetched_at, old.succeeded_at)",
    "denied_at": """CASE
        WHEN new.outcome = 'access_denied' THEN least(old.denied_at, new.fetched_at)
        WHEN keeps_content AND (is_reparse OR NOT content_is_current) THEN old.denied_at
    END""",
    "noindex_since": """CASE
        WHEN is_success AND new.noindex THEN least(old.noindex_at, new.fetched_at)
        WHEN keeps_content AND NOT is_success THEN old.noindex_at
    END""",
    "noindex_at": "noindex_since",
    "retries": "failures_in_a_row",
    # 0 means due in the next run, and NULL after the usual interval.
    "retry_after": f"""CASE
        WHEN is_failure AND NOT out_of_retries OR is_not_modified AND NOT keeps_content THEN 0
        WHEN is_failure AND keeps_content OR new.outcome = 'deferred' THEN {DAY}
        -- A new noindex is often temporary: a draft, a recent edit in a wiki, or a slip.
        WHEN in_crawl AND new.fetched_at - noindex_since < {WEEK * clock.SECOND} THEN {DAY}
    END""",
}

_LINKS = {
    "had_links": "old.linked_depth IS NOT NULL",
    "links_changed": """content_changed AND NOT (is_only_reparse AND old.redirect != '')
    OR is_gone_or_moved AND (
        new.redirect != coalesce(old.redirect, '') OR old.parsed_at IS NOT NULL AND NOT keeps_content
    )""",
    "linked_depth": "if(links_changed, least(new.depth, old.linked_depth), old.linked_depth)",
}

#: When each content column takes the attempt's value. Otherwise it is kept or cleared with the content.
_TAKES_NEW_VALUE = dict.fromkeys(CONTENT_COLUMNS, "is_success") | {
    "etag": "content_is_current",
    "last_modified": "content_is_current",
    "access": "content_is_current OR NOT keeps_content OR new.outcome = 'access_denied' AND new.access != ''",
}
_CONTENT = {
    name: f"CASE WHEN {condition} THEN new.{name} WHEN keeps_content THEN old.{name} END"
    for name, condition in _TAKES_NEW_VALUE.items()
}

#: Parsing stored content again is no attempt, so it leaves these columns as they are.
_OF_LAST_ATTEMPT = (
    *("outcome", "http_status", "elapsed_ms", "status", "redirect", "retries", "retry_after", "run"),
    *("etag", "last_modified", "access"),
)


def next_states(attempts: str, old_pages: str, run: int, config: Config) -> str:
    """Return rows for `pages`, from the attempts that are newer than their row in `old_pages`.

    The rows also have the attempt's `depth`, `hops`, `score` and `part`, and the conditions defined above.
    `run` is when the run of `crawl` started, or 0 for a step command.
    """
    columns = {
        **_EVENTS,
        "in_crawl": bool(run),
        "out_of_retries": f"failures_in_a_row >= {config['FETCH_MAX_RETRIES']}",
        **_STATE,
        **_LINKS,
        **_CONTENT,
        "fetch_interval": _next_interval(Schedule.of(config, in_crawl=bool(run)), config),
        "run": run,
        "round_at": f"if(is_reparse, old.round_at, {run or 'new.first_fetched_at'})",
    }
    columns |= {name: f"if(is_only_reparse, old.{name}, {columns[name]})" for name in _OF_LAST_ATTEMPT}
    return f"""
        SELECT
            url, new.depth, new.hops, new.score, new.part,
            {", ".join(f"{expression} AS {name}" for name, expression in columns.items())}
        FROM {attempts} AS new
        LEFT JOIN (SELECT * REPLACE ({DENIED_AT} AS denied_at) FROM {old_pages}) AS old USING (url)
        WHERE old.url IS NULL
            OR new.fetched_at > old.attempted_at
            OR new.fetched_at = old.fetched_at AND new.revision > old.revision
            -- The old time is in the future, so the clock was wrong then.
            OR new.fetched_at != old.attempted_at AND old.attempted_at > {clock.now()}
            -- Segments may be applied out of order, and a later failure must not hide this content.
            OR new.outcome = 'success' AND new.fetched_at > coalesce(old.succeeded_at, 0)
                AND old.{HAS_NO_ANSWER} AND old.status IN ('{Status.UNFETCHED}', '{Status.FETCHED}')
    """


def _next_interval(schedule: Schedule, config: Config) -> str:
    """Halve the interval of a changed page. Otherwise grow it, to at most 1.5 times the time waited."""
    first = f"if(is_success AND new.is_feed, {schedule.first_for_feeds}, {schedule.first})"
    current = f"coalesce(old.fetch_interval, new.seed_interval, {first})"
    # Otherwise a crawl would ask for every broken link and every redirect each night.
    still_away = "in_crawl AND is_gone_or_moved AND new.outcome = old.outcome AND NOT keeps_content"
    waited = f"(new.fetched_at - if({still_away}, old.attempted_at, old.succeeded_at)) // {clock.SECOND}"
    is_comparable = f"(content_is_current AND keeps_content OR {still_away}) IS TRUE"
    return f"""
        CASE
            WHEN NOT ({config["FETCH_INTERVAL_ADAPTIVE"]} AND {is_comparable})
                OR {waited} <= 0 THEN {current}
            WHEN is_edited
                THEN least({current}, greatest({current} // 2, {config["FETCH_INTERVAL_MIN"]}))
            ELSE greatest(
                {current}, least(least({current}, {waited}) * 3 // 2, {schedule.longest})
            )
        END
    """
