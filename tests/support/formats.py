"""Documents of each format, built from their words. A builder takes a list of paragraphs."""

import lzma
import struct
import zlib
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from office_oxide import PptxWriter, XlsxWriter

TITLE, AUTHOR, LINK, ANCHOR = "Harvest plan", "Orchard office", "http://orchard.test/map", "the map"
_RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_DUBLIN_CORE = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'


def archive(members):
    packed = BytesIO()
    with ZipFile(packed, "w") as target:
        for name, body in members.items():
            target.writestr(ZipInfo(name), body, ZIP_DEFLATED)
    return packed.getvalue()


def pdf(paragraphs, *, password=False):
    """A page for each paragraph, which may have several lines. The first page has the link."""
    count = len(paragraphs)
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {count} /Kids [{' '.join(f'{6 + 2 * n} 0 R' for n in range(count))}] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        f"<< /Title ({TITLE}) /Author ({AUTHOR}) /ModDate (D:20240102030405+01'00') >>",
        f"<< /Subtype /Link /Rect [70 35 300 55] /A << /S /URI /URI ({LINK}) >> >>",
    ]
    for number, paragraph in enumerate(paragraphs):
        lines = " ".join(f"({line}) '" for line in paragraph.splitlines())
        stream = f"BT /F 10 Tf 14 TL 72 760 Td {lines} ET"
        if paragraph and not number:
            stream += f" BT /F 10 Tf 72 40 Td ({ANCHOR}) Tj ET"
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {7 + 2 * number} 0 R"
            f" /Resources << /Font << /F 3 0 R >> >> /Annots [{'' if number else '5 0 R'}] >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, item in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{item}\nendobj\n"
    key = "ab" * 32
    lock = f"/ID [<01> <01>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{key}> /U <{key}> >>"
    trailer = f"<< /Size {len(objects) + 1} /Root 1 0 R /Info 4 0 R {lock if password else ''} >>"
    return f"{body}{table}trailer\n{trailer}\nstartxref\n{len(body)}\n%%EOF".encode()


def _relationships(*entries):
    items = "".join(
        f'<Relationship Id="r{number}" Type="{kind}" Target="{target}" {more}/>'
        for number, (kind, target, more) in enumerate(entries)
    )
    namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{items}</Relationships>'


def docx(paragraphs, more=None):
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    metadata = "http://schemas.openxmlformats.org/package/2006"
    first, second = ANCHOR.split()
    body = (
        '<w:p><w:pPr><w:outlineLvl w:val="0"/></w:pPr><w:r><w:t>Autumn</w:t></w:r></w:p>'
        + "".join(f"<w:p><w:r><w:t>{paragraph}</w:t></w:r></w:p>" for paragraph in paragraphs)
        + f'<w:p><w:hyperlink r:id="r0"><w:r><w:t xml:space="preserve">{first} </w:t></w:r>'
        f"<w:r><w:rPr><w:b/></w:rPr><w:t>{second}</w:t></w:r></w:hyperlink></w:p>"
    )
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{metadata}/content-types">'
        f'<Override PartName="/word/document.xml" ContentType="{main}"/></Types>',
        "_rels/.rels": _relationships(
            (f"{_RELATIONSHIPS}/officeDocument", "word/document.xml", ""),
            (f"{metadata}/relationships/metadata/core-properties", "docProps/core.xml", ""),
        ),
        "word/_rels/document.xml.rels": _relationships(
            (f"{_RELATIONSHIPS}/hyperlink", LINK, 'TargetMode="External"')
        ),
        "word/document.xml": '<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
        f' xmlns:r="{_RELATIONSHIPS}"><w:body>{body}</w:body></w:document>',
        "docProps/core.xml": f'<cp:coreProperties xmlns:cp="{metadata}/metadata/core-properties"'
        f" {_DUBLIN_CORE}><dc:title>{TITLE}</dc:title><dc:creator>{AUTHOR}</dc:creator></cp:coreProperties>",
    }
    return archive(parts | (more or {}))


def xlsx(paragraphs):
    writer = XlsxWriter()
    sheet = writer.add_sheet("Yields")
    for row, paragraph in enumerate([*paragraphs, LINK]):
        writer.set_cell(sheet, row, 0, paragraph)
        writer.set_cell(sheet, row, 1, row)
    return writer.to_bytes()


def pptx(paragraphs):
    writer = PptxWriter()
    for paragraph in [*paragraphs, LINK]:
        slide = writer.add_slide()
        writer.set_slide_title(slide, TITLE)
        writer.add_slide_text(slide, paragraph)
    return writer.to_bytes()


def opendocument(paragraphs, kind="text"):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "text")
    )
    body = "".join(f"<text:p>{paragraph}</text:p>" for paragraph in paragraphs)
    return archive(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": f'<office:document-content {spaces} xmlns:xlink="http://www.w3.org/1999/xlink">'
            f'<text:h>Autumn</text:h>{body}<text:p><text:a xlink:href="{LINK}">{ANCHOR}</text:a></text:p>'
            "</office:document-content>",
            "meta.xml": f"<office:document-meta {spaces} {_DUBLIN_CORE}><dc:title>{TITLE}</dc:title>"
            f"<dc:creator>{AUTHOR}</dc:creator></office:document-meta>",
        }
    )


def rtf(paragraphs):
    body = "".join(f"{paragraph}\\par\n" for paragraph in paragraphs)
    link = rf'{{\field{{\*\fldinst{{HYPERLINK "{LINK}"}}}}{{\fldrslt{{\ul {ANCHOR}}}}}}}'
    return rf"{{\rtf1\ansi\ansicpg1252{{\info{{\title {TITLE}}}{{\author {AUTHOR}}}}}{body}{link}}}".encode()


def rss(paragraphs):
    items = "".join(
        f"<item><title>{ANCHOR}</title><link>{LINK}{number or ''}</link>"
        f"<pubDate>Tue, 02 Jan 2024 02:04:05 GMT</pubDate><description>&lt;p>{paragraph}</description></item>"
        for number, paragraph in enumerate(paragraphs)
    )
    return f'<rss version="2.0"><channel><title>{TITLE}</title>{items}</channel></rss>'.encode()


def atom(paragraphs):
    entries = "".join(
        f'<entry><title>{ANCHOR}</title><link href="{LINK}{number or ""}"/>'
        f"<updated>2024-01-02T02:04:05Z</updated><summary>{paragraph}</summary></entry>"
        for number, paragraph in enumerate(paragraphs)
    )
    return f'<feed xmlns="http://www.w3.org/2005/Atom"><title>{TITLE}</title>{entries}</feed>'.encode()


def mp3(paragraphs):
    values = {b"TIT2": TITLE, b"TPE1": AUTHOR, b"COMM": f"eng\0{' '.join(paragraphs)} {LINK}"}
    frames = b"".join(
        name + struct.pack(">IHB", len(value) + 1, 0, 0) + value.encode() for name, value in values.items()
    )
    size = bytes(len(frames) >> shift & 0x7F for shift in (21, 14, 7, 0))
    return b"ID3\3\0\0" + size + frames + (b"\xff\xfb\x90\0" + bytes(413)) * 3


def swf(paragraphs, signature=b"CWS"):
    """Each paragraph is drawn in a font whose glyphs are the ASCII characters in reverse."""

    def tag(code, data):
        return struct.pack("<HI", code << 6 | 0x3F, len(data)) + data

    def drawn(paragraph):
        glyphs = b"".join(bytes([127 - code, 9]) for code in paragraph.encode())
        return tag(
            11, b"\2\0" + b"\0\0" + b"\x08\x08" + b"\x88\1\0\1\0" + bytes([len(paragraph)]) + glyphs + b"\0"
        )

    address = f"{LINK}\0_self\0".encode()
    script = tag(12, struct.pack("<BH", 0x83, len(address)) + address + b"\0")
    movie = b"\0" + b"\0\x18\1\0" + b"".join(map(drawn, paragraphs))
    movie += tag(13, b"\1\0\0\0" + bytes(range(127, -1, -1))) + tag(39, b"\3\0\1\0" + script + b"\0\0")
    movie += tag(77, f"<dc:title>{TITLE}</dc:title>\0".encode()) + b"\0\0"
    alone = lzma.compress(movie, lzma.FORMAT_ALONE, preset=0)
    packed = {b"FWS": movie, b"CWS": zlib.compress(movie), b"ZWS": bytes(4) + alone[:5] + alone[13:]}
    return signature + b"\x08" + struct.pack("<I", len(movie) + 8) + packed[signature]


def markdown(paragraphs):
    return "\n\n".join([f"# {TITLE}", *paragraphs, f"See [{ANCHOR}]({LINK})."]).encode()


def xml(paragraphs):
    body = "".join(f"<note>{paragraph}</note>" for paragraph in [*paragraphs, LINK])
    return f'<?xml version="1.0"?><notes><title>{TITLE}</title>{body}</notes>'.encode()


def text(paragraphs):
    return "\n".join([*paragraphs, f"See {LINK}."]).encode()


def html(paragraphs):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return f'<!doctype html><title>{TITLE}</title>{body}<a href="{LINK}">{ANCHOR}</a>'.encode()


def sitemap(urls, *, index=False):
    root, entry = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    entries = "".join(f"<{entry}><loc>{url}</loc><lastmod>2024-01-02</lastmod></{entry}>" for url in urls)
    return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'.encode()


#: By the ending of a file's name.
BUILDERS = {
    "pdf": pdf,
    "docx": docx,
    "xlsx": xlsx,
    "pptx": pptx,
    "odt": opendocument,
    "ods": lambda paragraphs: opendocument(paragraphs, "spreadsheet"),
    "odp": lambda paragraphs: opendocument(paragraphs, "presentation"),
    "rtf": rtf,
    "rss": rss,
    "atom": atom,
    "zip": lambda paragraphs: archive({"notes/plan.txt": text(paragraphs)}),
    "mp3": mp3,
    "swf": swf,
    "md": markdown,
    "xml": xml,
    "txt": text,
    "html": html,
}
