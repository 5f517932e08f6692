"""file: and ftp:, over the same folder."""

import os
import re
import shutil
import socket
import subprocess
import sys
from urllib.parse import urljoin

import pytest

from crawler.config.load import load_config
from crawler.records import Outcome
from crawler.urls.normalize import Normalizer
from crawler.urls.rules import Rules

NAMES = [
    "plan.txt",
    "a b#c?.txt",
    "100%.txt",
    "voilà",
    "x:<i>.txt",
    os.fsdecode(b"caf\xe9.txt"),
    "sub/deep.txt",
]
FTP_SERVER = """
import sys
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.servers import FTPServer
FTPHandler.authorizer = users = DummyAuthorizer()
FTPHandler.auth_failed_timeout, FTPHandler.unicode_errors = 0.01, "surrogateescape"
users.add_anonymous(sys.argv[1])
users.add_user("crawler", "opensesame", sys.argv[1])
users.add_user("lister", "opensesame", sys.argv[1], perm="el")
server = FTPServer(("127.0.0.1", 0), FTPHandler)
print(server.address[1], flush=True)
server.serve_forever()
"""


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    return tmp_path_factory.mktemp("disk")


@pytest.fixture(scope="module")
def ftp(disk):
    command = [sys.executable, "-c", FTP_SERVER, str(disk)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield f"ftp://127.0.0.1:{int(server.stdout.readline())}"
        server.kill()


@pytest.fixture
def share(disk):
    folder = disk / "share"
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "sub").mkdir(parents=True)
    for name in [*NAMES, ".env", "../outside.txt"]:
        (folder / name).write_bytes(os.fsencode(name))
    return folder


@pytest.fixture(params=["file", "ftp"])
def seed(request, share):
    return f"{share.as_uri()}/" if request.param == "file" else f"{request.getfixturevalue('ftp')}/share/"


def test_listings_lead_to_every_file_that_is_not_hidden(session, seed):
    fetch, normalizer = session(seed), Normalizer.from_settings(load_config())
    waiting, bodies = [seed.rstrip("/")], []
    while waiting:
        content = fetch(waiting.pop()).content
        if content.robots_header == "noindex":
            assert b"<i>" not in content.body
            waiting += [
                normalizer.resolve(content.url, href)
                for href in re.findall('href="(.*?)"', content.body.decode())
            ]
        else:
            bodies.append(content.body)
    assert sorted(bodies) == sorted(map(os.fsencode, NAMES))


def test_an_unchanged_file_is_not_read_again(session, seed, share):
    fetch = session(seed)
    first = fetch(f"{seed}plan.txt")
    assert first.content_type == "text/plain"
    assert fetch(first.url, etag=first.etag, digest=first.digest).http_status == 304
    (share / "plan.txt").write_text("another plan")
    assert fetch(first.url, etag=first.etag, digest=first.digest).content.body == b"another plan"


def test_a_large_file_is_left_unread(session, seed, share):
    (share / "big.pdf").write_bytes(bytes(2000))
    fetch = session(seed, DOWNLOAD_MAXSIZE=1000)
    assert "DOWNLOAD_MAXSIZE" in fetch(f"{seed}big.pdf").reason
    assert fetch(f"{seed}plan.txt").content.body == b"plan.txt"


def test_a_deleted_file_is_gone_but_a_vanished_mount_is_deferred(session, seed, share):
    fetch = session(seed)
    assert {fetch(seed + path).outcome for path in ("old.txt", "old/", "old/a.txt")} == {Outcome.NOT_FOUND}
    shutil.rmtree(share)
    assert {fetch(seed + path).outcome for path in ("", "plan.txt", "sub/")} == {Outcome.DEFERRED}
    share.mkdir()
    assert {fetch(seed + path).outcome for path in ("", "plan.txt", "sub/")} == {Outcome.DEFERRED}


@pytest.mark.parametrize(
    "path", ["../outside.txt", "%2e%2e/outside.txt", "sub%2F..%2F..%2Foutside.txt", "a%00"]
)
def test_nothing_above_the_seed_is_read(session, seed, path):
    fetch = session(seed)
    for url in (seed + path, urljoin(seed, "../outside.txt")):
        assert fetch(url).outcome in (Outcome.FILTERED, Outcome.REFUSED)


def test_a_crawl_below_its_seed_is_left_out(session, share):
    (share / "crawl" / "crawldb").mkdir(parents=True)
    seed = f"{share.as_uri()}/"
    listing = session(seed)(seed).content.body
    assert b"sub/" in listing and b"crawl/" not in listing


def test_symbolic_links_stay_inside_and_make_no_loop(session, share):
    for name, target in {
        "out": "../outside.txt",
        "up": "..",
        "loop": ".",
        "alias": "plan.txt",
        "self": "self",
    }.items():
        (share / name).symlink_to(target)
    os.mkfifo(share / "pipe")
    seed = f"{share.as_uri()}/"
    fetch = session(seed)
    outcomes = {name: fetch(seed + name).outcome for name in ("out", "up/outside.txt", "pipe", "self")}
    assert outcomes == {
        "out": Outcome.FILTERED,
        "up/outside.txt": Outcome.FILTERED,
        "pipe": Outcome.REFUSED,
        "self": Outcome.FAILED,
    }
    assert fetch(f"{seed}loop/loop/alias").content.url == f"{seed}plan.txt"


def test_the_seeds_folder_may_be_a_link(session, share, tmp_path):
    (tmp_path / "docs").symlink_to(share)
    seed = f"{(tmp_path / 'docs').as_uri()}/"
    assert session(rules=Rules(injected=(seed,)))(f"{seed}plan.txt").content.url == f"{seed}plan.txt"


@pytest.mark.parametrize(
    ("username", "password", "outcome"),
    [
        ("crawler", "opensesame", Outcome.SUCCESS),
        ("lister", "opensesame", Outcome.ACCESS_DENIED),
        ("crawler", "wrong", Outcome.DEFERRED),
    ],
)
def test_ftp_logins(session, ftp, share, monkeypatch, username, password, outcome):
    monkeypatch.setenv("FTP_PASSWORD", password)
    login = {"type": "basic", "username": username, "secret_env": "FTP_PASSWORD", "label": "staff"}
    results = session(f"{ftp}/share/", LOGINS={ftp: login}).many([f"{ftp}/share/plan.txt"] * 3)
    assert {(result.outcome, result.access) for result in results} == {(outcome, "staff")}


def test_a_path_cannot_carry_an_ftp_command(session, ftp, share):
    assert session(f"{ftp}/share/")(f"{ftp}/share/a%0D%0ANOOP").outcome is Outcome.REFUSED


def test_an_ftp_server_that_is_down_is_deferred(session):
    with socket.socket() as shut:
        shut.bind(("127.0.0.1", 0))
        seed = f"ftp://127.0.0.1:{shut.getsockname()[1]}/"
        result = session(seed)(seed)
    assert (result.outcome, result.reason) == (Outcome.DEFERRED, "cannot connect: connection refused")
