"""Origins, which robots.txt, cookies and credentials belong to."""

import re

from ada_url import URL

from crawler.errors import InputError

_ORIGIN = re.compile(r"[^/]*//[^/?#]*|")


def origin_of(url: str) -> str:
    """Return scheme://host[:port] as the URL spells it, several times faster than a URL parser."""
    return url[: _ORIGIN.match(url).end()]  # type: ignore[union-attr]


def configured_origin(setting: str, written: str) -> str:
    """Return the origin that a key of a setting names. A bare host name means HTTPS."""
    try:
        url = URL(written if "://" in written else f"https://{written}")
    except ValueError:
        url = None
    if url is None or url.username or url.password or url.pathname != "/":
        shown = written.rpartition("@")[2]
        raise InputError(f"{setting}: {shown!r} is not an origin. Write it as https://host or https://host:port.")
    return origin_of(url.href)
