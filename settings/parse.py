"""Parsing."""

_OFFICE = "crawler.parsers.formats.office.OfficeParser"
_OPENDOCUMENT = "crawler.parsers.formats.opendocument.OpenDocumentParser"

#: The parser for each content type, by import path. `false` turns one off. A type that is not listed is read
#: as plain text, XML or ZIP if that is what its bytes are.
PARSERS: dict[str, str | None] = {
    "text/html": "crawler.parsers.html.page.HtmlParser",
    "text/plain": "crawler.parsers.formats.text.TextParser",
    "text/markdown": "crawler.parsers.formats.markdown.MarkdownParser",
    "text/javascript": "crawler.parsers.formats.javascript.JavaScriptParser",
    "text/css": None,
    "image/svg+xml": None,
    "application/xml": "crawler.parsers.formats.xml.XmlParser",
    "application/x-sitemap+xml": "crawler.parsers.formats.sitemap.SitemapParser",
    "application/rss+xml": "crawler.parsers.formats.feed.FeedParser",
    "application/atom+xml": "crawler.parsers.formats.feed.FeedParser",
    "application/pdf": "crawler.parsers.formats.pdf.PdfParser",
    "application/rtf": "crawler.parsers.formats.rtf.RtfParser",
    "application/zip": "crawler.parsers.formats.archive.ZipParser",
    "application/x-shockwave-flash": "crawler.parsers.formats.flash.FlashParser",
    "audio/mpeg": "crawler.parsers.formats.audio.AudioParser",
    "application/msword": _OFFICE,
    "application/vnd.ms-excel": _OFFICE,
    "application/vnd.ms-powerpoint": _OFFICE,
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": _OFFICE,
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": _OFFICE,
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": _OFFICE,
    "application/vnd.oasis.opendocument.text": _OPENDOCUMENT,
    "application/vnd.oasis.opendocument.spreadsheet": _OPENDOCUMENT,
    "application/vnd.oasis.opendocument.presentation": _OPENDOCUMENT,
    "application/vnd.oasis.opendocument.graphics": _OPENDOCUMENT,
}

#: A program for each content type, as a list of arguments, which takes the place of any parser. It reads the
#: document on standard input and writes its text. No shell is involved.
PARSER_COMMANDS: dict[str, list[str]] = {}

#: Most parser processes at work. They start as the load calls for them. 0 means one for each core, up to 8.
PARSER_PROCESSES = 0

#: Seconds that one document may take. A PDF of thousands of pages needs a few.
PARSER_TIMEOUT = 30.0

#: Megabytes that one parser process may use. A page's tree takes up to 20 times the size of its HTML.
PARSER_MEMORY_MB = 1024

#: Links read from one document. A sitemap holds up to 50,000, and the index of a large manual about as many.
PARSER_MAX_LINKS = 200_000

#: Tags read from one HTML page, which bounds the memory of its tree. It takes about 15 MB of dense markup.
PARSER_MAX_TAGS = 1_000_000

#: Levels of nested HTML elements. Building the tree takes time by the square of its depth.
PARSER_MAX_NESTING = 1000

#: Megabytes that one document may unpack to, over all its members and levels. A sitemap may have 50.
ARCHIVE_MAX_MB = 128

#: Members read from one archive, with those of the archives inside it.
ARCHIVE_MAX_MEMBERS = 2000

#: Levels of archives and embedded documents that are opened. A ZIP inside a ZIP is two.
ARCHIVE_MAX_NESTING = 6

#: The language (ISO 639-1) of a document that declares none, when its text is short or uncertain.
DEFAULT_LANGUAGE = "en"
