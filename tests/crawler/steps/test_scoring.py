"""Every scorer gives the same scores for any number of partitions."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

from crawler.config.load import load_config
from crawler.store.crawldb import LINKS, CrawlDb
from crawler.store.sql import connect, in_order, write_parquet
from tests.crawler.steps.test_linkrank import pagerank
from tests.support.graphs import ADDRESSES, CUT, exclude, random_records, tables
from tests.support.steps import write


class Inlinks:
    def score(self, sql):
        sql.execute("CREATE TEMP TABLE counted AS SELECT target AS url, count(*) AS n FROM links GROUP BY 1")
        return (
            "SELECT url, sum(n) AS score, NULL AS cash FROM counted SEMI JOIN crawldb USING (url) GROUP BY 1"
        )


def make_crawl(steps, seed):
    write("seeds", *(f"{it}\tnutch.score={n + 1}" for n, it in enumerate(ADDRESSES[seed::7])))
    steps("inject db seeds")
    steps.apply(*random_records(seed))
    steps.apply(*random_records(seed + 100, 8))
    exclude(Path("db"), f"hash(url || {seed}) % 8 = 0")


def scored(steps, name, options):
    shutil.copytree("db", name)
    steps(f"linkrank {name} {options}")
    assert not list(Path(name).glob(".*"))
    return tables(CrawlDb, Path(name))


def scores_in(stored):
    return {url: float(score) for url, _, _, _, _, score, *_ in stored["urls"]}


def opic(stored):
    """Level by level, each page shares what it has received among its links."""
    excluded, fetched = ({row[0] for row in stored[name]} for name in ("excluded", "pages"))
    depths = {url: depth for url, _, depth, *_ in stored["urls"] if url in fetched - excluded}
    scores, totals = Counter({row[0]: float(row[9] or 0) for row in stored["urls"]}), Counter()
    links = [row[:4] for row in stored["links"] if row[4] and row[0] in depths]
    for source, _, count, _ in links:
        totals[source] += count
    for depth in sorted(set(depths.values())):
        cash = {url: scores[url] for url in depths if depths[url] == depth}
        redirects = {source: to for source, to, _, cost in links if not cost and {source, to} <= cash.keys()}
        for url, amount in list(cash.items()):
            for _ in range(10):
                if url := redirects.get(url):
                    cash[url] += amount
        for source, target, count, _ in links:
            scores[target] += cash.get(source, 0) * count / totals[source]
    return dict(scores)


@pytest.mark.parametrize("seed", range(3))
def test_opic(steps, seed):
    make_crawl(steps, seed)
    whole = scored(steps, "whole", "-reset")
    assert scores_in(whole) == pytest.approx(opic(whole), abs=1e-7)
    assert scored(steps, "cut", f"-reset {CUT}") == whole


@pytest.mark.parametrize("seed", [1])
def test_pagerank(steps, seed):
    make_crawl(steps, seed)
    whole, graph = scored(steps, "whole", ""), {}
    excluded, scores = {row[0] for row in whole["excluded"]}, scores_in(whole)
    for source, target, _, _, accepted in whole["links"]:
        if accepted and not {source, target} & excluded:
            graph.setdefault(source, []).append(target)
    expected = pagerank(graph, scores.keys() - excluded) | dict.fromkeys(excluded, 0)
    assert scores == pytest.approx(expected, rel=0.005)
    assert scored(steps, "cut", CUT) == whole


def test_a_plugin_sees_whole_views(steps):
    make_crawl(steps, 0)
    options = f"-reset -s SCORER={__name__}.Inlinks"
    whole = scored(steps, "whole", options)
    assert +Counter(scores_in(whole)) == Counter(row[1] for row in whole["links"])
    assert scored(steps, "cut", f"{options} {CUT}") == whole


def test_unsorted_links_in_several_processes(steps):
    make_crawl(steps, 0)
    whole = scored(steps, "whole", "")
    with connect(load_config()) as sql, in_order(sql):
        for file in CrawlDb(Path("db"), sql).files_of(LINKS):
            write_parquet(sql, f"FROM '{file}' ORDER BY hash(target)", Path("shuffled"))
            Path("shuffled").replace(file)
    assert scored(steps, "cut", "-s PARTITION_SIZE=30 -s TASK_PROCESSES=2") == whole
