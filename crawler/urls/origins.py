"""Parse the origins in settings."""

from ada_url import URL

from crawler.errors import InputError
from crawler.urls.parts import origin_of


def configured_origin(setting: str, written: str) -> str:
    """Parse an origin that is a key in a table setting. The scheme defaults to HTTPS."""
    try:
        url = URL(written if "://" in written else f"https://{written}")
    except ValueError:
        url = None
    if url is None or url.username or url.password or url.pathname != "/":
        shown = written.rpartition("@")[2]
        raise InputError(
            f"{setting}: {shown!r} is not an origin. Write it as https://host or https://host:port."
        )
    return origin_of(url.href)
