import pytest

from crawler.config.load import defaults
from crawler.parsers.dispatch import Parsers
from crawler.records import Content


@pytest.fixture(scope="session")
def parse():
    """Call as `parse(body, "text/html", name="a.html", PARSER_MAX_LINKS=3)`. Capitals are settings."""
    usual = Parsers.from_settings(defaults())

    def run(body, content_type="text/html", *, name="page", url=None, robots="", headers=b"", **settings):
        parsers = Parsers.from_settings(defaults() | settings) if settings else usual
        body = body.encode() if isinstance(body, str) else body
        url = url or f"http://a.test/dir/{name}"
        return parsers.parse(Content(url, body, content_type, robots, headers=headers))

    return run
