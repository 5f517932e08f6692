"""`-filter` and `-normalize`: rewrite what is stored by today's rules."""

from crawler.config import Config
from crawler.steps.discover import HOST, judge
from crawler.steps.refilter import apply_rules
from crawler.store.crawldb import EXCLUDED, LASTMODS, LINKS, PAGES, URLS, CrawlDb
from crawler.store.sql import Connection, hold, hold_answers
from crawler.urls.normalize import Normalizer
from crawler.urls.policy import UrlPolicy
from crawler.urls.rules import choose_rules, with_injected


def judge_by_filter(sql: Connection, urls: str, config: Config) -> None:
    """Fill `rejected` by the filter file and plugins alone, for data that remembers no scope."""
    others = f"SELECT DISTINCT regexp_extract(url, '^[^/]*//[^/]*/') FROM ({urls}) AS given (url)"
    places = sql.execute(f"{others} WHERE NOT starts_with(url, 'http')").fetchall()
    rules = with_injected(choose_rules(None, config=config), (place for (place,) in places))
    judge(sql, urls, UrlPolicy(rules, config))


def respell(sql: Connection, urls: str, config: Config) -> int:
    """Fill `respelled(url, normal)` with the URLs whose normal form differs, and return how many.

    `normal` is NULL for a URL that has none.
    """
    normalize = Normalizer.from_settings(config).normalize

    def changes(batch: list[str]) -> dict[str, str | None]:
        return {url: normal for url in batch if (normal := normalize(url)) != url}

    return hold_answers(sql, "respelled", "normal", urls, changes)


def with_respelled(rows: str, column: str) -> str:
    """Return the rows with a column in normal form, less those where it has none."""
    return f"""(
        SELECT given.* REPLACE (coalesce(normal, given.{column}) AS {column})
        FROM {rows} AS given LEFT JOIN respelled ON respelled.url = given.{column}
        WHERE respelled.url IS NULL OR normal IS NOT NULL
    )"""


def drop_rejected(db: CrawlDb, config: Config, *, keep_visited: bool) -> None:
    """Forget the URLs that the rules reject. With `keep_visited`, those that were fetched stay, as gone,
    since an index deletes only what the crawldb names. The caller commits.
    """
    apply_rules(db, db.manifest.rules, config, force=True)
    _forget(db, "SELECT url FROM excluded WHERE cause = 'filter'", keep_visited=keep_visited)


def renormalize(db: CrawlDb, config: Config, *, keep_visited: bool) -> None:
    """Move each URL's depth, score and seed line to its normal form. Content is stored under the URL that
    was fetched, so a new spelling is due. For `keep_visited`, see `drop_rejected`. The caller commits.
    """
    if not respell(db.sql, "SELECT url FROM urls UNION ALL SELECT target FROM links", config):
        return
    moving = "(FROM urls SEMI JOIN respelled USING (url) ANTI JOIN excluded USING (url))"
    moved = with_respelled(moving, "url")
    db.add(URLS, f"SELECT * EXCLUDE (cash) REPLACE ({HOST} AS host) FROM {moved}")
    hold(db.sql, "relinking", "SELECT DISTINCT source FROM links SEMI JOIN respelled ON url = target")
    links = with_respelled("(FROM links SEMI JOIN relinking USING (source))", "target")
    db.add(
        LINKS,
        f"""
        SELECT source, target, sum(count) AS count, min(cost) AS cost, bool_or(accepted) AS accepted
        FROM {links} WHERE source != target GROUP BY source, target
        UNION ALL BY NAME FROM relinking
        """,
    )
    reason = "coalesce('it is now spelled ' || normal, 'the normalisers drop it')"
    known = "respelled SEMI JOIN urls USING (url)"
    db.add(EXCLUDED, f"SELECT url, 'spelling' AS cause, {reason} AS reason FROM {known}")
    _forget(db, "SELECT url FROM respelled", keep_visited=keep_visited)
    apply_rules(db, db.manifest.rules, config, force=True)


def _forget(db: CrawlDb, urls: str, *, keep_visited: bool) -> None:
    if not hold(db.sql, "forgotten", f"FROM ({urls}) ANTI JOIN pages USING (url)" if keep_visited else urls):
        return
    for table in (URLS, EXCLUDED, LASTMODS, *(() if keep_visited else (PAGES, LINKS))):
        db.replace(
            table, f"FROM {table.name} AS kept ANTI JOIN forgotten ON forgotten.url = kept.{table.key}"
        )
