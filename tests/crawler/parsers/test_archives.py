import gzip
from io import BytesIO
from zipfile import ZipFile

import pytest

from tests.support import formats
from tests.support.formats import LINK, archive


def nested(levels):
    body = archive({"core.txt": "kernel"})
    for _ in range(levels - 1):
        body = archive({"inner.zip": body})
    return body


def test_members_give_their_names_text_and_web_links(parse):
    members = {
        "plan.pdf": formats.pdf(["filberts"]),
        "site/a.html": '<title>Shells</title><a href="b.html">husks</a>',
        "private.html": '<meta name="robots" content="noindex">wages',
        "logo.png": b"\x89PNG\r\n\x1a\n" + bytes(40),
    }
    result = parse(archive(members), "")
    assert {"logo.png", "filberts", "Shells", "husks"} <= set(result.text.split())
    assert "wages" not in result.text
    assert (result.targets, result.noindex, result.problem) == ([LINK], False, "")


def test_a_broken_member_costs_only_itself(parse):
    result = parse(archive({"bad.pdf": b"%PDF-1.4", "good.txt": "kernel"}), "")
    assert "kernel" in result.text
    assert result.problem.startswith("broken")
    assert result.problem.endswith("in bad.pdf")


def test_an_archive_is_not_taken_for_the_document_in_it(parse):
    stored = BytesIO()
    with ZipFile(stored, "w") as target:
        target.writestr("plan.docx", formats.docx(["kernel"]))
        target.writestr("unpacked/word/document.xml", "<a/>")
    result = parse(stored.getvalue(), "")
    assert (result.content_type, "kernel" in result.text) == ("application/zip", True)


def test_embedded_documents_are_read(parse):
    body = formats.docx(["outer"], {"word/embeddings/sheet.xlsx": formats.xlsx(["kernel"])})
    assert {"outer", "kernel"} <= set(parse(body, "").text.split())


@pytest.mark.parametrize(
    ("body", "setting", "enough"),
    [
        (nested(3), "ARCHIVE_MAX_NESTING", 3),
        (gzip.compress(gzip.compress(b"kernel")), "ARCHIVE_MAX_NESTING", 2),
        (archive({"a.zip": archive({"a": "x", "b": "x"}), "c": "kernel"}), "ARCHIVE_MAX_MEMBERS", 4),
        (
            archive({"a.gz": gzip.compress(bytes(900_000)), "b": bytes(900_000), "c": "kernel"}),
            "ARCHIVE_MAX_MB",
            2,
        ),
        (gzip.compress(b"kernel" + b" " * 1_100_000), "ARCHIVE_MAX_MB", 2),
        (formats.opendocument(["kernel" + " " * 1_100_000]), "ARCHIVE_MAX_MB", 2),
        (formats.swf(["kernel".ljust(200)] * 3000), "ARCHIVE_MAX_MB", 2),
    ],
    ids=["zips", "gzips", "members", "bytes-in-all", "gzip", "opendocument", "flash"],
)
def test_limits(parse, body, setting, enough):
    within, past = (parse(body, "", **{setting: limit}) for limit in (enough, enough - 1))
    assert ("kernel" in within.text, within.problem) == (True, "")
    assert "kernel" not in past.text
    assert setting in past.problem
