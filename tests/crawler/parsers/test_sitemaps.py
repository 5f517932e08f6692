import gzip

import pytest

from tests.support.formats import sitemap
from tests.support.programs import SAMPLES, needs_samples

URLS = ["http://a.test/1", "http://a.test/2?a=1&b=2"]
XML = sitemap(url.replace("&", "&amp;") for url in URLS)
TEXT = "\n".join(URLS)
DAY = 1_704_153_600_000_000
FORMS = {
    "a.xml": XML,
    "a.xml.gz": gzip.compress(XML),
    "plain.xml.gz": XML,
    "packed.xml": gzip.compress(XML),
    "blank-line.xml": b'\n <?xml version="1.0"?>\n<!-- made by hand -->' + XML,
    "utf-16.xml": XML.decode().encode("utf-16"),
    "bare-ampersand.xml": sitemap(URLS),
    "cdata.xml": sitemap(f"<![CDATA[ {url} ]]>" for url in URLS),
    "b.txt": TEXT.encode(),
    "b.txt.gz": gzip.compress(TEXT.encode()),
    "windows.txt": f"\r\n{URLS[0]} \r\n\r\n{URLS[1]}\r\n".encode("utf-8-sig"),
    "utf-16.txt": TEXT.encode("utf-16"),
}


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize(
    "declared", ["application/octet-stream", "application/x-gzip", "text/plain", "text/xml"]
)
def test_every_form_gives_the_same_pages(parse, name, declared):
    result = parse(FORMS[name], declared, name=name)
    assert (result.is_sitemap, result.targets, result.problem) == (True, URLS, "")
    assert result.lastmods == [DAY if ".xml" in name else 0] * 2


def test_an_index_lists_sitemaps(parse):
    result = parse(
        sitemap(["/a.xml.gz", "/a.xml.gz", "http://[x]/", "file:///b.xml"], index=True), "text/xml"
    )
    assert (result.is_sitemap, result.sitemaps, result.targets) == (True, ["http://a.test/a.xml.gz"], [])


@pytest.mark.parametrize(
    ("lastmod", "expected"),
    [
        ("2024-01-02T01:00+01:00", DAY),
        (" 2024-01-02T00:00:00.000Z ", DAY),
        ("Tue, 02 Jan 2024 00:00:00 GMT", DAY),
        ("2024-01", DAY - 86_400_000_000),
        ("0001-01-01", 0),
        ("yesterday", 0),
        ("", 0),
    ],
)
def test_lastmod(parse, lastmod, expected):
    assert parse(sitemap(["/1"]).replace(b"2024-01-02", lastmod.encode()), "text/xml").lastmods == [expected]


def test_a_sitemap_that_is_cut_short_gives_what_it_has(parse):
    result = parse(XML[: XML.index(b"/2?")], "text/xml")
    assert result.targets == URLS[:1]
    assert result.problem.startswith("broken")


def test_text_with_other_words_is_a_document(parse):
    result = parse(f"Reading list\n{TEXT}", "text/plain")
    assert (result.is_sitemap, result.targets) == (False, URLS)


@needs_samples
@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("atom.xml", 3),
        ("sitemap-images.xml", 1),
        ("sitemap-links.xml", 3),
        ("sitemap-with-bom.txt", 2),
        ("sitemap.badns.xml", 2),
        ("sitemap.index.xml", 15),
        ("sitemap.ns.xml", 2),
        ("sitemap.txt", 2),
        ("sitemap.txt.gz", 5),
        ("xmlSitemap.gz", 5),
    ],
)
def test_public_sitemaps(parse, name, count):
    result = parse((SAMPLES / "sitemaps" / name).read_bytes(), "", name=name)
    assert (len(result.targets + result.sitemaps), result.problem) == (count, "")
    assert len(result.lastmods) == len(result.targets)
