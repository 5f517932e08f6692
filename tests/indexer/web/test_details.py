import shutil
from dataclasses import replace

import pytest

from crawler.config.load import load_config
from crawler.records import Content, Outcome
from indexer.search import Searcher
from indexer.web.sanitize import sanitize_html
from tests.support.site import page
from tests.support.web import add_documents, document, failed, fetched, make_crawl, web_app


def test_the_cached_copy_is_the_stored_page_in_a_sandbox(app):
    id = app.id_of("welcome")
    assert '<iframe class="card copy"' in app.get("/cached", id=id).text
    copy = app.get("/copy", id=id)
    assert copy.links("a") == ["http://docs.test/guide/0", "http://docs.test/lost"]
    assert copy.headers["Content-Security-Policy"].startswith("sandbox ")


def test_another_format_is_shown_as_text_and_downloaded_as_it_was(app):
    id = app.id_of("notes")
    assert app.get("/cached", id=id).texts("article") == ["Notes about the hazel."]
    assert app.get("/copy", id=id).status == 404
    download = app.get("/download", id=id)
    assert download.body == b"Notes about the hazel."
    assert download.headers["Content-Disposition"] == "attachment; filename*=UTF-8''notes.txt"


@pytest.mark.parametrize(
    ("declared", "name"),
    [
        ('filename="Q3 report.txt"', "Q3%20report.txt"),
        ("filename*=UTF-8''caf%C3%A9%0D%0AX.txt", "caf%C3%A9%20X.txt"),
        ('filename="../../a/b.txt"', "b.txt"),
    ],
)
def test_a_download_keeps_the_name_that_the_server_gave(tmp_path, declared, name):
    record = fetched("http://a.test/get.php?id=7", "Husks", "text/plain")
    record.content.headers = f"Content-Disposition: attachment; {declared}\r\n".encode()
    with web_app(make_crawl(tmp_path / "crawl", [record])) as app:
        answer = app.get("/download", id=app.id_of("husks"))
    assert answer.headers["Content-Disposition"] == f"attachment; filename*=UTF-8''{name}"


def test_a_long_text_is_shown_in_parts(tmp_path):
    text = "".join(f"husk{number}_" for number in range(50_000))
    add_documents(tmp_path, [long := document("http://a.test/", content=text)])
    with web_app(tmp_path) as app:
        parts, following = [], [f"cached?id={long.id}"]
        while following:
            answer = app.get(following[0])
            parts, following = parts + answer.texts("article"), answer.links("[rel=next]")
    assert (len(parts), "".join(parts)) == (3, text)


def test_anchors_include_links_to_a_duplicate_or_a_redirect(tmp_path):
    target = page("Husks", "All about husks.")
    records = [
        fetched("http://a.test/", page("Home", "Start.", [("/old", "by a redirect")])),
        fetched("http://a.test/other", page("Other", "More.", [("/husks-copy", "by a copy")])),
        failed("http://a.test/old", "", Outcome.REDIRECT_PERM, redirect="http://a.test/husks"),
        fetched("http://a.test/husks", target),
        fetched("http://a.test/husks-copy", target),
    ]
    with web_app(make_crawl(tmp_path / "crawl", records)) as app:
        answer = app.get("/anchors", id=app.id_of("husks"))
    assert answer.texts(".inlinks li") == ["a.test/ by a redirect", "a.test/other by a copy"]


def test_the_response_of_an_edited_page_is_not_shown(crawl, tmp_path):
    copy = shutil.copytree(crawl, tmp_path / "crawl")
    with web_app(copy) as app:
        id = app.id_of("early")
        harvest = Searcher.open(copy, load_config()).document(id)
        add_documents(copy, [replace(harvest, content="The harvest was [removed].", is_edited=True)])
        assert [app.get(path, id=id).status for path in ("/cached", "/copy", "/download")] == [200, 404, 404]
        assert "early" not in app.get("/cached", id=id).text


@pytest.mark.parametrize("path", ["/cached?view=text&", "/copy?", "/download?"])
def test_noarchive_is_honoured(app, path):
    answer = app.get(f"{path}id={app.id_of('mayflies')}")
    assert answer.status == 403
    assert "Mayflies" not in answer.text


def test_a_noarchive_hit_offers_no_copy(app):
    assert app.get("/search", q="mayflies").texts(".more a") == ["Anchors", "Explain"]
    assert "nutch:cache" not in app.get("/opensearch", q="mayflies").text


def test_anchors_name_their_pages(app):
    answer = app.get("/anchors", id=app.id_of("welcome"))
    assert "Linked from 25 pages" in answer.texts("h2")
    assert answer.texts(".inlinks li")[0] == "docs.test/guide/0 orchard home"


def test_the_explanation_adds_up_to_the_score(app):
    (hit,) = app.get("/api/search", q="hazel harvest").json()["hits"]
    answer = app.get("/explain", id=hit["id"], q="hazel harvest")
    assert sum(map(float, answer.texts(".term .figure"))) == pytest.approx(hit["score"], abs=0.05)
    assert float(answer.texts("tfoot .figure")[0]) == pytest.approx(hit["score"], abs=0.01)
    assert "does not match" in app.get("/explain", id=hit["id"], q="walnut").text


@pytest.mark.parametrize("path", ["/cached", "/copy", "/download", "/anchors", "/explain"])
def test_a_missing_or_unknown_id(app, path):
    assert (app.get(path).status, app.get(path, id="' \x00").status) == (400, 404)


@pytest.mark.parametrize(
    ("body", "access", "status"), [("Husks", "", 200), ("Changed", "", 404), ("Husks", "staff", 404)]
)
def test_only_the_same_bytes_stand_in_for_a_fetch_that_is_gone(tmp_path, body, access, status):
    old = make_crawl(tmp_path / "old", [fetched("http://a.test/", "Husks")])
    new = make_crawl(tmp_path / "new", [fetched("http://a.test/", body, access=access)])
    shutil.rmtree(old / "segments")
    (new / "segments").rename(old / "segments")
    with web_app(old) as app:
        assert app.get("/download", id=app.id_of("husks")).status == status


def test_the_index_alone_gives_text_and_anchors(crawl, tmp_path):
    shutil.copytree(crawl / "index", tmp_path / "index")
    with web_app(tmp_path) as app:
        assert app.get("/cached", id=app.id_of("early")).texts("article") == ["The hazel harvest was early."]
        assert len(app.get("/anchors", id=app.id_of("oddity -too")).texts(".anchors li")) == 1
        assert "cobnut serve -dir" in app.get("/overview").text


@pytest.mark.parametrize(
    ("body", "kept", "gone"),
    [
        (b'<a href=" JavaScript:go()">x</a>', 'href="#"', "go()"),
        (b'<a href="#part" target="_top">x</a>', 'href="#part" target="_self"', "_top"),
        (b'<base href="/deep/"><a href="b">x</a>', "http://a.test/deep/b", "<base"),
        (b'<a href="http://[bad">x</a><a href>y</a>', 'href="#"', "[bad"),
        (b'<link rel="preconnect" href="http://b.test/">x', "x", "b.test"),
        (b'<object><object><embed src="b.test"></object></object>after', "after", "b.test"),
        (b'<img src="b.png" alt="<i>a cat"><img src="c.png">', "&lt;i&gt;a cat", ".png"),
        (b'<meta charset="iso-8859-1">caf\xe9', "café", "iso-8859-1"),
        (b"<svg><style>&lt;/style>&lt;link rel=preconnect></style></svg>x", "x", "<link"),
        (b"x<form><math><mtext></form><form><mglyph><style></math><link href=//b.test>", "x", "b.test"),
        (b"<div><template shadowrootmode=open><link href=//b.test></template>x</div>", "x", "b.test"),
        (b"<style>a > b { display: none }</style>", "a > b { removed: 0 }", "b { display"),
        (b"<div>" * 50_000 + b"deep", "deep", "<div>"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_sanitize_html(body, kept, gone):
    html = sanitize_html(Content("http://a.test/page", body, "text/html"), load_config())
    assert kept in html
    assert gone not in html
