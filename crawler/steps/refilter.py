"""Apply changed rules to the URLs and links that are already in the crawldb."""

from crawler.config import Config
from crawler.steps.discover import filter_urls, targets_of
from crawler.steps.external import may_follow
from crawler.store.crawldb import EXCLUDED, LINKS, URLS, CrawlDb
from crawler.store.job import open_job, partitions_of
from crawler.store.sql import temp_table
from crawler.store.task import Dataset, Task
from crawler.urls.policy import UrlPolicy
from crawler.urls.rules import Rules

_CHANGED, _FOUND = Dataset("changed_links"), Dataset("newly_accepted")


def apply_rules(db: CrawlDb, rules: Rules, config: Config, *, force: bool = False) -> UrlPolicy:
    """Store the rules. If they changed, exclude the URLs that they reject and add the newly accepted ones.

    Nothing is deleted, so a mistaken rule can be undone without refetching. The caller commits.
    """
    policy = UrlPolicy(rules, config)
    if (force or policy.fingerprint != db.manifest.policy) and not db.is_empty(URLS):
        by_size = (partitions_of(db, table, config) for table in (URLS, LINKS))
        with open_job(config, db, max(by_size, key=len)) as job:
            job.map(_filter_again, rules)
            job.replace(db, EXCLUDED)
            if job.count(_CHANGED):
                job.map(_stage_changes)
                job.add(db, URLS)
                job.replace(db, LINKS)
                db.manifest.scores_stale = True
    db.manifest.rules, db.manifest.policy = rules, policy.fingerprint
    return policy


def _filter_again(task: Task, rules: Rules) -> None:
    sql, policy = task.open(CrawlDb).sql, UrlPolicy(rules, task.config)
    rejected = filter_urls(sql, "SELECT url FROM urls UNION ALL SELECT target FROM links", policy)
    task.stage(EXCLUDED, _exclusions(rejected))
    is_redirect = "source IN (SELECT url FROM pages WHERE redirect != '')"
    followed = may_follow(sql, "links", policy.external_links, is_redirect=is_redirect)
    checked = f"""
        SELECT links.*, url IS NULL AND {followed} AS verdict FROM links LEFT JOIN {rejected} ON url = target
    """
    differing = f"SELECT * REPLACE (verdict AS accepted) FROM ({checked}) WHERE verdict != accepted"
    task.send(_FOUND, targets_of(task.keep(_CHANGED, differing), "urls"), to="url", lazy=True)


def _stage_changes(task: Task) -> None:
    task.open(CrawlDb)
    task.stage(URLS, URLS.combined(URLS.conformed(f"FROM {task.read(_FOUND)}")))
    links = f"""
        SELECT links.* REPLACE (coalesce(changed.accepted, links.accepted) AS accepted)
        FROM links LEFT JOIN {task.read(_CHANGED)} AS changed USING (source, target)
    """
    task.stage(LINKS, links)


def preview(db: CrawlDb, rules: Rules, config: Config) -> None:
    """Make the view `crawldb` show what `apply_rules` would exclude, and write nothing."""
    policy = UrlPolicy(rules, config)
    if policy.fingerprint != db.manifest.policy:
        rejected = filter_urls(db.sql, "SELECT url FROM urls", policy)
        previewed = temp_table(db.sql, "previewed_exclusions", _exclusions(rejected))
        db.sql.execute(f"CREATE OR REPLACE VIEW excluded AS FROM {previewed}")


def _exclusions(rejected: str) -> str:
    return f"""
        SELECT url, 'filter' AS cause, reason FROM {rejected} SEMI JOIN urls USING (url)
        UNION ALL FROM excluded ANTI JOIN {rejected} USING (url) WHERE cause != 'filter'
    """
