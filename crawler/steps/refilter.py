"""Apply changed rules to the URLs and links that the crawldb holds already."""

from crawler.config import Config
from crawler.steps.discover import judge, targets_of
from crawler.store.crawldb import EXCLUDED, LINKS, URLS, CrawlDb
from crawler.store.sql import hold
from crawler.urls.policy import UrlPolicy
from crawler.urls.rules import Rules

_EXCLUDED = """
    SELECT url, 'filter' AS cause, reason FROM rejected SEMI JOIN urls USING (url)
    UNION ALL FROM excluded ANTI JOIN rejected USING (url) WHERE cause != 'filter'
"""


def apply_rules(db: CrawlDb, rules: Rules, config: Config, *, force: bool = False) -> UrlPolicy:
    """Remember the rules. If they decide differently, exclude what they reject and add what they let in.

    Nothing is erased, so a rule that was a mistake can be taken back at no cost. The caller commits.
    """
    policy = UrlPolicy(rules, config)
    if (force or policy.fingerprint != db.manifest.policy) and not db.is_empty(URLS):
        judge(db.sql, "SELECT url FROM urls UNION ALL SELECT target FROM links", policy)
        db.replace(EXCLUDED, _EXCLUDED)
        judged = "(SELECT links.*, url IS NULL AS verdict FROM links LEFT JOIN rejected ON url = target)"
        if hold(
            db.sql,
            "overturned",
            f"SELECT * REPLACE (verdict AS accepted) FROM {judged} WHERE verdict != accepted",
        ):
            db.add(URLS, targets_of("overturned", "urls"))
            db.replace(LINKS, f"SELECT * REPLACE (verdict AS accepted) FROM {judged}")
            db.manifest.scores_stale = True
    db.manifest.rules, db.manifest.policy = rules, policy.fingerprint
    return policy


def preview(db: CrawlDb, rules: Rules, config: Config) -> None:
    """Make the view `crawldb` show what `apply_rules` would exclude, and write nothing."""
    policy = UrlPolicy(rules, config)
    if policy.fingerprint != db.manifest.policy:
        judge(db.sql, "SELECT url FROM urls", policy)
        hold(db.sql, "previewed", _EXCLUDED)
        db.sql.execute("CREATE OR REPLACE VIEW excluded AS FROM previewed")
