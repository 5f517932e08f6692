"""TLS, proxies, compression, and servers that misbehave."""

import gzip
import random
import socket
import socketserver
import ssl
import threading
import time
import tracemalloc
import zlib
from base64 import b64encode
from contextlib import suppress
from itertools import pairwise

import brotli
import psutil
import pytest
import trustme
from cryptography.x509 import DNSName

from crawler.errors import InputError
from crawler.fetch.protocols import connector
from crawler.fetch.protocols.encodings import decompress
from crawler.fetch.visit import TransportError
from crawler.records import Outcome
from tests.support.site import Reply, page

PAGE = page("A", "text " * 100).encode()
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
MEGABYTE = 1 << 20


@pytest.fixture
def raw_server():
    """Start a server that hands each connection to `talk(socket, request)`. Returns its URL."""
    servers = []

    def start(talk):
        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                with suppress(OSError):
                    talk(self.request, self.request.recv(65536))

        server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
        server.daemon_threads = True
        servers.append(server)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{server.server_address[1]}/"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    ca = trustme.CA()
    ca.file = tmp_path_factory.mktemp("tls") / "ca.pem"
    ca.cert_pem.write_to_path(ca.file)
    return ca


def server_context(authority, name, *, wants_client=False):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    if wants_client:
        authority.configure_trust(context)
        context.verify_mode = ssl.CERT_REQUIRED
    return context


PACKERS = [
    ("gzip", gzip.compress),
    ("GZIP", lambda body: gzip.compress(body[:9]) + gzip.compress(body[9:])),
    ("deflate", zlib.compress),
    ("deflate", lambda body: zlib.compress(body, wbits=-15)),
    ("br", brotli.compress),
    ("gzip, br", lambda body: brotli.compress(gzip.compress(body))),
    ("identity,gzip , gzip", lambda body: gzip.compress(gzip.compress(body))),
]


@pytest.mark.parametrize(("encoding", "pack"), PACKERS)
def test_a_compressed_body_that_is_cut_short_is_no_page(raw_server, session, encoding, pack):
    packed = pack(str(list(range(5000))).encode())
    url = raw_server(saying(HEAD + b"Content-Encoding: %b\r\n\r\n%b" % (encoding.encode(), packed[:-500])))
    result = session(url, ROBOTSTXT_OBEY=False)(url)
    assert (result.outcome, result.reason) == (Outcome.FAILED, "the compressed response is cut short")


@pytest.mark.parametrize(("encoding", "pack"), [*PACKERS, ("UTF-8", bytes)])
def test_compressed_bodies_are_decoded(serve, session, encoding, pack):
    site = serve({"/": Reply(pack(PAGE), headers={"Content-Encoding": encoding})})
    content = session(site.url())(site.url()).content
    assert content.body == PAGE
    assert b"Content-Encoding" not in content.headers


@pytest.mark.parametrize("extra", [b"\n", b"<!-- cached -->", bytes(70_000)], ids=len)
@pytest.mark.parametrize(("encoding", "pack"), PACKERS)
def test_what_follows_compressed_data_is_ignored(encoding, pack, extra):
    for body in (PAGE, random.Random(1).randbytes(70_000) * 2):
        assert decompress(pack(body) + extra, encoding, MEGABYTE) == body


def test_endless_gzip_members_are_refused():
    with pytest.raises(TransportError, match="cannot be decompressed"):
        decompress(gzip.compress(b"") * 20_000, "gzip", MEGABYTE)


TWICE_PACKED = brotli.compress(gzip.compress(b"hazel"))
CHUNKS = b"\r\n5\r\nhazel\r\n0\r\n\r\n"
READ_BY_BROWSERS = {
    "140 headers": HEAD + b"".join(b"X-%d: y\r\n" % number for number in range(140)) + b"\r\nhazel",
    "a length twice": HEAD + b"Content-Length: 5\r\ncontent-length: 5\r\n\r\nhazel",
    "a list of lengths": HEAD + b"Content-Length: 5, 5\r\n\r\nhazel",
    "a length that is no number": HEAD + b"Content-Length: -1\r\n\r\nhazel",
    "bytes past the length": HEAD + b"Content-Length: 5\r\n\r\nhazel<!-- cached -->",
    "a length and chunks": HEAD + b"Content-Length: 3\r\nTransfer-Encoding: chunked\r\n" + CHUNKS,
    "chunked twice": HEAD + b"Transfer-Encoding: chunked\r\n" * 2 + CHUNKS,
    "not chunked": HEAD + b"Transfer-Encoding: identity\r\nContent-Length: 5\r\n\r\nhazel",
    "lines that are no headers": HEAD
    + b"PHP Warning\r\nBad name: x\r\n: x\r\nContent-Length : 5\r\n\r\nhazel!",
    "a folded line": HEAD + b"Content-Length:\r\n 5\r\n\r\nhazel!",
    "a type twice": HEAD + b"Content-Type: text/html\r\n\r\nhazel",
    "a blank line first": b"\r\n" + HEAD + b"\r\nhazel",
    "early hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + HEAD + b"\r\nhazel",
    "codings on two lines": HEAD + b"Content-Encoding: gzip\r\nContent-Encoding: br\r\n\r\n" + TWICE_PACKED,
}


@pytest.mark.parametrize("kind", READ_BY_BROWSERS)
def test_what_browsers_read_is_read_however_it_arrives(raw_server, session, kind):
    answer, chance = READ_BY_BROWSERS[kind], random.Random(kind)

    def in_pieces(connection, request):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        cuts = sorted(chance.sample(range(len(answer)), 20))
        for start, end in pairwise([0, *cuts, None]):
            connection.sendall(answer[start:end])
            time.sleep(0.001)

    for url in raw_server(saying(answer)), raw_server(in_pieces):
        result = session(url, ROBOTSTXT_OBEY=False, RETRY_TIMES=0)(url)
        assert (result.reason, result.content_type, result.content.body) == ("", "text/html", b"hazel")


def test_bytes_after_a_body_are_not_taken_for_the_next_response(raw_server, session):
    def talk(connection, request):
        connection.sendall(HEAD + b"Content-Length: 5\r\n\r\nhazel and")
        connection.recv(65536)
        connection.sendall(HEAD + b"Content-Length: 4\r\n\r\nmore")

    url = raw_server(talk)
    fetch = session(url, ROBOTSTXT_OBEY=False, RETRY_TIMES=0, SOFT_404_ENABLED=False)
    assert [fetch(url + path).content.body for path in "ab"] == [b"hazel", b"hazel"]


@pytest.mark.parametrize(("size", "whole"), [(1000, True), (1001, False)])
def test_a_body_past_the_limit_is_a_success_with_a_reason(serve, session, size, whole):
    site = serve({"/a.pdf": Reply(b"x" * size, headers={"ETag": '"1"'}, content_type="application/pdf")})
    result = session(site.url(), DOWNLOAD_MAXSIZE=1000)(site.url("/a.pdf"))
    assert result.outcome is Outcome.SUCCESS
    assert [bool(result.content.body), bool(result.digest), bool(result.etag)] == [whole] * 3
    assert ("DOWNLOAD_MAXSIZE" in result.reason) is not whole


@pytest.mark.parametrize("encoding", ["gzip", "br"])
def test_a_compression_bomb_takes_little_memory(serve, session, encoding):
    zeros = bytes(100 * MEGABYTE)
    bomb = gzip.compress(zeros, 1) if encoding == "gzip" else brotli.compress(zeros, quality=1)
    site = serve({"/": Reply(bomb, headers={"Content-Encoding": encoding})})
    fetch = session(site.url(), DOWNLOAD_MAXSIZE=MEGABYTE)
    tracemalloc.start()
    result = fetch(site.url())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "DOWNLOAD_MAXSIZE" in result.reason
    assert peak < 16 * MEGABYTE


def repeating(start, piece, pause=0):
    def talk(connection, request):
        connection.sendall(start)
        while True:
            connection.sendall(piece)
            time.sleep(pause)

    return talk


def saying(answer):
    return lambda connection, request: connection.sendall(answer)


@pytest.mark.parametrize(
    ("talk", "outcome", "reason"),
    [
        (repeating(HEAD + b"\r\n", b"x" * 65536), Outcome.SUCCESS, "DOWNLOAD_MAXSIZE"),
        (repeating(HEAD + b"\r\n", b"x", 0.02), Outcome.FAILED, "too slowly (DOWNLOAD_PATIENCE)"),
        (repeating(HEAD + b"\r\n", b"x" * 2000, 0.02), Outcome.FAILED, "too slowly (DOWNLOAD_TIMEOUT)"),
        (repeating(HEAD + b"X: ", b"x", 0.02), Outcome.FAILED, "does not answer"),
        (repeating(HEAD, b"X: x\r\n" * 100), Outcome.FAILED, "not valid HTTP"),
        (saying(HEAD + b"Content-Length: 99\r\n\r\nshort"), Outcome.FAILED, "connection broke"),
        (
            saying(HEAD + b"Transfer-Encoding: chunked\r\n\r\n5\r\nshort\r\n"),
            Outcome.FAILED,
            "connection broke",
        ),
        (saying(HEAD + b"Content-Encoding: gzip\r\n\r\nnot gzip at all"), Outcome.FAILED, "decompressed"),
        (saying(b"SSH-2.0-OpenSSH\r\n\r\n"), Outcome.FAILED, "not valid HTTP"),
        (
            saying(HEAD + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\nab"),
            Outcome.FAILED,
            "not valid HTTP",
        ),
        (saying(b"HTTP/1.1 1000 Odd\r\n\r\n"), Outcome.FAILED, "not valid HTTP"),
        (saying(b""), Outcome.FAILED, "connection broke"),
        (saying(b"HTTP/1.0 200 OK\nContent-Type: text/html\n\nold"), Outcome.SUCCESS, ""),
        (saying(HEAD + b"Policy: " + b"x" * 20_000 + b"\r\nEtag: \xff\r\n\r\nlong"), Outcome.SUCCESS, ""),
    ],
)
def test_a_server_that_misbehaves_costs_one_page(raw_server, session, talk, outcome, reason):
    url = raw_server(talk)
    limits = {"DOWNLOAD_TIMEOUT": 1.5, "DOWNLOAD_PATIENCE": 0.7} if "DOWNLOAD_TIMEOUT" in reason else {}
    if "PATIENCE" in reason or "answer" in reason:
        limits = {"DOWNLOAD_PATIENCE": 0.5, "RETRY_TIMES": 0}
    result = session(url, ROBOTSTXT_OBEY=False, DOWNLOAD_MAXSIZE=MEGABYTE, **limits)(url)
    assert result.outcome is outcome
    assert reason in result.reason


def test_many_endless_responses_take_bounded_memory(raw_server, session):
    url = raw_server(repeating(HEAD + b"\r\n", b"x" * MEGABYTE))
    fetch = session(url, ROBOTSTXT_OBEY=False)
    tracemalloc.start()
    results = fetch.many([url] * 8)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert all("DOWNLOAD_MAXSIZE" in result.reason for result in results)
    assert peak < 300 * MEGABYTE


def test_a_validator_that_could_not_be_relied_on_is_not_kept(raw_server, session):
    now = b"Mon, 04 Jan 2021 00:00:00 GMT"
    url = raw_server(saying(HEAD + b"ETag: \xff\r\nDate: %b\r\nLast-Modified: %b\r\n\r\ntext" % (now, now)))
    result = session(url)(url)
    assert (result.outcome, result.etag, result.last_modified) == (Outcome.SUCCESS, "", "")


def test_idle_connections_are_bounded(serve, session, monkeypatch):
    monkeypatch.setattr(connector, "_IDLE_CONNECTIONS", 4)
    site = serve({"/": PAGE})
    urls = [site.url().replace("127.0.0.1", f"h{number}.test") for number in range(30)]
    fetch = session(*urls, HOST_ADDRESSES={f"h{number}.test": "127.0.0.1" for number in range(30)})
    assert {fetch(url).outcome for url in urls} == {Outcome.SUCCESS}
    port = int(site.url("").rpartition(":")[2])
    assert sum(link.raddr[1:] == (port,) for link in psutil.Process().net_connections()) <= 6


@pytest.mark.parametrize(
    ("certified", "reason"),
    [
        (None, ""),
        ("team_wiki.corp.test", ""),
        ("*.corp.test", ""),
        ("*.other.test", "the TLS certificate is not valid: Hostname mismatch"),
        ("wiki.corp.test", "the TLS certificate is not valid: Hostname mismatch"),
    ],
)
def test_a_host_name_may_hold_an_underscore(serve, session, authority, monkeypatch, certified, reason):
    monkeypatch.setattr(trustme, "_identity_string_to_x509", DNSName)  # trustme's own refuses an underscore
    site = serve({"/": PAGE}, tls=certified and server_context(authority, certified))
    url = site.url().replace("127.0.0.1", "team_wiki.corp.test")
    fetch = session(url, TLS_CA_FILE=str(authority.file), HOST_ADDRESSES={"team_wiki.corp.test": "127.0.0.1"})
    assert fetch(url).reason == reason
    assert bool(site.asked) is not bool(reason)
    if certified:
        untrusting = session(url, HOST_ADDRESSES={"team_wiki.corp.test": "127.0.0.1"})
        assert "TLS_CA_FILE" in untrusting(url).reason


def test_https_at_a_plain_port_is_explained(raw_server, session):
    url = raw_server(saying(HEAD + b"\r\n")).replace("http:", "https:")
    assert "plain http://" in session(url)(url).reason


def test_certificates_are_verified(serve, session, authority):
    site = serve({"/": PAGE}, tls=server_context(authority, "other.test"))
    untrusted = session(site.url())(site.url())
    misnamed = session(site.url(), TLS_CA_FILE=str(authority.file))(site.url())
    assert (untrusted.outcome, misnamed.outcome, site.asked) == (Outcome.DEFERRED, Outcome.DEFERRED, [])
    assert "TLS_CA_FILE" in untrusted.reason
    assert "mismatch" in misnamed.reason
    assert session(site.url(), DOWNLOAD_VERIFY_CERTIFICATES=False)(site.url()).outcome is Outcome.SUCCESS


def test_a_missing_intermediate_certificate_is_named(serve, session, authority, tmp_path):
    intermediate = authority.create_child_ca()
    issued = intermediate.issue_cert("127.0.0.1")
    (tmp_path / "server.pem").write_bytes(issued.private_key_pem.bytes() + issued.cert_chain_pems[0].bytes())
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(tmp_path / "server.pem")
    url = serve({"/": PAGE}, tls=context).url()
    reason = session(url, TLS_CA_FILE=str(authority.file))(url).reason
    assert "does not send its intermediate certificate" in reason
    assert "set TLS_CA_FILE" not in reason

    intermediate.cert_pem.write_to_path(tmp_path / "missing.pem")
    assert session(url, TLS_CA_FILE=str(tmp_path / "missing.pem"))(url).outcome is Outcome.SUCCESS


@pytest.mark.parametrize("saved_as", ["utf-8-sig", "utf-16", "der"])
def test_a_ca_file_is_read_however_it_was_saved(serve, session, authority, tmp_path, saved_as):
    pem = authority.file.read_text()
    content = (
        ssl.PEM_cert_to_DER_cert(pem) if saved_as == "der" else pem.replace("\n", "\r\n").encode(saved_as)
    )
    (tmp_path / "ca").write_bytes(content)
    site = serve({"/": PAGE}, tls=server_context(authority, "127.0.0.1"))
    assert session(site.url(), TLS_CA_FILE=str(tmp_path / "ca"))(site.url()).outcome is Outcome.SUCCESS


def test_a_client_certificate_is_shown_to_its_own_origin_only(serve, session, authority, tmp_path):
    authority.issue_cert("crawler.test").private_key_and_cert_chain_pem.write_to_path(tmp_path / "client.pem")
    site, other = (
        serve({"/": PAGE}, tls=server_context(authority, "127.0.0.1", wants_client=True)) for _ in "ab"
    )
    fetch = session(
        site.url(),
        other.url(),
        TLS_CA_FILE=str(authority.file),
        TLS_CLIENT_CERTIFICATES={site.url(): str(tmp_path / "client.pem")},
    )
    assert (fetch(site.url()).outcome, fetch(other.url()).outcome) == (Outcome.SUCCESS, Outcome.DEFERRED)


@pytest.mark.parametrize(
    ("entry", "label"), [(None, "127.0.0.1"), ({"label": "hr"}, "hr"), ({"label": ""}, "")]
)
def test_what_a_client_certificate_opens_is_labelled(serve, session, authority, tmp_path, entry, label):
    authority.issue_cert("crawler.test").private_key_and_cert_chain_pem.write_to_path(tmp_path / "client.pem")
    site = serve({"/": PAGE}, tls=server_context(authority, "127.0.0.1", wants_client=True))
    result = session(
        site.url(),
        TLS_CA_FILE=str(authority.file),
        TLS_CLIENT_CERTIFICATES={site.url(): str(tmp_path / "client.pem")},
        LOGINS={site.url(): {"type": "certificate"} | entry} if entry else {},
    )(site.url())
    assert (result.outcome, result.access) == (Outcome.SUCCESS, label)


def test_a_proxy_is_used_only_when_the_settings_say_so(serve, session, monkeypatch):
    site, stranger, proxy = serve({"/": PAGE}), serve(), serve(fallback=page("By proxy"))
    monkeypatch.setenv("http_proxy", proxy.url())
    monkeypatch.setenv("COBNUT_PROXY_PASSWORD", "p@ss")
    assert session(site.url())(site.url()).content.body == PAGE
    assert (
        session(site.url(), PROXY_URL=proxy.url(), PROXY_BYPASS=["127.0.0.1"])(site.url()).content.body
        == PAGE
    )
    fetch = session(site.url(), PROXY_URL=proxy.url().replace("//", "//crawler@"))
    assert b"By proxy" in fetch(site.url()).content.body
    assert fetch(stranger.url()).outcome is Outcome.REFUSED
    assert proxy.paths() == [site.url("/robots.txt"), site.url()]
    assert proxy.asked[0].headers["Proxy-Authorization"] == f"Basic {b64encode(b'crawler:p@ss').decode()}"


def test_https_goes_through_a_tunnel(serve, session, raw_server, authority):
    site = serve({"/": PAGE}, tls=server_context(authority, "127.0.0.1"))
    tunnels = []

    def relay(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)

    def tunnel(client, request):
        tunnels.append(request.split()[:2])
        with socket.create_connection(("127.0.0.1", int(site.url("").rpartition(":")[2]))) as server:
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            threading.Thread(target=relay, args=(server, client), daemon=True).start()
            relay(client, server)

    fetch = session(site.url(), PROXY_URL=raw_server(tunnel), TLS_CA_FILE=str(authority.file))
    assert fetch(site.url()).content.body == PAGE
    assert tunnels == [[b"CONNECT", site.url("").removeprefix("https://").encode()]]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("TLS_CA_FILE", "missing.pem"),
        ("TLS_CA_FILE", __file__),
        ("TLS_CLIENT_CERTIFICATES", {"a.test": __file__}),
        ("TLS_CLIENT_CERTIFICATES", {"https://a.test/path": "client.pem"}),
        ("PROXY_URL", "socks5://a.test:1080"),
        ("PROXY_URL", "http://joe:hunter2@a.test:3128"),
        ("ALLOWED_NETWORKS", ["intranet"]),
        ("DEFAULT_REQUEST_HEADERS", {"Accept:": "*/*"}),
        ("DEFAULT_REQUEST_HEADERS", {"Accept": "a\nb"}),
        ("DEFAULT_REQUEST_HEADERS", {"authorization": "Bearer hunter2"}),
        ("DEFAULT_REQUEST_HEADERS", {"X-Api-Key": "hunter2"}),
        ("HOST_ADDRESSES", {"a.test": "b.test"}),
    ],
)
def test_a_wrong_setting_is_named_before_anything_is_fetched(session, name, value):
    with pytest.raises(InputError, match=name) as error:
        session(**{name: value})
    assert "hunter2" not in str(error.value)


def test_a_large_body_with_bytes_after_it_is_whole(raw_server, session):
    body = random.Random(1).randbytes(10 * MEGABYTE)
    url = raw_server(saying(HEAD + b"Content-Length: %d\r\n\r\n%b and more" % (len(body), body)))
    results = session(url, ROBOTSTXT_OBEY=False, RETRY_TIMES=0).many([url] * 5)
    assert [result.content.body == body for result in results] == [True] * 5
