"""A run from another folder, as under cron, keeps the crawl's settings and index."""

import os
import shutil
from pathlib import Path

import pytest

from crawler.config.load import load_config
from crawler.config.remembered import check_not_lost, conf_of, recall, remember
from crawler.errors import InputError
from tests.support.site import page


@pytest.fixture
def conf(tmp_path, monkeypatch):
    """It is not ./conf."""
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "etc").mkdir()
    (folder / "cobnut.toml").write_text('DOWNLOAD_DELAY = 0\nAGENT_NAME = "Hazel"')
    return folder


def test_later_runs_keep_the_settings_and_the_index(conf, serve, cobnut, scrapy, server_index_url):
    site = serve({"/": page("Home", "filbert")})
    cobnut("crawl", site.url(), "--conf", conf, "--index", server_index_url)
    cobnut("crawl", "--refresh")
    site.pages["/"] = page("Home", "walnut")
    scrapy("crawl", "site", "-a", "refresh=1")
    assert len(site.paths()) >= 3 and all("Hazel" in asked.headers["User-Agent"] for asked in site.asked)
    assert cobnut.json("search", "walnut", "--index", server_index_url)["total"] == 1
    assert cobnut.json("search", "walnut")["total"] == 1
    assert "In the index" in cobnut("why", site.url()).stdout
    assert cobnut.json("index")["sent"] == 0
    cobnut("verify")
    assert not Path("crawl/index").exists()
    assert cobnut.json("index", "--index", "")["sent"] == 1
    assert Path("crawl/index").exists()

    shutil.rmtree(conf)
    assert f"{conf}, and that folder is gone" in cobnut("crawl", status=2).stderr
    assert cobnut.json("status")["total"] == 1


def test_a_conf_folder_here_wins_and_may_be_deleted(conf):
    remember(Path(), load_config(conf))
    assert conf_of(Path()) == conf
    shutil.copytree(conf, "conf")
    assert conf_of(Path()) is None
    remember(Path(), load_config())
    shutil.rmtree("conf")
    check_not_lost(Path(), load_config(), repeats=True)
    remember(Path(), load_config())
    assert os.listdir() == ["etc"]  # noqa: PTH208


@pytest.mark.parametrize(
    ("given", "kept"),
    [("http://search/b", "http://search/b"), ("http://search/a", ""), ("solr://me:secret@search/b", "")],
)
def test_only_an_index_from_the_command_line_is_kept_and_no_secret(conf, given, kept):
    (conf / "cobnut.toml").write_text('INDEX_URL = "http://search/a"')
    remember(Path(), load_config(conf, {"INDEX_URL": given}))
    assert recall(Path()).index == kept


def test_another_users_note_is_not_followed(conf, monkeypatch):
    remember(Path(), load_config(conf, {"INDEX_URL": "http://search/a"}))
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert conf_of(Path()) is None and recall(Path()).index == ""
    with pytest.raises(InputError, match=r"another user\. Name them with --conf"):
        check_not_lost(Path(), load_config(), repeats=True)
    with pytest.raises(InputError, match="Name it with --index"):
        check_not_lost(Path(), load_config(conf), repeats=True)
