"""Find when a page says that it was last changed, or else when it was published."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from turbohtml import Element

from crawler.parsers.fields import timestamp
from crawler.parsers.html.maintext import MainContent
from crawler.parsers.html.outline import Outline, is_inside
from crawler.records import Parse

CHANGED_TAGS = (
    *("article:modified_time", "og:updated_time", "dcterms.modified", "dc.date.modified", "last-modified"),
    "datemodified",
)
PUBLISHED_TAGS = (
    *("date", "dc.date", "dcterms.date", "article:published_time", "datepublished", "dcterms.issued"),
    *("dc.date.issued", "citation_publication_date", "citation_date"),
)
DATE_TAGS = frozenset(CHANGED_TAGS + PUBLISHED_TAGS)
EDGE = 400  # characters at each end of the text, where a byline or "Last edited" stands

_JSON_LD_DATES = [re.compile(rf'"{name}"\s*:\s*"([^"]+)"') for name in ("dateModified", "datePublished")]
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}"
_DATE = re.compile(
    rf"\b(?:(?P<year>\d{{4}})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)(?!\d)"
    rf"|(?P<day2>\d\d?)(?:st|nd|rd|th|\.)?[ .-](?P<month2>{_MONTH}|(?<=\.)\d\d?)[.,]? ?-?(?P<year2>\d{{4}})\b"
    rf"|(?P<month3>{_MONTH})\.? (?P<day3>\d\d?)(?:st|nd|rd|th)?,? (?P<year3>\d{{4}})\b)",
    re.IGNORECASE | re.ASCII,
)
_YEAR = re.compile(r"20[0-9][0-9](?:(?=[-/.年][0-9])|(?<=[0-9a-z.,][ .-]....))")
_LABEL = re.compile(
    r"(?:updated?|modified|edited|revised|reviewed|changed|published|posted|geändert|bearbeitet|aktualisiert"
    r"|modification|mise à jour|modificación|更新日?)\W{0,3}(?:(?:on|at|am|le|el)\W{1,3})?(?:\w+day,? )?\Z"
)
_BYLINE = 40  # characters that may share a line with a date that has no label


def page_date(metadata: dict[str, str], json_ld: str) -> int:
    """Return the date that the page gives to programs, or 0."""
    if not json_ld and DATE_TAGS.isdisjoint(metadata):
        return 0
    for names, pattern in zip((CHANGED_TAGS, PUBLISHED_TAGS), _JSON_LD_DATES, strict=True):
        values = [metadata[name] for name in names if name in metadata] + pattern.findall(json_ld)[:1]
        if date := _first(values):
            return date
    return 0


def shown_date(outline: Outline, main: MainContent, parse: Parse) -> int:
    """Return the date that the page shows to readers, or 0."""
    if (times := outline.rare["time"]) and (date := _first(_times(times, main.roots))):
        return date
    text = parse.text
    return (
        _own_date(text[:EDGE], may_have_byline=True)
        or _own_date(text[max(EDGE, len(text) - EDGE) :])
        or _own_date(parse.aside[:EDGE])
        or next(filter(None, map(_footer_date, main.footers[-3:])), 0)
    )


def _footer_date(footer: Element) -> int:
    return _date_in(" ".join(footer.strings)[-4 * EDGE :])


@lru_cache(maxsize=64)  # a site's pages share their footer
def _date_in(raw: str) -> int:
    return _own_date(" ".join(raw.split()))


def _own_date(text: str, *, may_have_byline: bool = False) -> int:
    """Return the first date that is labelled as the page's or stands in its byline, or 0."""
    for match in _dates_in(text):
        before = text[: match.start()]
        line = before.rpartition("\n")[2] + text[match.end() :].partition("\n")[0]
        # A date in a sentence or a table is usually that of an event.
        is_byline = may_have_byline and "\t" not in line and _is_byline(line)
        if (is_byline or _LABEL.search(before[-40:].lower())) and (date := _read(match)):
            return date
    return 0


def _is_byline(rest: str) -> bool:
    return not any(map(str.isalpha, rest)) or (len(rest) < _BYLINE and "by " in rest.lower())


def _dates_in(text: str) -> Iterator[re.Match[str]]:
    """The full pattern is slow, so it is tried only around years."""
    for year in _YEAR.finditer(text):
        if match := _DATE.search(text, max(0, year.start() - 20), year.end() + 7):
            yield match


def _times(nodes: list[Element], roots: list[Element]) -> Iterator[str]:
    """Yield the values of `<time>` elements: those labelled as the page's first."""
    kept = set(roots)
    ranked = []
    for node in nodes[:50]:
        labels = f"{node.attr('class')} {node.attr('itemprop')}".lower()
        if is_inside(node, kept) or "datemodified" in labels or "entry-date" in labels or len(nodes) == 1:
            is_change = "modified" in labels or "updated" in labels
            ranked.append((not is_change, node.attr("datetime") or node.text))
    # Only the first two can be the page's own pair of dates. Later ones are those of comments or teasers.
    return (value for _, value in sorted(ranked[:2], key=lambda it: it[0]))


def _first(values: Iterable[str]) -> int:
    for value in values:
        if date := timestamp(value) or next(map(_read, _dates_in(value[:100])), 0):
            return date
    return 0


def _read(match: re.Match[str]) -> int:
    year, month, day = (
        match[name] or match[f"{name}2"] or match[f"{name}3"] for name in ("year", "month", "day")
    )
    number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
    return timestamp(f"{year}-{number:02}-{int(day):02}")
