"""One process, several processes and Dask give the same crawl, through the `cobnut` command."""

import random
from contextlib import closing

from crawler.config.load import load_config
from crawler.store.crawldb import CrawlDb
from crawler.store.sql import connect
from indexer.backends import open_backend
from tests.support.dask import DaskCluster
from tests.support.site import page

PAGES = 24
STATES = "SELECT url, status, depth, via, score, digest FROM url_states ORDER BY url"


def contents(crawl, index_url):
    config = load_config(overrides={"INDEX_URL": index_url})
    with connect(config) as sql, closing(open_backend(crawl / "index", config)) as index:
        CrawlDb(crawl / "crawldb", sql)
        documents = sorted(
            (it.url, it.title, it.content, it.anchor, it.boost, it.inlinks, it.type)
            for it in index.documents()
        )
        return sql.execute(STATES).fetchall(), sql.execute("FROM links ORDER BY ALL").fetchall(), documents


def test_the_runner_changes_nothing(cobnut, serve, tmp_path, index_url):
    rng = random.Random(1)
    paths = [f"/{'news' if n % 3 else 'docs'}/{n}" for n in range(PAGES)]
    pages = {path: page(f"Title {path}", f"Text of {path}", rng.sample(paths, 2)) for path in paths[:-2]}
    site = serve(pages | {"/": page("Home", "Welcome", paths)})
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf/crawl-urltype-news.txt").write_text("+/news/")

    found = {}
    with DaskCluster(tmp_path / "cluster") as cluster:
        cluster.add_worker("a")
        cluster.add_worker("b")
        runners = {
            "one": ("-s", "TASK_PROCESSES=1"),
            "several": ("-s", "TASK_PROCESSES=2", "-s", "PARTITION_SIZE=16"),
            "dask": ("--dask", cluster.address, "-s", "PARTITION_SIZE=16"),
        }
        for name, options in runners.items():
            url = index_url and f"{index_url}-{name}"
            index = ("--index", url) if url else ()
            cobnut("crawl", site.url(), "-dir", name, "-delay", "0", *index, *options)
            found[name] = contents(tmp_path / name, url)
        assert cluster.log("scheduler").count("Receive client connection") > 5

    states, _, documents = found["one"]
    assert len(documents) == PAGES - 1 and len({state[4] for state in states}) > 3
    assert found["several"] == found["one"]
    assert found["dask"] == found["one"]
    assert not list(tmp_path.rglob(".dask-probe-*"))
