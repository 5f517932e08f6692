"""Word, Excel and PowerPoint, old and new, with office-oxide."""

import re
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from io import BytesIO
from typing import IO
from zipfile import ZipFile

import msgspec
from office_oxide import Document, OfficeOxideError

from crawler.parsers.base import Member, Unreadable
from crawler.parsers.fields import tidy_lines, timestamp
from crawler.parsers.links import Links
from crawler.parsers.sniff import OLE_SIGNATURE
from crawler.records import Content, Parse

# Characters. The library's model of a workbook, which has its links, takes far more memory than its text.
MAX_MODELLED_SHEET = 2_000_000

# Searching the model's JSON is many times faster than walking a tree with an object for each cell and run.
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_RUN = re.compile(rf'"type":"text","text":({_STRING})')
_LINKED_RUN = re.compile(rf'{_RUN.pattern}[^{{}}]*?"hyperlink":({_STRING})[^{{}}]*+}}(,{{)?')
_HEADING = re.compile(rf'"type":"heading","level":\d+,"content":\[((?:{_STRING}|[^"\]]++|\](?<=\d\]))*+)\]')


class _Properties(msgspec.Struct):
    title: str = ""
    author: str = ""
    subject: str = ""
    description: str = ""
    keywords: list[str] = []
    created: str = ""
    modified: str = ""


class _Section(msgspec.Struct):
    title: str = ""
    speaker_notes: msgspec.Raw = msgspec.Raw()


class _Model(msgspec.Struct):
    metadata: _Properties
    sections: list[_Section]


class OfficeParser:
    def parse(self, content: Content, links: Links) -> Parse:
        with closing(_open(content.body)) as document:
            parse = Parse(text=tidy_lines(document.plain_text()))
            is_workbook = document.format.startswith("xls")
            if is_workbook and len(parse.text) > MAX_MODELLED_SHEET:
                parse.problem = "past a limit: the text of so large a workbook is read, but not its links"
                return parse
            json = document.to_ir_json()
            model = msgspec.json.decode(json, type=_Model)
            if document.format == "ppt":  # its notes are missing from the plain text
                notes = [_text(bytes(section.speaker_notes).decode(), " ") for section in model.sections]
                parse.text = "\n".join(filter(None, [parse.text, *notes]))

        if '"hyperlink"' in json:
            links.extend(_links(json))
        links.find_in(parse.text)
        properties = model.metadata
        if is_workbook:
            parse.headings = [section.title for section in model.sections]
        else:
            parse.headings = [_text(runs, "") for runs in _HEADING.findall(json)]
        # For want of a title the library gives the first sheet's name, which says less than the file's.
        if not (is_workbook and properties.title in parse.headings[:1]):
            parse.title = properties.title or next(iter(parse.headings), "")
        parse.date = timestamp(properties.modified or properties.created)
        parse.metadata = {
            "description": properties.description or properties.subject,
            "author": properties.author,
            "keywords": ", ".join(properties.keywords),
        }
        return parse

    def members(self, content: Content) -> Iterator[Member]:
        if content.body.startswith(b"PK") and b"/embeddings/" in content.body:
            with ZipFile(BytesIO(content.body)) as package:
                for name in package.namelist():
                    if "/embeddings/" in name:
                        yield name, partial(_open_embedded, package, name)


def _open(body: bytes) -> Document:
    try:
        if body.startswith(OLE_SIGNATURE):
            if "EncryptedPackage".encode("utf-16-le") in body:
                raise Unreadable("encrypted: it needs a password")
            return Document.from_bytes(body, "doc")  # among the old formats it finds the right one itself
        if b"word/document" in body:
            return Document.from_bytes(body, "docx")
        return Document.from_bytes(body, "pptx" if b"ppt/presentation.xml" in body else "xlsx")
    except OfficeOxideError as error:
        if re.search("encrypt|password", str(error), re.IGNORECASE):
            raise Unreadable("encrypted: it needs a password") from error
        raise


def _text(json: str, separator: str) -> str:
    return separator.join(map(msgspec.json.decode, _RUN.findall(json)))


def _links(json: str) -> Iterator[tuple[str, str]]:
    """A link whose words differ in style is a row of runs with one address."""
    href, anchor, end = "", "", 0
    for run in _LINKED_RUN.finditer(json):
        target = msgspec.json.decode(run[2])
        if href and (target != href or run.start() != end):
            yield href, anchor
            anchor = ""
        href, end = target, run.end()
        anchor += msgspec.json.decode(run[1])
    if href:
        yield href, anchor


def _open_embedded(package: ZipFile, name: str) -> IO[bytes]:
    """An embedded file of a foreign kind is wrapped in an OLE object."""
    if not name.endswith(".bin"):
        return package.open(name)
    from olefile import OleFileIO

    wrapper = OleFileIO(BytesIO(package.read(name)))
    if wrapper.exists("\x01Ole10Native"):
        # Before the file come its label and two paths, among fields of fixed size, and then its size.
        packed = wrapper.openstream("\x01Ole10Native").read()
        if header := re.match(rb"(?s).{6}[^\0]*\0[^\0]*\0.{8}[^\0]*\0(.{4})", packed):
            return BytesIO(packed[header.end() :][: int.from_bytes(header[1], "little")])
    stream = next(filter(wrapper.exists, ("Package", "CONTENTS")), None)
    return BytesIO(wrapper.openstream(stream).read()) if stream else package.open(name)
