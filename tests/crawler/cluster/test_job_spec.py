"""What a worker takes from Redis, and what it never does."""

from pathlib import Path

import pytest

import settings.fetch
import settings.parse
import settings.urls
from crawler.cluster.bucket import Bucket
from crawler.cluster.connection import RedisAddress
from crawler.cluster.job_spec import JobSpec
from crawler.cluster.part_sink import SharedFolder
from crawler.config.load import load_config
from crawler.config.sharing import _SAME_ENTRIES, _SAME_KEYS, SHARED_SETTINGS
from crawler.errors import CobnutError, InputError
from crawler.frontier.base import Job
from crawler.store.cluster_marker import ClusterMarker
from crawler.store.files import FORMAT
from crawler.store.segment import Segment, SegmentManifest
from crawler.urls.rules import Rules

TREATED_APART = """
    CONCURRENT_REQUESTS_PER_DOMAIN DEFAULT_REQUEST_HEADERS DOWNLOAD_VERIFY_CERTIFICATES URL_FILTER_FILE
    URL_REWRITE_FILE
"""
EACH_MACHINES_OWN = """
    CONCURRENT_REQUESTS CONF_DIR DOWNLOAD_HANDLERS_BASE DOWNLOADER_MIDDLEWARES_BASE PARSER_MEMORY_MB
    PARSER_PROCESSES PLAYWRIGHT_LAUNCH_OPTIONS PROXY_BYPASS
    PROXY_URL RENDER_CONCURRENCY TLS_CA_FILE
"""


def spec(rules=None, **given):
    sent = JobSpec.of(Job(rules or Rules()), load_config(overrides=given), Path("/crawl/segments"))
    return JobSpec.loads(sent.dumps())


def test_every_setting_of_fetching_and_parsing_is_classed():
    modules = (settings.fetch, settings.parse, settings.urls)
    names = {name for module in modules for name in vars(module) if name.isupper() and name[0] != "_"}
    classed = {*SHARED_SETTINGS, *_SAME_ENTRIES, *_SAME_KEYS, *(TREATED_APART + EACH_MACHINES_OWN).split()}
    assert names - classed == set()


def test_only_listed_settings_are_taken_and_each_is_checked():
    received = spec(DOWNLOAD_DELAY=7)
    received.settings |= {"PARSER_COMMANDS": {"text/html": ["true"]}, "LOG_FILE": "log", "PROXY_URL": "x"}
    received.headers["Authorization"] = "x"
    taken = received.worker_settings(load_config())
    assert taken.keys() == {*SHARED_SETTINGS, "DEFAULT_REQUEST_HEADERS", "DOWNLOAD_HANDLERS"}
    assert taken["DOWNLOAD_DELAY"] == 7 and list(taken["DEFAULT_REQUEST_HEADERS"]) == ["Accept"]
    assert taken["DOWNLOAD_HANDLERS"]["file"] is None
    received.settings["DOWNLOAD_DELAY"] = "soon"
    with pytest.raises(InputError, match="DOWNLOAD_DELAY"):
        received.worker_settings(load_config())


def test_a_worker_gets_no_right_to_its_own_files():
    rules = Rules(roots=("file:///srv/", "http://a.test/"), injected=("file:///home/",))
    assert spec(rules).worker_job().rules == Rules(roots=("http://a.test/",))


@pytest.mark.parametrize(
    "given",
    [
        {"PARSER_COMMANDS": {"application/postscript": ["ps2ascii", "kentish-cob"]}},
        {"LOGINS": {"https://wiki.test": {"user": "kentish-cob"}}},
        {"DEFAULT_REQUEST_HEADERS": {"X-Api-Key": "kentish-cob"}},
        {"PARSERS": {"application/pdf": None}},
        {"URL_NORMALIZERS": {"plugin.Normalizer": 5}},
        {"ALLOWED_NETWORKS": ["10.0.0.0/8"]},
        {"DOWNLOAD_VERIFY_CERTIFICATES": False},
    ],
    ids=min,
)
def test_a_worker_that_would_get_other_results_refuses_and_no_secret_travels(given):
    received = spec(**given)
    assert "kentish-cob" not in received.dumps()
    received.check_plugins(load_config(overrides=given))
    with pytest.raises(CobnutError, match=min(given)):
        received.check_plugins(load_config())


@pytest.mark.parametrize(
    ("coordinator", "worker", "refusal"),
    [
        ({}, {"URL_FILTERS": {"a.Filter": 1}}, r"without URL_FILTERS\[a.Filter\]"),
        ({}, {"PARSERS": {"text/vcard": "a.Parser"}}, "without PARSERS"),
        ({"URL_FILTERS": {"a.Filter": 1}}, {"URL_FILTERS": {"a.Filter": False}}, "with URL_FILTERS"),
        ({"URL_FILTERS": {"a.Filter": False}}, {"URL_FILTERS": {"a.Filter": 1}}, "with URL_FILTERS"),
    ],
)
def test_a_worker_with_other_plugins_refuses(coordinator, worker, refusal):
    with pytest.raises(CobnutError, match=refusal):
        spec(**coordinator).check_plugins(load_config(overrides=worker))


def test_a_worker_may_have_more_reach_and_plugins_that_are_off():
    more = {"ALLOWED_NETWORKS": ["10.0.0.0/8"], "URL_FILTERS": {"a.Filter": False}}
    assert spec().check_plugins(load_config(overrides=more)) is None


@pytest.mark.parametrize("text", ["", "{}", spec().dumps().replace(f'"format":{FORMAT}', '"format":99')])
def test_a_spec_of_another_version_is_refused(text):
    with pytest.raises(CobnutError, match="one version everywhere"):
        JobSpec.loads(text)


def test_parts_go_only_to_a_segment_of_a_folder_that_is_shared_under_that_name(tmp_path):
    marker, _ = ClusterMarker.place(tmp_path, "crawl", "redis://queue")
    segment = Segment.draft(tmp_path, SegmentManifest(rules=Rules())).publish("20270101000000")
    with pytest.raises(CobnutError, match="not on this machine"):
        SharedFolder(tmp_path, "another")
    folder = SharedFolder(tmp_path, marker.crawl)
    with pytest.raises(CobnutError, match="is gone"):
        folder.commit(folder.writer("other"))
    folder.commit(folder.writer(segment.name))
    marker.remove()
    folder.commit(folder.writer(segment.name))
    assert len(segment.parts()) == 1 and not (tmp_path / "other").exists()


@pytest.mark.parametrize("url", ["/tmp/parts", "file:///tmp", "s3://", "s3://b/../c", "s3://b::file://c"])
def test_a_bucket_is_only_ever_s3(url):
    with pytest.raises(InputError, match="s3://bucket/folder"):
        Bucket(url)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("redis://:secret@queue:6380/2", "redis://queue:6380/2"),
        ("rediss://me:sec%2Fret@[::1]", "rediss://me@[::1]"),
        (" redis://queue?password=secret\n", "redis://queue"),
        ("unix://:secret@/run/redis.sock", "unix:///run/redis.sock"),
        ("queue:6379", None),
        ("http://:secret@queue", None),
        ("redis://", None),
        ("redis://queue:secret", None),
        ("redis://me:12/secret@queue", None),
        ("redis://me:12#secret@queue", None),
        ("redis://queue?secret=1", None),
    ],
)
def test_an_address_is_shown_without_its_password_or_refused(url, shown):
    config = load_config(overrides={"REDIS_URL": url})
    if shown:
        assert str(RedisAddress(config)) == shown
    else:
        with pytest.raises(InputError) as refusal:
            RedisAddress(config)
        assert "secret" not in str(refusal.value)
