"""The front page and the results page."""

import re
from dataclasses import dataclass, replace
from itertools import zip_longest

from starlette.responses import Response

from indexer.backends.base import FACET_VALUES, Facet
from indexer.document import Document
from indexer.search import Results
from indexer.web.context import RequestContext
from indexer.web.form import FILTERS, SearchForm
from indexer.web.languages import language_name
from indexer.web.log import count_search
from indexer.web.render import readable

_SHOWN_PAGES = 7
_FACET_NAMES: dict[Facet, str] = {
    "type": "Category",
    "host": "Site",
    "filetype": "File type",
    "lang": "Language",
}


@dataclass(frozen=True, slots=True)
class FacetChoice:
    """A facet value. If it is already chosen, its link removes the filter."""

    label: str
    count: int
    link: str
    chosen: bool


@dataclass(frozen=True, slots=True)
class Chip:
    """An active filter or order, with the link that removes it."""

    name: str
    label: str
    link: str


def search_page(context: RequestContext) -> Response:
    form = SearchForm.read(context)
    if not form.text and not form.filters:
        return context.render("front.html", pages=context.searcher.count(labels=context.labels))
    results = form.search(context, facets=tuple(FILTERS), group=True)
    count_search(context, form, results)
    return context.render(
        "results.html",
        form=form,
        results=results,
        facet_names=_FACET_NAMES,
        choices={facet: _choices(context, form, results, facet) for facet in FILTERS},
        most_values=None if form.all_facet_values else FACET_VALUES,
        chips=_chips(form),
        pages=_pages(form, results),
        including=_without_minus(form.text, results.excluded),
        difference=_difference,
    )


def _choices(context: RequestContext, form: SearchForm, results: Results, facet: Facet) -> list[FacetChoice]:
    counts = results.facets.get(facet, {})
    if chosen := form.filters.get(facet):
        # Count without this facet's filter, to show what each other value would find.
        others = {name: value for name, value in form.filters.items() if name != facet}
        wider = replace(form, text=results.corrected or form.text, filters=others, limit=0, offset=0)
        counts = replace(wider, correct=False).search(context, facets=[facet]).facets.get(facet, {})
        counts = counts | {chosen: results.total}
    return [
        FacetChoice(
            _label(facet, value),
            count,
            form.link(**{FILTERS[facet]: None if value == chosen else value}),
            value == chosen,
        )
        for value, count in counts.items()
    ]


def _label(facet: Facet, value: str) -> str:
    match facet:
        case "lang":
            return language_name(value)
        case "filetype":
            return value.upper()
        case "type":
            return value.capitalize()
    return value


def _chips(form: SearchForm) -> list[Chip]:
    chips = [
        Chip(_FACET_NAMES[facet], _label(facet, value), form.link(**{FILTERS[facet]: None}))
        for facet, value in form.filters.items()
    ]
    if form.scope:
        chips.append(Chip("Within", readable(form.scope), form.link(scope=None)))
    if form.match == "all":
        chips.append(Chip("Words", "All required", form.link(match=None)))
    if form.sort != "score":
        chips.append(Chip("Order", f"{form.sort.capitalize()} first", form.link(sort=None)))
    return chips


def _pages(form: SearchForm, results: Results) -> dict[int, str]:
    """Return the links to the pages around this one, by their numbers."""
    if not form.limit or results.reachable <= form.limit:
        return {}
    count = -(-results.reachable // form.limit)
    first = max(0, min(form.offset // form.limit - _SHOWN_PAGES // 2, count - _SHOWN_PAGES))
    return {
        page + 1: form.link(offset=page * form.limit or None) for page in range(first, count)[:_SHOWN_PAGES]
    }


def _without_minus(text: str, excluded: list[str]) -> str:
    """Return the query that looks for the excluded words, as someone who typed `ls -la` meant."""
    for word in excluded:
        text = re.sub(rf"(?<![^\s(])-(?=\W?{re.escape(word)})", "", text)
    return text


def _difference(page: Document, other: Document) -> str:
    """Name another member of a page's group by its language, or else by where its URL differs."""
    if other.lang and other.lang != page.lang:
        return language_name(other.lang)
    ours, theirs = (re.split("[/?&]", readable(it.url)) for it in (page, other))
    differing = (their for our, their in zip_longest(ours, theirs) if their and their != our)
    return next(differing, readable(other.url))
