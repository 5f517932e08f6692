"""Parsing."""

_OFFICE = "crawler.parsers.formats.office.OfficeParser"
_OPENDOCUMENT = "crawler.parsers.formats.opendocument.OpenDocumentParser"

#: The parser for each content type, by import path. `false` disables one. An unlisted type is parsed as plain
#: text, XML or ZIP if its bytes are in one of those formats.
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
    "message/rfc822": "crawler.parsers.formats.mail.MailParser",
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

#: An external program to use instead of the parser for a content type, as a list of arguments. It reads the
#: document on standard input and writes the text to standard output. It is not run through a shell.
PARSER_COMMANDS: dict[str, list[str]] = {}

#: The languages in which Tesseract reads scanned PDF pages, if it is installed, such as "eng+deu". Each needs
#: its Tesseract language pack. "" turns OCR off.
OCR_LANGUAGES = "eng"

#: Maximum number of active parser processes, which start on demand. 0 means one per core, up to 8.
PARSER_PROCESSES = 0

#: Seconds allowed for parsing one document. A PDF with thousands of pages takes a few seconds.
PARSER_TIMEOUT = 30.0

#: Megabytes that one parser process may use. A page's tree takes up to 20 times the size of its HTML.
PARSER_MEMORY_MB = 1024

#: Maximum links read from one document. A sitemap, or a large manual's index, can have about 50,000.
PARSER_MAX_LINKS = 200_000

#: Maximum tags read from one HTML page, to limit memory. The default is about 15 MB of dense markup.
PARSER_MAX_TAGS = 1_000_000

#: Maximum nesting depth of HTML elements. The time to build the tree is quadratic in its depth.
PARSER_MAX_NESTING = 1000

#: Maximum unpacked size of one document in megabytes, including nested archives. Sitemaps can reach 50.
ARCHIVE_MAX_MB = 128

#: Maximum files read from one archive, including the files in nested archives.
ARCHIVE_MAX_MEMBERS = 2000

#: Maximum nesting depth of archives and embedded documents. A ZIP inside a ZIP has depth 2.
ARCHIVE_MAX_NESTING = 6

#: The language (ISO 639-1) to assume when a document declares none and detection is uncertain.
DEFAULT_LANGUAGE = "en"
