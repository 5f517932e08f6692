import re
import signal
import socket

import pytest

from tests.support.site import page
from tests.support.web import Client, web_app


def test_serve_listens_on_loopback_until_it_is_interrupted(cobnut, crawl):
    with cobnut.start("serve", "-dir", crawl, "--port", 0, "-s", "WEB_TITLE=Grove") as server:
        try:
            app = Client(int(re.search(r"http://127\.0\.0\.1:(\d+)/", server.stderr.readline())[1]))
            assert app.get("/").texts("h1") == ["Grove"]
            assert app.get("/overview").status == 403
            assert app.get(re.search(r"/overview\S+", server.stderr.readline())[0]).status == 200
        finally:
            server.send_signal(signal.SIGINT)
        remarks = server.stderr.read()
    assert "Pages that need an access label: 1." in remarks
    assert "Traceback" not in remarks


def test_a_port_in_use(cobnut):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in cobnut("serve", "--port", taken.getsockname()[1], status=1).stderr


@pytest.mark.parametrize(
    ("option", "value"), [("--port", 70000), ("--host", "a..b"), ("--index", "localhost")]
)
def test_wrong_options(cobnut, option, value):
    assert cobnut("serve", option, value, status=2).stderr.startswith("cobnut: ")


def test_a_real_crawl_on_each_backend(cobnut, serve, tmp_path, index_url):
    site = serve(
        {"/": page("Home", "Start", [("/nuts", "cobs"), "/lost"]), "/nuts": page("Nuts", "Filberts")}
    )
    cobnut("crawl", site.url(), "-delay", 0, "-s", f"INDEX_URL={index_url}")
    with web_app(tmp_path / "crawl", INDEX_URL=index_url) as app:
        results = app.get("/search", q="filbert")
        cached, anchors, explain = map(app.get, results.links(".more a"))
        assert results.texts(".snippet mark") == ["Filberts"]
        assert app.get(cached.links(".summary > a")[0]).text == site.pages["/nuts"]
        assert anchors.texts(".inlinks span") == ["cobs"]
        assert float(explain.texts("tfoot .figure")[0]) > 0
        assert app.get("/overview").texts(".totals dd")[:3] == ["3", "2", "1"]
