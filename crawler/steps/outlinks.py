"""The outlinks of newly fetched pages, as rows for the table `links`."""

from crawler.steps.discover import filter_urls
from crawler.steps.external import may_follow
from crawler.steps.states import STATES
from crawler.store.crawldb import LINKS, CrawlDb
from crawler.store.job import Job
from crawler.store.sql import drop_temp_tables, joins_as_written, temp_table
from crawler.store.task import Dataset, Task
from crawler.urls.policy import UrlPolicy
from crawler.urls.rules import Rules

#: The parts' rows of `crawl_parse`.
PARSES = Dataset("parses")
_TARGETS, _UNKNOWN = Dataset("targets"), Dataset("unknown_targets")


def stage_links(job: Job, rules: Rules, *, additions: bool) -> None:
    """Stage the links of the `STATES` whose links changed. `additions` accepts unknown URLs."""
    if not additions:
        job.map(_ask_about_targets)
        job.map(_return_unknown_targets)
    job.map(_stage_links, rules)


def _ask_about_targets(task: Task) -> None:
    links = _raw_links(task, f"({_relinked(task)})")
    targets = f"SELECT DISTINCT target AS url, {task.position} AS sender FROM ({links})"
    task.send(_TARGETS, targets, to="url", lazy=True)


def _return_unknown_targets(task: Task) -> None:
    task.open(CrawlDb)
    task.route(_UNKNOWN, f"FROM {task.read(_TARGETS)} ANTI JOIN urls USING (url)", "sender")


def _stage_links(task: Task, rules: Rules) -> None:
    sql, policy = task.sql, UrlPolicy(rules, task.config)
    pages = temp_table(sql, "relinked_pages", _relinked(task))
    # Sources are numbers here, in the order of their URLs. That halves the memory, and speeds up the sort.
    grouped = f"""
        SELECT number, target, sum(count)::INTEGER AS count, min(cost)::TINYINT AS cost
        FROM ({_raw_links(task, pages)}) WHERE source != target GROUP BY number, target
    """
    with joins_as_written(sql):
        numbered = temp_table(sql, "numbered_links", grouped)
    links = f"(FROM {numbered} JOIN (SELECT number, url AS source, redirect FROM {pages}) USING (number))"
    refused = f"SELECT url FROM {filter_urls(sql, f'SELECT target FROM {numbered}', policy)}"
    if task.count(_UNKNOWN):
        refused += f" UNION ALL SELECT url FROM {task.read(_UNKNOWN)}"
    followed = may_follow(sql, links, policy.external_links, is_redirect="redirect != ''")
    accepted = f"target NOT IN ({refused}) AND {followed}"
    rows = f"""
        SELECT * EXCLUDE (number) FROM (
            SELECT number, source, target, count, cost, {accepted} AS accepted FROM {links}
            UNION ALL BY NAME SELECT number, url AS source FROM {pages} WHERE had_links
        ) ORDER BY number
    """
    with joins_as_written(sql):
        task.stage(LINKS, rows, is_sorted=True)
    drop_temp_tables(sql, numbered)


def _relinked(task: Task) -> str:
    return f"""
        SELECT url, parsed_at, part, content_changed, redirect, had_links,
            row_number() OVER (ORDER BY url) AS number
        FROM {task.read(STATES)} WHERE links_changed
    """


def _raw_links(task: Task, pages: str) -> str:
    changed = f"(SELECT url, parsed_at, part, number FROM {pages} WHERE content_changed)"
    parses = f"{task.read(PARSES)} JOIN {changed} USING (url, parsed_at, part)"
    return f"""
        SELECT number, url AS source, unnest(targets) AS target, unnest(counts) AS count, 1 AS cost
        FROM {parses}
        UNION ALL SELECT number, url, unnest(sitemaps), 1, 0 FROM {parses} WHERE len(sitemaps) > 0
        UNION ALL SELECT number, url, redirect, 1, 0 FROM {pages} WHERE redirect != ''
    """
