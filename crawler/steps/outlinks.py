"""The outlinks of newly fetched pages, as rows for the table `links`."""

from crawler.steps.discover import filter_urls
from crawler.steps.external import may_follow
from crawler.steps.states import STATES
from crawler.store.crawldb import LINKS, CrawlDb
from crawler.store.job import Job
from crawler.store.sql import drop_temp_tables, temp_table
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
    targets = f"SELECT DISTINCT target AS url, {task.position} AS sender FROM ({_raw_links(task)})"
    task.send(_TARGETS, targets, to="url", lazy=True)


def _return_unknown_targets(task: Task) -> None:
    task.open(CrawlDb)
    task.route(_UNKNOWN, f"FROM {task.read(_TARGETS)} ANTI JOIN urls USING (url)", "sender")


def _stage_links(task: Task, rules: Rules) -> None:
    sql, states, policy = task.sql, task.read(STATES), UrlPolicy(rules, task.config)
    links = temp_table(
        sql,
        "raw_links",
        f"""SELECT source, target, sum(count)::INTEGER AS count, min(cost) AS cost
        FROM ({_raw_links(task)}) WHERE source != target GROUP BY source, target""",
    )
    refused = f"SELECT url FROM {filter_urls(sql, f'SELECT target FROM {links}', policy)}"
    if task.count(_UNKNOWN):
        refused += f" UNION ALL SELECT url FROM {task.read(_UNKNOWN)}"
    is_redirect = f"source IN (SELECT url FROM {states} WHERE redirect != '')"
    followed = may_follow(sql, links, policy.external_links, is_redirect=is_redirect)
    task.stage(
        LINKS,
        f"""
        SELECT *, target NOT IN ({refused}) AND {followed} AS accepted FROM {links}
        UNION ALL BY NAME SELECT url AS source FROM {states} WHERE links_changed AND had_links
        """,
    )
    drop_temp_tables(sql, links)


def _raw_links(task: Task) -> str:
    relinked = f"(FROM {task.read(STATES)} WHERE links_changed)"
    changed = f"(FROM {relinked} WHERE content_changed)"
    parses = f"{task.read(PARSES)} SEMI JOIN {changed} USING (url, parsed_at, part)"
    return f"""
        SELECT url AS source, unnest(targets) AS target, unnest(counts) AS count, 1 AS cost FROM {parses}
        UNION ALL SELECT url, unnest(sitemaps), 1, 0 FROM {parses} WHERE len(sitemaps) > 0
        UNION ALL SELECT url, redirect, 1, 0 FROM {relinked} WHERE redirect != ''
    """
