"""Parsing."""

#: The parser for each content type, by import path. `None` turns one off. Any `text/` type that is not
#: listed is read as plain text.
PARSERS: dict[str, str | None] = {
    "text/html": "crawler.parsers.html.page.HtmlParser",
    "text/plain": "crawler.parsers.formats.text.TextParser",
}

#: Most parser processes at work. They start as the load calls for them. 0 means one for each core, up to 8.
PARSER_PROCESSES = 0

#: Seconds that one document may take. A PDF of thousands of pages needs a few.
PARSER_TIMEOUT = 60.0

#: Megabytes that one parser process may use. A page's tree takes up to 20 times the size of its HTML.
PARSER_MEMORY_MB = 1024

#: Links read from one document. A sitemap holds up to 50,000, and the index of a large manual about as many.
PARSER_MAX_LINKS = 200_000

#: Levels of nested HTML elements. Building the tree takes time by the square of its depth.
PARSER_MAX_NESTING = 5000

#: The language (ISO 639-1) of a document that declares none, when its text is short or uncertain.
DEFAULT_LANGUAGE = "en"
