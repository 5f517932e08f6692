"""Our WARC files, as warcio reads them."""

from warcio.archiveiterator import ArchiveIterator

from crawler.config.load import load_config
from crawler.store.part_reader import read_records
from crawler.store.responses import find_responses
from crawler.store.segment import parts_of, segments_in
from crawler.store.sql import connect
from tests.support.site import Reply, page, redirect


def archived(segments):
    """Return each path's status, target, truncation and body, once its digest is verified."""
    found = {}
    for part in parts_of(segments_in(segments)):
        with part.warc.open("rb") as stream:
            for record in ArchiveIterator(stream, check_digests="raise"):
                body, http = record.content_stream().read(), record.http_headers
                assert record.digest_checker.passed
                assert "s3cret" not in str(http)
                path = "/" + record.rec_headers["WARC-Target-URI"].split("/", 3)[3]
                target = http["Location"] or http["Refresh"]
                found[path] = http.get_statuscode(), target, record.rec_headers["WARC-Truncated"], body
    return found


def test_pages_redirects_and_truncation_are_archived_and_survive_a_merge(serve, cobnut, tmp_path):
    home, secrets = page("Home", links=["/moved", "/away", "/soon", "/large"]), {"Set-Cookie": "s=s3cret"}
    site = serve(
        {
            "/": home,
            "/moved": redirect("/new", 301, **secrets),
            "/away": redirect("/new", 302, **secrets),
            "/soon": Reply(headers={"Refresh": "0; url=/new"}),
            "/new": Reply(b"new\r\n\r\n", headers=secrets),
            "/large": b"x" * 2000,
        }
    )
    cobnut("crawl", site.url(), "-dir", "crawl", "-delay", 0, "-s", "DOWNLOAD_MAXSIZE=1000")
    cobnut("mergesegs", "merged", "-dir", "crawl/segments")
    for segments in tmp_path / "crawl/segments", tmp_path / "merged":
        assert archived(segments) == {
            "/": ("200", None, None, home.encode()),
            "/moved": ("301", site.url("/new"), None, b""),
            "/away": ("302", site.url("/new"), None, b""),
            "/soon": ("200", f"0; url={site.url('/new')}", None, b""),
            "/new": ("200", None, None, b"new\r\n\r\n"),
            "/large": ("200", None, "length", b""),
        }
        parts = parts_of(segments_in(segments))
        with connect(load_config()) as sql:
            for record in [record for part in parts for record in read_records(sql, part)]:
                url, content = record.fetch.url, record.content
                stored = [it.read() for it in find_responses(sql, parts, [url])[url]]
                assert (content is None) is bool(record.fetch.redirect)
                assert content in stored if content else not stored
