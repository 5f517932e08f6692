import socket

import pytest

from crawler.config.load import load_config
from crawler.errors import InputError
from indexer.web.access import Access
from tests.support.web import web_app

STAFF = {"X-Cobnut-Labels": "board, staff,cobnut-operator"}
OUTSIDER = {"X-Cobnut-Labels": "board,cobnut-operator"}


@pytest.fixture(scope="module")
def proxied(crawl):
    with web_app(crawl, WEB_TRUSTED_PROXIES=["127.0.0.0/8"]) as app:
        yield app


def raw_get(app, request):
    with socket.create_connection(("127.0.0.1", app.port)) as connection:
        connection.sendall(f"{request}\r\nConnection: close\r\n\r\n".encode())
        return connection.makefile("rb").read().decode()


@pytest.mark.parametrize(
    ("path", "secret"),
    [
        ("/", "33 pages"),
        ("/search?q=salaries", "Payroll"),
        ("/search?q=hazel", "29 results"),
        ("/search?q=hazel&site=news.test", "vault"),
        ("/search?q=salarise", "salaries"),
        ("/api/search?q=hazel&facets=host,type&limit=0", "vaul"),
        ("/search?q=site:nowhere.test", "vault"),
        ("/api/search?site=vault.test", "Payroll"),
        ("/api/complete?q=sala", "salaries"),
        ("/opensearch?q=salaries", "Payroll"),
        ("/anchors?id={public}", "vault"),
        ("/overview", "vault"),
        ("/overview", "elsewhere"),
        ("/overview", "HTTP 410"),
        ("/why?url=http://vault.test/payroll", "Fetches"),
        ("/why?url=http://elsewhere.test/vaulted", "vault.test"),
    ],
)
def test_only_the_label_shows_a_labelled_page(proxied, app, path, secret):
    path = path.format(public=app.id_of("welcome"))
    assert secret in proxied.get(path, STAFF).text
    for hidden in (proxied.get(path, OUTSIDER), app.get(path, STAFF)):
        assert hidden.status == 200
        assert secret not in hidden.text


@pytest.mark.parametrize("path", ["/cached", "/copy", "/download", "/anchors", "/explain"])
def test_a_hidden_page_is_answered_as_a_missing_one(proxied, path):
    id = proxied.id_of("salaries", STAFF)
    assert "Payroll" in proxied.get(path, STAFF, id=id).text
    hidden, missing = proxied.get(path, OUTSIDER, id=id), proxied.get(path, OUTSIDER, id="0" * 32)
    assert (hidden.status, hidden.text) == (404, missing.text)


def test_only_the_proxy_s_own_header_counts(proxied):
    request = (
        "GET /api/search?q=salaries HTTP/1.1\r\nHost: localhost\r\nX-Cobnut-Labels: {}\r\nX-Cobnut-Labels: {}"
    )
    assert "Payroll" not in raw_get(proxied, request.format("staff", "board"))
    assert "Payroll" in raw_get(proxied, request.format("board", "staff"))


@pytest.mark.parametrize(
    ("settings", "total"), [({"WEB_TRUSTED_PROXIES": ["10.0.0.1", "::1"]}, 0), ({"WEB_LABELS": ["staff"]}, 1)]
)
def test_other_peers_hold_only_the_common_labels(crawl, settings, total):
    with web_app(crawl, **settings) as app:
        assert app.get("/api/search", STAFF, q="salaries").json()["total"] == total


def test_answers_stay_out_of_shared_caches(app):
    assert "private" in app.get("/search", q="hazel").headers["Cache-Control"]


@pytest.mark.parametrize(
    ("options", "headers", "status"),
    [
        ({}, {}, 403),
        ({}, STAFF, 403),
        ({"WEB_TRUSTED_PROXIES": ["127.0.0.1"]}, STAFF, 200),
        ({"WEB_OPERATORS": "labelled"}, {}, 403),
        ({"WEB_OPERATORS": "everyone"}, {}, 200),
    ],
)
def test_who_is_an_operator(crawl, options, headers, status):
    with web_app(crawl, **{"WEB_OPERATORS": "local"} | options) as app:
        assert app.get("/overview", headers).status == app.get("/why", headers).status == status
        assert ("overview" in app.get("/", headers).text) == (status == 200)


def test_the_key_opens_the_operators_pages_and_is_remembered(crawl):
    with web_app(crawl, WEB_OPERATORS="local") as app:
        opened = app.get("/overview", key=app.key)
        cookie = opened.headers["Set-Cookie"].partition(";")[0]
        assert opened.status == app.get("/why", {"Cookie": cookie}).status == 200
        assert "vault" not in opened.text
        for wrong in ("", "é", app.key[:-1]):
            refused = app.get("/overview", {"Cookie": cookie.replace(app.key, wrong)}, key=wrong)
            assert (refused.status, refused.headers["Set-Cookie"]) == (403, None)


def test_only_operators_are_told_where_the_index_should_be(tmp_path):
    with web_app(tmp_path, WEB_OPERATORS="local") as app:
        answer = app.get("/api/search", q="hazel")
    assert answer.status == 503
    assert str(tmp_path) not in answer.text


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("LOCALHOST:8080", "search.localhost", "[::1]:80", "127.0.0.1")),
        *((host, 421) for host in ("other.test", "localhost.other.test", "127.0.0.1.other.test", "[::1")),
    ],
)
def test_on_loopback_other_names_are_refused(app, host, status):
    assert app.get("/api/search", {"Host": host}, q="hazel").status == status


@pytest.mark.parametrize("options", [{"WEB_URL": "https://Intranet.test/find/"}, {"on_loopback": False}])
def test_a_public_name_is_accepted(crawl, options):
    with web_app(crawl, **options) as app:
        assert app.get("/", {"Host": "intranet.test"}).status == 200


@pytest.mark.parametrize(
    ("name", "value"),
    [("WEB_TRUSTED_PROXIES", ["proxy.test"]), ("WEB_OPERATORS", "all"), ("WEB_URL", "/find")],
)
def test_a_wrong_setting_is_named(name, value):
    with pytest.raises(InputError, match=name):
        Access(load_config(overrides={name: value}), on_loopback=True)
