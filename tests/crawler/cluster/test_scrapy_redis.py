"""The parts of scrapy-redis that its users expect: start URLs, connection settings, items and stats."""

import json
import signal

import pytest
import redis

from crawler.cluster.connection import RedisAddress
from crawler.config.load import load_config
from crawler.errors import InputError
from tests.support.cluster import Role, indexed, tree
from tests.support.redis import RedisServer, wait_until
from tests.support.site import Reply, page, redirect

PARTS = """
STATS_CLASS = "scrapy_redis.stats.RedisStatsCollector"
[ITEM_PIPELINES]
"scrapy_redis.pipelines.RedisPipeline" = 300
"""


def write_settings(folder, text):
    (folder / "conf").mkdir(parents=True)
    (folder / "conf" / "cobnut.toml").write_text(text)


def test_pushed_urls_join_a_running_crawl_within_its_scope(serve, cluster):
    site = serve(
        {path: page(path, f"hazel {path}") for path in ("/", "/early", "/json?n=1", "/child", "/posted")}
        | {"/plain": page("Plain", "hazel", ["/child"])}
    )
    other, client = serve({"/": "hazel"}, host="127.0.0.2"), cluster.redis.client
    client.lpush("site:start_urls", site.url("/early"))
    crawl = cluster.coordinator("crawl", site.url(), "-delay", 0, "-s", "MAX_IDLE_TIME_BEFORE_CLOSE=3")
    wait_until(lambda: len(site.paths()) == 2 or crawl.process.poll() is not None)
    client.lpush(
        "site:start_urls",
        site.url("/plain"),
        json.dumps({"url": site.url("/json"), "n": "1", "meta": {"team": "docs"}}),
        json.dumps({"url": site.url("/posted"), "method": "post"}),
        *(
            other.url(),
            (cluster.folder / "secret.txt").as_uri(),
            "no address",
            b"\xff",
            "{",
            '{"url": 7}',
            "{}",
        ),
    )
    said = crawl.end()

    assert indexed(cluster.cobnut) == sorted(map(site.url, ("/", "/early", "/plain", "/child", "/json?n=1")))
    assert other.asked == [] and "/posted" not in site.paths()
    assert said.count("An entry of site:start_urls is left out") == 8
    assert "no url key" not in said
    assert "docs" in cluster.cobnut("readdb", "crawl", "-url", site.url("/json?n=1")).stdout
    assert cluster.redis.keys() == []


def test_a_crawl_waits_for_a_sorted_set_until_it_is_stopped(serve, cluster):
    site = serve({"/": page("Home"), "/late": page("Late")})
    settings = (
        "MAX_IDLE_TIME_BEFORE_CLOSE=0",
        "REDIS_START_URLS_AS_ZSET=1",
        "REDIS_START_URLS_KEY=%(name)s:in",
    )
    crawl = cluster.coordinator("crawl", site.url(), *(f"--set={it}" for it in (*settings, "INDEXER=")))
    wait_until(lambda: site.paths() or crawl.process.poll() is not None)
    cluster.redis.client.zadd("site:in", {site.url("/late"): 1})
    wait_until(lambda: "/late" in site.paths() or crawl.process.poll() is not None)
    crawl.process.send_signal(signal.SIGINT)
    crawl.end(130)
    assert site.paths() == ["/", "/late"]


def test_items_and_stats_are_shared_and_labelled_pages_stay_out(serve, tmp_path, cobnut):
    server = RedisServer(tmp_path / "redis", password="kentish-cob")
    public = serve(tree("public", 12) | {"/handed": page("Handed over", "hazel secret")})
    pages = {"/": page("Wiki", "hazel secret", ["/file"]), "/file": redirect(public.url("/handed"))}
    refusal = Reply(status=401, headers={"WWW-Authenticate": "Basic"})
    wiki = serve(
        fallback=lambda asked: (
            pages.get(asked.path, Reply(status=404)) if "Authorization" in asked.headers else refusal
        ),
        host="127.0.0.2",
    )
    cobnut.env |= {"COBNUT_REDIS_PASSWORD": "kentish-cob", "WIKI_PASSWORD": "filbert"}
    write_settings(
        tmp_path,
        f'REDIS_HOST = "127.0.0.1"\nREDIS_PORT = {server.port}\nREDIS_DB = 2\n{PARTS}'
        f'[LOGINS."{wiki.url("")}"]\ntype = "basic"\nusername = "ann"\nsecret_env = "WIKI_PASSWORD"\n',
    )
    client = redis.Redis(port=server.port, host="127.0.0.1", db=2, password="kentish-cob")
    worker = Role(cobnut, "worker", "--once", cwd=tmp_path)
    try:
        worker.wait_to_say("Waiting for a crawl")
        cobnut("crawl", public.url("/0"), wiki.url(), "-delay", 0, "-s", "CLUSTER_COORDINATOR_FETCHES=false")
        worker.end()
        items = [json.loads(item) for item in client.lrange("site:items", 0, -1)]
        stats = client.hgetall("site:stats")
    finally:
        worker.process.kill()
        server.stop()
    assert "/handed" in public.paths()
    assert sorted(item["url"] for item in items) == sorted(public.url(f"/{n}") for n in range(12))
    assert stats[b"item_scraped_count"] == stats[b"cobnut/success"] == b"14"
    assert stats[b"finish_reason"] == b"finished"


def test_the_parts_need_a_server(serve, tmp_path, cobnut):
    write_settings(tmp_path, PARTS)
    assert "need a server" in cobnut("crawl", serve().url(), status=2).stderr


def test_redis_params_complete_the_address():
    def address(url, **settings):
        return RedisAddress(load_config(overrides={"REDIS_URL": url, **settings}))

    secure = address("redis://127.0.0.1:1", REDIS_PARAMS={"ssl": True, "db": 3, "password": "cob"})
    assert str(secure) == "rediss://127.0.0.1:1/3"
    assert secure.client().connection_pool.connection_kwargs["password"] == "cob"
    assert str(address("redis://127.0.0.1:1/4", REDIS_DB=2)) == "redis://127.0.0.1:1/4"
    with pytest.raises(InputError, match="cannot have redis_cls"):
        address("redis://127.0.0.1:1", REDIS_PARAMS={"redis_cls": "shop.Client"})
