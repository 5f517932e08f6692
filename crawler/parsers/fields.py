"""Helpers that turn headers and document metadata into the fields of a `Parse`."""

import re
from datetime import UTC, datetime
from urllib.parse import unquote

from w3lib.encoding import html_to_unicode

from crawler.records import Content, Parse

MAX_TITLE = 500
MAX_HEADINGS = 5000
MAX_PROPERTIES = 40
MAX_PROPERTY_NAME = 64
MAX_PROPERTY_VALUE = 2000

_DOWNLOAD_NAME = re.compile(r"""filename\*?=(?:"([^"]+)"|(?:utf-8'[^']*')?([^";]+))""", re.IGNORECASE)
# RFC 8288: <target>; name=value; name="value", <target>...
_LINK = re.compile(r"""<([^<>]*+)>((?:[^",<]|"(?:[^"\\]|\\.)*+")*+)""")
_LINK_PARAMETER = re.compile(r""";\s*+([\w*-]++)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"|([^;]*+))""")
_YEAR_OR_MONTH = re.compile(r"(\d{4})(?:-(\d\d))?")


def decode(content: Content) -> str:
    return html_to_unicode(content.content_type, content.body)[1]


def declared_type(content: Content) -> str:
    return content.content_type.partition(";")[0].strip().lower()


def header(content: Content, name: bytes) -> str:
    """Return the value of a response header, given its lower-case name. Repeats are joined with commas."""
    if name not in content.headers.lower():
        return ""
    lines = (line.partition(b":") for line in content.headers.split(b"\r\n"))
    return b", ".join(value.strip() for key, _, value in lines if key.lower() == name).decode(
        errors="replace"
    )


def download_name(content: Content) -> str:
    """Return the file name in the Content-Disposition header, or ""."""
    name = _DOWNLOAD_NAME.search(header(content, b"content-disposition"))
    return one_line(unquote(name[1] or name[2])) if name else ""


def file_name(content: Content) -> str:
    return download_name(content) or unquote(content.url.partition("?")[0].rpartition("/")[2])


def canonical_header(content: Content) -> str:
    """Return the canonical URL in the Link header, or "". This is the only way a PDF can declare one."""
    for target, text in _LINK.findall(header(content, b"link")):
        # If a parameter is repeated, the first value is used.
        found = reversed(_LINK_PARAMETER.findall(text.lower()))
        parameters = {name: quoted or bare for name, quoted, bare in found}
        # A link with an anchor is about some other resource.
        if "canonical" in parameters.get("rel", "").split() and not parameters.get("anchor"):
            return str(target)
    return ""


def one_line(text: str, limit: int = MAX_TITLE) -> str:
    return " ".join(text.strip()[: 8 * limit].split())[:limit]


def tidy_lines(text: str) -> str:
    """Drop indents and blank lines."""
    return "\n".join(filter(None, map(str.strip, filter(None, text.split("\n")))))


def timestamp(text: str) -> int:
    """Return the microseconds since the epoch of an ISO 8601 or HTTP date, or 0 if it is neither."""
    text = text.strip()
    if partial := _YEAR_OR_MONTH.fullmatch(text):
        text = f"{partial[1]}-{partial[2] or '01'}-01"
    try:
        moment = _http_date(text) if " GMT" in text or "," in text[:4] else datetime.fromisoformat(text)
        return max(0, int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()) * 1_000_000)
    except (ValueError, OverflowError):
        return 0


def _http_date(text: str) -> datetime:
    from email.utils import parsedate_to_datetime  # slow to import, and seldom needed

    return parsedate_to_datetime(text)


def obey_robots(directives: str, parse: Parse) -> bool:
    """Apply a robots meta tag or an X-Robots-Tag header. Return whether links may be followed."""
    # Whole directives are compared, since `max-image-preview: none` does not mean `none`.
    words = set(re.sub(r":\s*", ":", directives.lower()).replace(",", " ").replace(";", " ").split())
    parse.noindex |= bool(words & {"noindex", "none"})
    parse.noarchive |= bool(words & {"noarchive", "nocache"})
    return not words & {"nofollow", "none"}


def failed_parse(content: Content, problem: str) -> Parse:
    """Return the result of a failed parse. The document stays searchable by name, unless it is noindex."""
    parse = Parse(problem=problem, content_type=declared_type(content), title=download_name(content))
    obey_robots(content.robots_header, parse)
    return parse


def truncate_fields(parse: Parse) -> None:
    """Truncate the title, headings and metadata to their limits. The text is not truncated."""
    parse.title = one_line(parse.title)
    parse.headings = list(filter(None, map(one_line, parse.headings[:MAX_HEADINGS])))
    properties = [(name, value) for name, value in parse.metadata.items() if value and not value.isspace()]
    parse.metadata = {
        name[:MAX_PROPERTY_NAME]: one_line(value, MAX_PROPERTY_VALUE)
        for name, value in properties[:MAX_PROPERTIES]
    }
