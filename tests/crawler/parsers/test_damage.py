"""Whatever is done to a document, the result is a well-formed `Parse`."""

from io import BytesIO
from zipfile import ZipFile

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.records import Parse
from tests.support import formats

WORDS = ["Pick filberts early", "Dry them well"]
WHOLE = {ending: build(WORDS) for ending, build in formats.BUILDERS.items() if ending not in ("ods", "odp")}
WHOLE |= {
    "swf": formats.swf(WORDS, b"FWS"),
    "sitemap": formats.sitemap(["/a", "/b"]),
    "js": b"f('a.html')",
}

pieces = st.sampled_from(
    [b"", b"\0", b"\xff\xff\xff\x7f", b"<", b"</", b"&#xD800;", b"{", b"}", b"\\u-10180?", b'"']
)
edits = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 30), pieces | st.binary(max_size=4)), min_size=1, max_size=4
)


def damage(body, changes):
    for place, removed, added in changes:
        start = int(place * len(body))
        body = body[:start] + added + body[start + removed :]
    return body


def check(result):
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(result), type=Parse) == result
    assert len(result.targets) == len(result.anchors) == len(result.counts)
    assert len(result.lastmods) in (0, len(result.targets))
    assert all(target.startswith(("http://", "https://", "ftp://")) for target in result.targets)


@pytest.mark.parametrize("ending", WHOLE)
@settings(max_examples=60)
@given(changes=edits)
def test_damaged_bytes(parse, ending, changes):
    check(parse(damage(WHOLE[ending], changes), "", name=f"a.{ending}"))


@pytest.mark.parametrize(
    ("ending", "part"), [("odt", "content.xml"), ("odt", "meta.xml"), ("docx", "word/document.xml")]
)
@settings(max_examples=60)
@given(changes=edits)
def test_damage_inside_a_package(parse, ending, part, changes):
    with ZipFile(BytesIO(WHOLE[ending])) as package:
        parts = {name: package.read(name) for name in package.namelist()}
    check(parse(formats.archive(parts | {part: damage(parts[part], changes)}), ""))


names = st.sampled_from(
    [
        "html",
        "head",
        "body",
        "frameset",
        "frame",
        "main",
        "nav",
        "header",
        "footer",
        "div",
        "p",
        "a",
        "h1",
        "dt",
        "table",
        "td",
        "select",
        "svg",
        "title",
        "script",
        "noscript",
        "template",
        "base",
        "link",
        "meta",
        "img",
        "iframe",
    ]
)
attributes = st.sampled_from(
    [
        "role",
        "role=main",
        "role=navigation",
        "class=menu",
        "id=footer",
        "href",
        "href=#",
        "href=b",
        "href=//[",
        "src=c",
        "rel",
        "rel=canonical",
        "alt",
        "lang",
        "name=robots",
        "http-equiv=refresh",
        "content",
        "content=0;b",
        "onclick",
        "type",
    ]
)
soup = st.lists(
    st.builds(lambda name, more: f"<{name} {' '.join(more)}>", names, st.lists(attributes, max_size=3))
    | names.map("</{}>".format)
    | st.sampled_from(["word", "¶", " "]),
    max_size=25,
)


@settings(max_examples=300)
@given(soup)
def test_no_html_is_broken(parse, parts):
    result = parse("".join(parts))
    check(result)
    assert result.problem == "" or result.content_type != "text/html"
