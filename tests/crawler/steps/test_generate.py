"""Neither partitions nor the shortlist change what `generate` picks."""

import random
import shutil
from collections import Counter

import pytest

from crawler import clock
from crawler.config.load import load_config
from crawler.errors import CobnutError
from crawler.steps import generate, shortlist, upkeep
from crawler.steps.apply_settings import changing_crawldb
from crawler.steps.discover import HOST
from crawler.steps.generate import run_generate
from crawler.store import database
from crawler.store.crawldb import EXCLUDED, LASTMODS, PAGES, URLS, CrawlDb
from crawler.store.integrity import check_database
from crawler.store.layout import CrawlDir
from crawler.store.pending import write_pending
from crawler.store.removals import Removal, changing_removals
from crawler.store.segment import fetchlist_rows
from crawler.store.sql import connect, literal
from tests.support.crawls import MadeCrawl, fetched
from tests.support.traps import ENDLESS, walk

KNOWN = 600
HOUR = clock.DAY // 24
SPLIT = {"PARTITION_SIZE": 250, "TASK_PROCESSES": 1}


def address(number):
    """One origin is larger than a partition, and hosts and domains span partitions."""
    host = "h0.d0" if number % 2 else f"h{number % 7}.d{number % 3}"
    return f"{'https' if number % 10 == 0 else 'http'}://{host}.com/{number}"


def values(rows):
    names = ", ".join(rows[0])
    listed = ", ".join(f"({', '.join(map(literal, row.values()))})" for row in rows)
    return f"SELECT DISTINCT ON (url) *, {HOST} AS host FROM (VALUES {listed}) AS given ({names})"


def listed(crawl, config, **options):
    try:
        segment, size = run_generate(crawl.crawldb, crawl.segments, config, **options)
    except CobnutError as error:
        if str(error).startswith("0 records"):
            return []
        raise
    with connect(config) as sql:
        rows = sql.execute(f"FROM {fetchlist_rows([segment])} ORDER BY url").fetchall()
    assert len(rows) == size
    return rows


class History:
    """A crawldb that changes at random, in every way that can make a URL due or better."""

    def __init__(self, folder, monkeypatch, seed, *, fetched_share=0.2):
        self.crawl, self.dice, self.now = CrawlDir(folder / "crawl"), random.Random(seed), clock.now()
        self.settings = {"TRAP_PATIENCE": 0}
        monkeypatch.setattr(clock, "now", lambda: self.now)
        monkeypatch.setattr(database, "_SMALL_LAYER", 0)
        self.scores = self.dice.choice([[1], [0, 0.5, 1, 2], *[[n / 7 for n in range(99)]] * 2])
        self.crawl.path.mkdir()
        with connect(self.config()) as sql, CrawlDb.writing(self.crawl.crawldb, sql, create=True) as db:
            generate.apply_settings(db, self.config())
            db.add(URLS, values([self.link(address(n), self.scores) for n in range(KNOWN)]))
            db.add(PAGES, values([self.page(address(n)) for n in range(int(KNOWN * fetched_share))]))
            db.commit()

    def config(self, **settings):
        return load_config(None, self.settings | SPLIT | settings)

    def link(self, url, scores):
        hops = self.dice.choice([0] * 20 + [99])
        return {
            "url": url,
            "depth": self.dice.randrange(1, 5),
            "hops": hops,
            "score": self.dice.choice(scores),
        }

    def page(self, url):
        return {
            "url": url,
            "outcome": "success",
            "redirect": "",
            "etag": str(self.dice.random()),
            "attempted_at": self.now + self.dice.choice([0] * 30 + [HOUR]),
            "fetch_interval": self.dice.randrange(1, 2000) * 3600,
        }

    def change(self, picked):
        dice = self.dice
        urls = [address(dice.randrange(KNOWN + 20)) for _ in range(dice.choice([1, 2, 4, 8, 25]))]
        urls += dice.sample(picked, min(2, len(picked)))
        seed = {"injected_at": self.now, "seed_interval": 1, "seed_fixed": True}
        table, rows = dice.choice(
            [
                *[(URLS, [self.link(url, [-5, -0.1, 0, 0.1, 0.3, 1, 5, 14]) for url in urls])] * 4,
                (URLS, [self.link(url, [0]) | seed for url in urls]),
                (PAGES, [self.page(url) for url in urls]),
                (PAGES, [self.page(url) for url in picked or urls]),
                (LASTMODS, [{"url": url, "changed_at": self.now + 1} for url in urls]),
                (EXCLUDED, [{"url": url, "cause": "spelling", "reason": "another"} for url in urls]),
            ]
        )
        # `crawl` commits without looking after the shortlist.
        with connect(self.config()) as sql:
            plain = CrawlDb.writing(self.crawl.crawldb, sql)
            with plain if dice.random() < 0.4 else changing_crawldb(self.crawl.crawldb, self.config()) as db:
                db.add(table, values(rows))
                if dice.random() < 0.15:
                    db.replace(EXCLUDED, "FROM excluded WHERE hash(url) % 2 = 0")
                if dice.random() < 0.7:
                    db.manifest.fetchlists.clear()
                db.commit()
        self.now += dice.choice([1] * 6 + [HOUR, 50 * HOUR, -HOUR])
        if dice.random() < 0.1:
            self.settings["FETCH_INTERVALS"] = {f"{dice.randrange(10)}$": dice.choice([1, 10**7])}
        if dice.random() < 0.05:
            self.settings["LOGINS"] = {"http://h2.d2.com": {"label": str(dice.random())}}
        if dice.random() < 0.15:
            with changing_removals(self.crawl) as removals:
                removals.entries = [Removal(url, self.now) for url in picked[:3]]

    def compare(self, settings=(), **options):
        """Generate, check the result against that of a plain copy, and return the URLs."""
        copy = CrawlDir(self.crawl.path.with_name("copy"))
        shutil.rmtree(copy.path, ignore_errors=True)
        shutil.copytree(self.crawl.path, copy.path)
        rows = listed(self.crawl, self.config(**dict(settings)), **options)
        assert rows == listed(copy, self.config(**dict(settings), PARTITION_SIZE=10**6), **options)
        return [url for url, *_ in rows]

    def shortlist(self):
        return CrawlDb.read_manifest(self.crawl.crawldb).shortlist


@pytest.fixture
def scans(monkeypatch):
    """Counts how often the whole crawldb is read, by module."""
    counts = Counter()
    for module in (generate, shortlist):

        def counted(*args, module=module, real=module.open_job):
            counts[module] += 1
            return real(*args)

        monkeypatch.setattr(module, "open_job", counted)
    return counts


@pytest.mark.parametrize("seed", range(4))
def test_the_shortlist_gives_what_a_full_scan_gives(tmp_path, monkeypatch, scans, seed):
    history, picked = History(tmp_path, monkeypatch, seed, fetched_share=[0.2, 0.2, 0.5, 0.98][seed % 4]), []
    dice = history.dice
    for _ in range(10):
        history.change(picked)
        limit = dice.choice([{}, {}, {}, {"GENERATE_MAX_PER_HOST": 2}, {"GENERATE_MAX_PER_DOMAIN": 4}])
        picked = history.compare(limit, top_n=dice.choice([2, 6, 12, 20]), add_days=dice.choice([0, 0, 0, 1]))
    assert scans[generate] < 8


@pytest.mark.parametrize("top_n", [0, 100])
@pytest.mark.parametrize(
    "limits", [{}, {"GENERATE_MAX_PER_HOST": 12}, {"GENERATE_MAX_PER_HOST": 9, "GENERATE_MAX_PER_DOMAIN": 40}]
)
def test_partitions_give_what_the_whole_gives(tmp_path, monkeypatch, scans, top_n, limits):
    history = History(tmp_path, monkeypatch, 1)
    first = history.compare(limits, top_n=top_n)
    assert len(first) >= 100
    assert not set(first) & set(history.compare(limits, top_n=top_n, fetchers=2))
    assert scans[generate] == 2


def test_processes_write_the_fetchlists_and_retry_a_mass_change(tmp_path, monkeypatch):
    history = History(tmp_path, monkeypatch, 1)
    held = f"""(
        SELECT '{address(5)}' AS url, '' AS reason, 'h0.d0.com' AS host, '' AS "index", 'hold' AS action,
            {history.now} AS since, {history.now + HOUR} AS attempted_at
    )"""
    with connect(history.config()) as sql:
        write_pending(sql, history.crawl.held / "index.tsv", held)
    assert address(5) in history.compare({"TASK_PROCESSES": 2})


def test_small_changes_need_no_scan(tmp_path, monkeypatch, scans):
    history = History(tmp_path, monkeypatch, 1)
    history.compare(top_n=3)
    for number in (300, 400, KNOWN + 1):
        with changing_crawldb(history.crawl.crawldb, history.config()) as db:
            db.add(URLS, values([{"url": address(number), "hops": 0, "score": 50}]))
        assert address(number) in history.compare(top_n=3)
    assert scans == {shortlist: 1}


def test_with_little_due_even_all_of_it_needs_no_scan(tmp_path, monkeypatch, scans):
    history = History(tmp_path, monkeypatch, 1, fetched_share=1)
    history.now += 2 * HOUR
    history.compare()
    history.now += 30 * HOUR
    assert history.compare()
    assert scans == {shortlist: 1}


@pytest.mark.parametrize("harm", ["delete", "damage"])
def test_a_harmed_shortlist_is_made_again(tmp_path, monkeypatch, harm):
    history = History(tmp_path, monkeypatch, 1)
    history.compare(top_n=3)
    path = history.crawl.crawldb / history.shortlist().file
    path.unlink() if harm == "delete" else path.write_bytes(path.read_bytes().replace(b"PAR1", b"oops"))
    with connect(history.config()) as sql:
        problems = list(check_database(sql, history.crawl.crawldb))
    assert [path.name in it and "Delete it" in it for it in problems] == [True] * (harm == "damage")
    assert len(history.compare(top_n=3)) == 3
    assert history.shortlist().file != path.name


def test_an_outdated_shortlist_keeps_no_large_files(tmp_path, monkeypatch):
    history = History(tmp_path, monkeypatch, 1)
    history.compare(top_n=3)
    with connect(history.config()) as sql, CrawlDb.writing(history.crawl.crawldb, sql) as db:
        old = set(db.files_of(URLS))
        db.replace(URLS, "FROM urls")
        db.commit()
        assert not {path.name for path in old} & db.files()


def trapped_crawl(tmp_path):
    crawl, records = MadeCrawl(tmp_path / "crawl"), []
    for origin in ("http://a.test", "http://b.test", "https://a.test"):
        for path, depth, title, text, links in walk(*ENDLESS["a new token in each link"], 63):
            found = [(origin + link, "") for link in links]
            records.append(fetched(origin + path, text, title=title, digest=path, links=found))
            records[-1].fetch.depth = depth
    crawl.add(*records, invert=False)
    return crawl


def exclusions(crawl):
    with connect(crawl.config()) as sql:
        CrawlDb(crawl.dir.crawldb, sql)
        return sql.execute("FROM excluded ORDER BY url").fetchall()


@pytest.mark.parametrize(
    ("settings", "count"), [({}, 3 * 64), ({"TRAP_PATIENCE": 0, "HOST_PAGE_BUDGET": 150}, 2 * 127 - 150)]
)
def test_traps_and_budgets_are_the_same_in_partitions(tmp_path, settings, count):
    found = []
    for size in (10**6, 100):
        crawl = trapped_crawl(tmp_path / str(size))
        listed(crawl.dir, crawl.config(**settings, PARTITION_SIZE=size, TASK_PROCESSES=1), top_n=1)
        found.append(exclusions(crawl))
    assert found[0] == found[1]
    assert len(found[0]) == count


def test_a_large_crawl_checks_for_traps_after_enough_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(upkeep, "_ALWAYS_CHECKED", 100)
    monkeypatch.setattr(upkeep, "_UPDATES_BETWEEN_CHECKS", 2)
    checks, real = [], upkeep.mark_traps
    monkeypatch.setattr(upkeep, "mark_traps", lambda *args: checks.append(1) or real(*args))
    crawl = trapped_crawl(tmp_path)

    def update():
        with changing_crawldb(crawl.dir.crawldb, crawl.config()) as db:
            db.add(PAGES, "FROM pages LIMIT 1")
        return len(checks)

    assert listed(crawl.dir, crawl.config()) == listed(crawl.dir, crawl.config()) == []
    assert [len(checks), update(), update(), update()] == [1, 1, 2, 2]
    # With nothing due, the last update may have cleared a trap.
    assert (listed(crawl.dir, crawl.config()), len(checks)) == ([], 3)
    assert len(listed(crawl.dir, crawl.config(TRAP_PATIENCE=0))) == 3 * 64
