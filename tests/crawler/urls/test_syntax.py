import random

from crawler.urls import syntax


def test_a_url_that_looks_standard_is_unchanged_by_the_full_normalisation(monkeypatch):
    rng = random.Random(1)
    escapes = [form % byte for byte in range(256) for form in ("%%%02X", "%%%02x")]
    urls = [f"http://a.test/{place}{escape}" for escape in escapes for place in ("", "p?", "p?q=")]
    urls += ["http://a.test/" + "".join(rng.choices([*"a/.?=&%2'", "%2F", "%20"], k=6)) for _ in range(5000)]
    standard = list(filter(syntax.is_standard, urls))
    assert "http://a.test/p?q=%2F" in standard
    monkeypatch.setattr(syntax, "is_standard", lambda url: False)
    assert [syntax.standard_form(url, ("http:",)) for url in standard] == standard
