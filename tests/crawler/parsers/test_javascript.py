import random

import pytest

from crawler.parsers.formats import javascript
from crawler.parsers.formats.javascript import url_literals

PIECES = [*"\"\"''`/.?#+ {a\\", "http://a.test", "https:\\/\\/b", ".html", ".php", ".pdf", "dir/page", "x=1"]


def test_searching_for_schemes_and_extensions_finds_what_trying_every_quote_does(monkeypatch):
    rng = random.Random(1)
    scripts = ["".join(rng.choices(PIECES, k=40)) for _ in range(5000)]
    found = [list(url_literals(code)) for code in scripts]
    assert sum(map(len, found)) > 500
    monkeypatch.setattr(javascript, "_possible_starts", lambda code: range(len(code)))
    assert found == [list(url_literals(code)) for code in scripts]


def test_a_url_in_json_within_a_string_loses_its_escapes():
    code = r'push("{\"a\":\"https://a.test/b.html\",\"c\":\"https:\/\/a.test\/d?e=1\u0026f=2\"}")'
    assert list(url_literals(code)) == ["https://a.test/b.html", "https://a.test/d?e=1&f=2"]


@pytest.mark.parametrize("piece", [".html?", ".html'", "a.", "'http:", '.php" '])
def test_a_repetitive_script_does_not_hide_a_later_url(piece):
    """A search that was quadratic in the repeats would never get there."""
    assert "http://a.test/b" in url_literals(f"'{piece * 200_000}\n'http://a.test/b'")
