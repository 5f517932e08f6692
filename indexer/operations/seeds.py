"""List, add and remove the seeds of a crawl."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from crawler import clock
from crawler.config import Config
from crawler.errors import InputError
from crawler.seeds.reader import read_seeds
from crawler.steps import Warn
from crawler.steps.apply_settings import apply_settings, changing_crawldb, starting_crawldb
from crawler.steps.inject import inject
from crawler.steps.seed_lists import accepted_seeds
from crawler.store.actions import log_action
from crawler.store.crawldb import HAS_ANSWER, URLS, CrawlDb
from crawler.store.files import is_locked, locked
from crawler.store.layout import CrawlDir
from crawler.store.sql import connect, count_rows, literals, rows, stream, temp_table
from crawler.urls.normalize import Normalizer
from crawler.urls.policy import UrlPolicy
from crawler.urls.roots import is_below, outermost, root_of
from crawler.urls.rules import Rules, choose_rules
from indexer.document import document_id
from indexer.operations.indexes import sync_now, with_each_index
from indexer.operations.urls import stored_urls
from indexer.sync.target import Target

#: The sitemaps that a seed's robots.txt names are injected too, but they have a `via`.
_IS_SEED = "injected_at IS NOT NULL AND NOT (coalesce(is_sitemap, false) AND via IS NOT NULL)"


@dataclass(frozen=True, slots=True)
class SeedStatus:
    url: str
    added_at: str | None
    #: The pages with content on the seed's host.
    pages: int
    #: Why the seed has no content, if it has none.
    problem: str


@dataclass(frozen=True, slots=True)
class RemovedSeeds:
    urls: list[str]
    #: The fetched pages that are now outside the scope.
    pages: int
    attention: list[str]


def list_seeds(crawl: CrawlDir, config: Config) -> list[SeedStatus]:
    with connect(config) as sql:
        CrawlDb(crawl.crawldb, sql)
        found = rows(
            sql,
            f"""
            SELECT
                url, injected_at, pages,
                CASE
                    WHEN attempted_at IS NULL AND excluded_by IS NULL THEN 'not fetched yet'
                    WHEN excluded_by IS NULL AND {HAS_ANSWER} THEN ''
                    WHEN excluded_by IS NULL AND redirect != '' THEN 'redirects to ' || redirect
                    ELSE reason
                END AS problem
            FROM url_states
            JOIN (SELECT host, count(parsed_at) AS pages FROM url_states GROUP BY host) USING (host)
            WHERE {_IS_SEED} ORDER BY url
            """,
        )
    return [
        SeedStatus(it["url"], clock.as_text(it["injected_at"]), it["pages"], it["problem"]) for it in found
    ]


def add_seeds(given: Sequence[str], crawl: CrawlDir, config: Config, warn: Warn, *, by: str) -> int:
    """Add seeds and widen the scope as `crawl` would, but fetch nothing. Return how many are new."""
    seeds = list(read_seeds(list(given), Normalizer.from_settings(config)))
    _wait_for_crawldb(crawl, warn)
    with connect(config) as sql:
        before = CrawlDb(crawl.crawldb, sql, create=True)
        remembered = None if before.is_empty(URLS) else before.manifest.rules
        rules = choose_rules(remembered, seeds=(seed.url for seed in seeds), config=config)
        seeds = list(accepted_seeds(seeds, UrlPolicy(rules, config), warn))
        with starting_crawldb(crawl.crawldb, sql, config) as db:
            apply_settings(db, config, rules)
            added = inject(db, seeds, config)
    log_action(crawl, by, "add seeds", [seed.url for seed in seeds])
    return added


def remove_seeds(
    given: Sequence[str], crawl: CrawlDir, config: Config, warn: Warn, *, by: str
) -> RemovedSeeds:
    """Narrow the scope, and delete the pages outside it from every index. Their content stays on disk."""
    _wait_for_crawldb(crawl, warn)
    with changing_crawldb(crawl.crawldb, config) as db:
        urls = stored_urls(db.sql, given, config)
        seeds = {url for (url,) in stream(db.sql, f"SELECT url FROM urls WHERE {_IS_SEED}")}
        if unknown := [url for url in urls if url not in seeds]:
            raise InputError(f"{unknown[0]} is not a seed. `cobnut seeds` lists them.")
        if not (kept := seeds.difference(urls)):
            raise InputError("A crawl needs a seed. Add another first, or delete the crawl's folder.")
        had_content = temp_table(
            db.sql, "had_content", "SELECT url FROM url_states WHERE parsed_at IS NOT NULL"
        )
        rules = _narrowed(db.manifest.rules, _with_redirects(db, urls), _with_redirects(db, kept))
        _unseed(db, urls)
        apply_settings(db, config, rules)
        gone = [url for (url,) in stream(db.sql, f"FROM {had_content} SEMI JOIN excluded USING (url)")]
        attention = [
            f"{url} is no longer a seed, but its pages are still in the scope. "
            "To take them out, use `cobnut remove --prefix`."
            for url in urls
            if not count_rows(db.sql, f"excluded WHERE url = {literals([url])}")
        ]
    log_action(crawl, by, "remove seeds", urls)

    def update(target: Target) -> None:
        # The user asked for this, so delete first and leave the guard nothing to hold.
        target.backend.apply((), (document_id(db.manifest.id, url) for url in gone))
        sync_now(target, config)

    return RemovedSeeds(urls, len(gone), attention + with_each_index(crawl, config, update))


def _wait_for_crawldb(crawl: CrawlDir, warn: Warn) -> None:
    """A run cannot make the change for us, since its fetchers keep the scope that they started with."""
    if is_locked(crawl.crawldb):
        warn("Waiting for the running crawl to end. Ctrl-C cancels this command, and the crawl goes on.")
        with locked(crawl.crawldb, wait=True):
            pass


def _with_redirects(db: CrawlDb, seeds: Collection[str]) -> set[str]:
    redirects = "SELECT url, redirect FROM pages SEMI JOIN (FROM urls WHERE depth = 1) USING (url)"
    targets, places = dict(db.sql.execute(f"{redirects} WHERE redirect != ''").fetchall()), set()
    for url in seeds:
        while url and url not in places:
            places.add(url)
            url = targets.get(url, "")
    return places


def _narrowed(rules: Rules, removed: Collection[str], kept: Collection[str]) -> Rules:
    """Replace each folder that holds a removed seed with the folders of the kept seeds in it."""

    def without_removed(folders: Sequence[str]) -> tuple[str, ...]:
        affected = {folder for folder in folders if any(is_below(url, {folder}) for url in removed)}
        needed = (root_of(url) for url in kept if is_below(url, affected))
        return outermost([*(it for it in folders if it not in affected), *needed])

    roots = without_removed(rules.roots)
    # With no roots, the rules would be those of a crawl of the whole web.
    return replace(rules, roots=roots or rules.roots, redirects=without_removed(rules.redirects))


def _unseed(db: CrawlDb, urls: Collection[str]) -> None:
    """Layers keep the newest seed data, so clearing it takes a rewrite of the table."""
    chosen = f"url IN ({literals(urls)}) OR is_sitemap AND via IN ({literals(urls)})"
    columns = ("injected_at", "seed_score", "seed_interval", "seed_fixed", "metadata")
    cleared = ", ".join(f"if({chosen}, NULL, {name}) AS {name}" for name in columns)
    db.replace(
        URLS, [f"SELECT * REPLACE ({cleared}) FROM ({db.query(URLS, it)})" for it in db.key_ranges(URLS)]
    )
    db.manifest.scores_stale = True
