import pytest

from crawler.errors import InputError
from crawler.urls.filter import UrlFilter
from tests.support.programs import SAMPLES, needs_samples


@needs_samples
@pytest.mark.parametrize("name", ["Benchmarks", "IntranetCrawling", "WholeWebCrawling", "nutch1838"])
def test_agrees_with_nutch(name):
    rules = UrlFilter.parse((SAMPLES / "urlfilter" / f"{name}.rules").read_text(), name)
    lines = (SAMPLES / "urlfilter" / f"{name}.urls").read_text().split()
    assert lines
    assert [line for line in lines if rules.accepts(line[1:]) != (line[0] == "+")] == []


@pytest.mark.parametrize(
    ("rules", "path", "accepted"),
    [
        ("-a$\n+.", "a", False),
        ("+.\n-a$", "a", True),
        ("+b$", "a", False),
        (r"+(/\w+)\1", "x/x", True),
        (r"+\Qa.b\E", "axb", False),
        (r"+\Qa.b\E", "a.b", True),
        ("+/[a-z&&[^b]]$", "b", False),
        ("+/[a-z&&[^b]]$", "c", True),
        ("  + /a$  # the one page", "a", True),
        ("-/Private Docs/\n+.", "Private%20Docs/a", False),
        ("-^HTTP://A\\.Test/HR/\n+.", "HR/a", False),
        ("-^http://A\\.Test/HR/\n+.", "hr/a", True),
        ("-/Büro/\n+.", "B%C3%BCro/a", False),
        ("> b.test\n-.\n<\n+.", "a", True),
        ("> test\n-.\n<\n+.", "a", False),
    ],
)
def test_verdicts(rules, path, accepted):
    assert UrlFilter.parse(rules, "rules.txt").accepts(f"http://a.test/{path}") is accepted


def test_a_wildcard_from_the_shell_gets_a_hint():
    with pytest.raises(InputError, match=r"write \.\* and not"):
        UrlFilter.parse("-*.pdf", "rules.txt")


@pytest.mark.parametrize("line", ["^http://", "+(", "-*.pdf", "> two words"])
def test_a_bad_line_is_named(line):
    with pytest.raises(InputError, match=r"rules\.txt, line 3"):
        UrlFilter.parse(f"# rules\n\n{line}\n+.", "rules.txt")


def test_a_slow_rule_rejects_what_it_cannot_decide_and_warns_once(caplog):
    rules = UrlFilter.parse("+/(a|aa)+$\n+.", "rules.txt")
    deciding = [rules.deciding_rule(f"http://a.test/{'a' * 80}!{number}") for number in range(200)]
    assert {(rule.line, rule.accepts, rule.timed_out) for rule in deciding} == {(1, False, True)}
    assert len(caplog.records) == 1
    assert rules.accepts("http://a.test/b")


KEPT = (
    "a.pdf a.docx a.zip a.mp3 a.swf a.md a.js a.rss s.xml.gz s.txt.gz sitemap-1.gz show?f=a.png run.exe?id=1"
)
SKIPPED = "a.PNG a.css?v=3 a.woff2 a.mp4 setup.exe a.tar.gz a.deb"


def test_built_in_rules():
    rules = UrlFilter.built_in()
    taken = [name for name in f"{KEPT} {SKIPPED}".split() if rules.accepts(f"http://a.test/{name}")]
    assert taken == KEPT.split()
