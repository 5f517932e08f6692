"""Each hostile response costs one page, in a crawl whose memory and time are capped."""

import gzip
import json
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import psutil
import pytest

from tests.support.site import Reply, page

MOST_BYTES, MOST_SECONDS = 1_500 * 2**20, 150


class Unending(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404 if self.path == "/robots.txt" else 200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        with suppress(OSError):
            while self.path != "/robots.txt":
                self.wfile.write(b"word " * (1 if self.path == "/drip" else 50_000))
                time.sleep(0.2 if self.path == "/drip" else 0)

    def log_message(self, *args):
        pass


@pytest.fixture
def unending():
    with ThreadingHTTPServer(("127.0.0.1", 0), Unending) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def capped(process):
    """Return a process's output, or kill it and fail once it and its children pass a cap."""
    deadline, watched = time.monotonic() + MOST_SECONDS, psutil.Process(process.pid)
    try:
        while process.poll() is None:
            assert time.monotonic() < deadline
            with suppress(psutil.Error):
                family = [watched, *watched.children(recursive=True)]
                assert sum(member.memory_info().rss for member in family) < MOST_BYTES
            time.sleep(0.05)
    finally:
        process.kill()
    return process.communicate()


def test_each_hostile_response_costs_one_page(serve, cobnut, unending):
    zeros = gzip.compress(bytes(2**24))
    hostile = {
        "/bomb": Reply(gzip.compress(zeros * 256), headers={"Content-Encoding": "gzip, gzip"}),
        "/bomb.xml.gz": Reply(zeros * 256, content_type="application/gzip"),
        "/nested": "<div>" * 500_000 + "deep",
        "/links": "".join(f'<a href="/to/{number}">x</a>' for number in range(1_000_000)),
    }
    good = {f"/{number}": page(f"Good {number}", "wholesome") for number in range(10)}
    site = serve({"/": page("Home", links=[*hostile, *good]), **hostile, **good})
    seeds = [site.url(), f"{unending}/endless", f"{unending}/drip"]
    limits = ["-s", "DOWNLOAD_TIMEOUT=8", "-s", "RETRY_TIMES=0"]
    stdout, stderr = capped(cobnut.start("crawl", *seeds, "-delay", 0, "-depth", 2, *limits, "--json"))

    assert "Traceback" not in stderr
    assert cobnut.json("search", "wholesome")["total"] == len(good)
    reasons = json.loads(stdout)["reasons"]
    reported = [it for heading in ("failed", "incomplete") for it in reasons.get(heading, [])]
    assert sum(it["count"] for it in reported) == len(hostile) + 2, reported
