"""The standard form of a URL: what a browser would request, with percent-encoding normalised."""

import re
from itertools import groupby
from string import ascii_letters, digits
from urllib.parse import quote

from ada_url import URL


class BadUrl(ValueError):
    """The message is a phrase to put after the URL, such as "is not a valid URL"."""


# An escape that normalising leaves alone: in capitals, and not of a letter, a digit or one of `-._~`.
_ESCAPE = "%(?!2[DE]|3[0-9]|[46][1-9A-F]|[57][0-9A]|5F|7E)[0-9A-F]{2}"
_OCTET = r"(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
# Most URLs are already in standard form, and this check is much faster than parsing them.
is_standard = re.compile(
    rf"""https?://
    (?:(?:(?!xn--)[a-z0-9_-]++\.)*+(?!xn--)[a-z][a-z0-9_-]*+|{_OCTET}(?:\.{_OCTET}){{3}})
    (?::(?!443/)(?:[1-9][0-9]{{2,3}}|[1-5][0-9]{{4}}))?
    (?:/(?!\.)[A-Za-z0-9._~!$&'()*+,;=:@-]*+)++
    (?:\?(?:[A-Za-z0-9._~!$&()*+,;=:@/?-]++|{_ESCAPE})++)?""",
    re.VERBOSE,
).fullmatch

_ESCAPE_OR_UNSAFE = re.compile(r"%[0-9A-Fa-f]{2}|[^A-Za-z0-9._~!$&'()*+,;=:@/?-]")
_UNRESERVED = frozenset(ascii_letters + digits + "-._~")
_CONTROLS_AND_SPACE = "".join(map(chr, range(0x21)))
_TABS_AND_NEWLINES = str.maketrans("", "", "\t\n\r")
_SAFE_IN_QUERY = "!$%&()*+,/:;=?@"
_HOST = re.compile(r"(?:(?:[a-z0-9_-]+\.)*[a-z0-9_-]+|\[[0-9a-f:]+\])(?::[0-9]+)?")


def standard_form(url: str, schemes: tuple[str, ...]) -> str:
    """Return the URL with no fragment, user or password. `schemes` end in a colon. Raises `BadUrl`."""
    if is_standard(url):
        return url
    try:
        parsed = URL(url)
    except ValueError:
        raise BadUrl("is not a valid URL") from None
    scheme, _, rest = parsed.href.partition("#")[0].partition(":")
    if f"{scheme}:" not in schemes or not rest.startswith("//"):
        raise BadUrl(f"does not start with {' or '.join(f'{known}//' for known in schemes)}")
    authority, _, target = rest[2:].partition("/")
    host = authority.rpartition("@")[2].replace(".:", ":").removesuffix(".").lower()
    path, _, query = _ESCAPE_OR_UNSAFE.sub(_normalize_escape, f"/{target}").partition("?")
    if scheme == "file":
        if host:
            raise BadUrl("names a host: mount the share, and give its path as file:///path")
        # Empty path segments mean nothing to a file system, though they may to a web server.
        path = re.sub("//+", "/", path)
    elif not _HOST.fullmatch(host):
        raise BadUrl("has no valid host name")
    return f"{scheme}://{host}{path}?{query}" if query else f"{scheme}://{host}{path}"


def encode_query(href: str, encoding: str) -> str:
    """Escape a link's query in its page's encoding, as the WHATWG URL standard does. Paths stay UTF-8."""
    start, mark, query = href.strip(_CONTROLS_AND_SPACE).partition("#")[0].partition("?")
    if encoding == "x-user-defined":  # Python lacks this codec, and HTML treats it as cp1252.
        encoding = "cp1252"
    escaped = ""
    query = query.translate(_TABS_AND_NEWLINES)
    for is_encodable, characters in groupby(
        query, lambda character: bool(character.encode(encoding, "ignore"))
    ):
        if is_encodable:
            escaped += quote("".join(characters), _SAFE_IN_QUERY, encoding)
        else:
            escaped += "".join(quote(f"&#{ord(character)};") for character in characters)
    return start + mark + escaped


def _normalize_escape(match: re.Match[str]) -> str:
    text = match[0]
    if len(text) == 1:
        return quote(text)
    character = chr(int(text[1:], 16))
    return character if character in _UNRESERVED else text.upper()
