"""The owner's whole path: an egg, scheduled jobs, a shared frontier, segments, and the search server."""

import os
import shutil
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.cluster import indexed, tree
from tests.support.programs import ROOT, Program
from tests.support.redis import RedisServer, wait_until
from tests.support.scrapyd import running_scrapyd

PASSWORD = "kentish-cob"


def python_without_cobnut(folder):
    """An installed copy would win over the egg."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if "cobnut" not in entry.name and entry.name not in ("crawler", "indexer", "settings"):
            (packages / entry.name).symlink_to(entry)
    return folder / "bin" / "python"


@pytest.fixture(scope="module")
def scrapyd(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scrapyd")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["COBNUT_REDIS_PASSWORD"] = PASSWORD
    python = python_without_cobnut(folder / "venv")
    with running_scrapyd(folder / "home", environment, python=python, installed=False) as scrapyd:
        checkout = folder / "checkout"
        shutil.copytree(ROOT, checkout, ignore=shutil.ignore_patterns(".*", "__pycache__", "tests", "crawl"))
        target = (checkout / "scrapy.cfg").read_text().replace("http://127.0.0.1:6800/", scrapyd.url)
        (checkout / "scrapy.cfg").write_text(target)
        scrapyd.write_netrc(folder)
        deploy = Program("scrapyd-deploy", checkout)
        deploy.env["HOME"] = str(folder)
        deploy()
        yield scrapyd


def test_a_cancelled_crawl_is_resumed_and_indexed_by_scheduled_jobs(
    scrapyd, serve, cobnut, tmp_path, server_index_url
):
    site, redis = serve(tree("site", 40)), RedisServer(tmp_path / "redis", password=PASSWORD)
    site.pages["/39"] = site.pages["/38"]
    crawl = {"seeds": site.url("/0"), "dir": str(tmp_path / "crawl"), "redis": redis.url}
    crawl["index"] = server_index_url
    try:
        worker = scrapyd.schedule("worker", redis=redis.url)
        wait_until(lambda: len(redis.client.client_list()) > 1)
        first = scrapyd.schedule("site", **crawl, setting="DOWNLOAD_DELAY=0.3")
        wait_until(lambda: len(site.paths()) >= 8)
        scrapyd.ask("POST", "cancel", job=first)
        logs = [scrapyd.log_at_end(first), scrapyd.log_at_end(worker)]
        assert "closed (shutdown)" in logs[0] and "closed (finished)" in logs[1]
        assert "INFO: Waiting for a crawl" in logs[1] and "INFO: Working for the crawl" in logs[1]
        assert len(site.paths()) < 40 and redis.keys() == []

        logs.append(scrapyd.log_at_end(scrapyd.schedule("site", **crawl, setting="DOWNLOAD_DELAY=0")))
    finally:
        redis.stop()
    assert all(site.paths().count(path) == 1 for path in site.pages)
    assert indexed(cobnut, "--index", server_index_url) == sorted(site.url(f"/{n}") for n in range(39))
    assert not any("Traceback" in log or PASSWORD in log for log in logs)


def test_a_segment_is_fetched_by_a_job_and_a_waiting_worker_can_be_cancelled(
    scrapyd, serve, cobnut, tmp_path
):
    site, redis = serve(tree("site", 1)), RedisServer(tmp_path / "redis", password=PASSWORD)
    (tmp_path / "seeds.txt").write_text(site.url("/0"))
    cobnut("inject", "crawl/crawldb", "seeds.txt")
    cobnut("generate", "crawl/crawldb", "crawl/segments")
    [segment] = (tmp_path / "crawl" / "segments").glob("2*")
    try:
        log = scrapyd.log_at_end(scrapyd.schedule("segment", segment=str(segment), redis=redis.url))
        worker = scrapyd.schedule("worker", redis=redis.url)
        wait_until(lambda: any(client["cmd"] == "zrange" for client in redis.client.client_list()))
        scrapyd.ask("POST", "cancel", job=worker)
        assert "Traceback" not in scrapyd.log_at_end(worker)
    finally:
        redis.stop()
    assert "'cobnut/success': 1" in log and len(list(segment.glob("parts/*.json"))) == 1
