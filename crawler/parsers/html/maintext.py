"""Choose the elements that hold a page's own text.

Losing content is worse than keeping a menu, so only navigation is dropped. Text that merely looks like
chrome is set aside, where a search still finds it.
"""

from collections import Counter, defaultdict
from collections.abc import Set
from dataclasses import dataclass, field
from itertools import accumulate, islice

from turbohtml import Element, Node

from crawler.parsers.html.layout import detach, has_text, linked_size, text_size
from crawler.parsers.html.outline import Outline, container_of, has_ancestor, is_inside, outermost, parent_of
from crawler.parsers.html.regions import Purpose, classify

# Sizes are in characters, without white space.
SHORT = 400  # enough for a copyright line or an "enable JavaScript" notice
PLACEHOLDER = 30  # enough for "Loading, please wait..."
MIN_ARTICLE = 700
MIN_PARAGRAPH = 60
CLUTTERED = 2  # pieces of chrome. A page with this many probably has more that nothing marks as such.

_Regions = list[tuple[Element, Purpose]]
_MAY_BE_NAVIGATION = (Purpose.MENU, Purpose.HEADER, Purpose.SIDEBAR, Purpose.FOOTER)
_NEVER_CHROME = (Purpose.MAIN, Purpose.NAVIGATION, Purpose.ARTICLE, Purpose.HEADER)


@dataclass
class MainContent:
    roots: list[Element]  # the elements with the page's own text, in order
    aside: list[Element] = field(default_factory=list)  # none of their text is in the roots
    footers: list[Element] = field(default_factory=list)  # wherever they are; they often have a date
    is_marked: bool = False  # the page or a site rule says which part is the main one


def main_content(body: Element, outline: Outline, selector: str = "") -> MainContent:
    """Use the CSS selector if it matches, and otherwise guess. This removes nodes from the tree."""
    # The regions before a <main>, often half of them, matter only if it turns out to be short.
    start = next((index for index, node in enumerate(outline.regions) if node.tag == "main"), 0)
    by_purpose: defaultdict[Purpose, list[Element]] = defaultdict(list)
    for node, purpose in (regions := classify(outline.regions[start:])):
        by_purpose[purpose].append(node)
    footers = by_purpose[Purpose.FOOTER]
    if selector and (chosen := outermost([body] if body.matches(selector) else body.select(selector))):
        return MainContent(chosen, [], footers, is_marked=True)

    mains = [node for node in outermost(by_purpose[Purpose.MAIN]) if is_inside(node, (body,))]
    kept = set(mains)
    h1s = [heading for heading in outline.headings if heading.tag == "h1"]
    around_h1 = {it for heading in h1s for it in heading.ancestors}
    navigation = [it for it in by_purpose[Purpose.NAVIGATION] if is_inside(it, kept)] if mains else []
    for node in navigation:
        detach(node)

    content = MainContent(mains, [], footers, is_marked=True)
    is_long = has_text(mains, SHORT)
    if not is_long:  # the page has no main part, or that may not be all of its text
        around_main = {it for main in mains for it in main.ancestors}
        regions = classify(outline.regions[:start]) + regions
        regions = [it for it in regions if it[0] not in around_main]
        navigation += _drop_navigation(regions, body, kept, around_h1)
        if not has_text([body], 1):  # as on a contents page, or after an unclosed `nav`
            return MainContent(outermost(navigation) or [body], [], footers)
        size = sum(map(text_size, mains))
        if not size or (size < PLACEHOLDER and has_text([body], 3 * PLACEHOLDER)):
            content = MainContent([body], [], footers)
        else:
            content.aside.append(body)

    _set_chrome_aside(content, regions, around_h1, is_long=is_long)
    is_cluttered = sum(node.tag != "button" for node in content.aside) >= CLUTTERED
    if len(content.roots) == 1:
        _narrow(content, _largest_article(content, by_purpose[Purpose.ARTICLE]), h1s)
        if is_cluttered:
            _narrow(content, _around_paragraphs(content), h1s)
    if content.aside and content.aside[0] is body:
        for root in content.roots:
            detach(root)
    return content


def _drop_navigation(
    regions: _Regions, body: Element, mains: Set[Node], around_h1: Set[Node]
) -> list[Element]:
    dropped = []
    page = (body,)
    for node, purpose in regions:
        is_certain = purpose is Purpose.NAVIGATION
        if not is_certain and (purpose not in _MAY_BE_NAVIGATION or node in around_h1):
            continue
        if not is_inside(node, page) or (mains and is_inside(node, mains)):
            continue
        if is_certain or _is_navigation(node):
            detach(node)
            dropped.append(node)
    return dropped


def _is_navigation(node: Element) -> bool:
    size = text_size(node)
    if node.tag == "footer" and size < SHORT and not has_ancestor(node, "article, blockquote"):
        return True
    return _is_menu(node, size)


def _is_menu(node: Element, size: int) -> bool:
    """The header of a teaser is mostly a link too, but it is a heading in an article."""
    if 2 * linked_size(node) <= size:
        return False
    return not has_ancestor(node, "article") or node.select_one("h2, h3, h4") is None


def _set_chrome_aside(
    content: MainContent, regions: _Regions, around_h1: Set[Node], *, is_long: bool
) -> None:
    roots = set(content.roots)
    # Elements of one class are judged together: a page may be made of many small "widgets" or "reviews".
    groups: defaultdict[tuple[Purpose, str, str], list[Element]] = defaultdict(list)
    for node, purpose in regions:
        if purpose not in _NEVER_CHROME and node not in around_h1 and node not in roots:
            groups[purpose, *_first_class(node)].append(node)
    # Measuring the text takes a pass over it, so a lower bound is used for as long as that will do.
    left, is_exact = SHORT // 2 if is_long else 0, False
    for (purpose, *_), nodes in groups.items():
        containers: set[Node | None] = {*roots, *nodes}  # a nested one is part of the outer one
        sizes = [(node, text_size(node)) for node in nodes if container_of(node, containers) in roots]
        sizes = [(node, size) for node, size in sizes if size and _is_chrome(node, purpose, size)]
        total = sum(size for _, size in sizes)
        if left < 2 * total and not is_exact:
            left, is_exact = sum(map(text_size, content.roots)), True
        # Most of a page is its subject, whatever it is called. Only comments may outgrow an article.
        if left >= 2 * total or (purpose is Purpose.COMMENTS and left - total > MIN_ARTICLE):
            left -= total
            for node, _ in sizes:
                detach(node)
                content.aside.append(node)


def _is_chrome(node: Element, purpose: Purpose, size: int) -> bool:
    if purpose is Purpose.MENU or (purpose is Purpose.SIDEBAR and _is_in_prose(node)):
        return _is_menu(node, size)
    if purpose is Purpose.FOOTER:
        return not has_ancestor(node, "blockquote")
    # A button in a heading opens a part of the page, such as the answer to a question.
    return node.tag != "button" or not has_ancestor(node, "h1, h2, h3, h4, h5, h6, dt")


def _is_in_prose(node: Element) -> bool:
    """Return whether a sidebar is a box between paragraphs, as in a book, and not a column of the page."""
    parent = parent_of(node)
    return parent is not None and (
        parent.tag in ("section", "article", "aside")
        or "sect" in (parent.attr("class") or "")
        or any(isinstance(it, Element) and it.tag == "p" for it in islice(parent, 100))
    )


def _largest_article(content: MainContent, articles: list[Element]) -> Element | None:
    """Return the innermost article with most of the text, unless it is one post among others like it."""
    if not articles:
        return None
    articles = [node for node in articles if is_inside(node, (content.roots[0],))]
    kinds = Counter(map(_first_class, articles))
    for node in reversed(articles):
        if kinds[_first_class(node)] == 1 and text_size(node) > MIN_ARTICLE and _has_most(node, content):
            return node
    return None


def _has_most(node: Element, content: MainContent) -> bool:
    return 2 * text_size(node) > text_size(content.roots[0])


def _first_class(node: Element) -> tuple[str, str]:
    return node.tag, (node.attr("class") or "").partition(" ")[0].rstrip("0123456789")


def _around_paragraphs(content: MainContent) -> Element | None:
    """Return the innermost element that has nearly all the paragraphs, and most of the text."""
    sizes = [
        (node, size)
        for node in content.roots[0].select("p, pre")
        if (size := text_size(node)) > MIN_PARAGRAPH
    ]
    total = sum(size for _, size in sizes)
    if total < MIN_ARTICLE:
        return None
    candidates = [it for it in max(sizes, key=lambda it: it[1])[0].ancestors if isinstance(it, Element)]
    # The text that each has and the previous one lacks.
    added: dict[Node | None, int] = dict.fromkeys(candidates, 0)
    for node, size in sizes:
        added[container_of(node, added)] += size
    for parent, held in zip(candidates, accumulate(added.values()), strict=True):
        if held > 0.95 * total and _has_most(parent, content):
            return parent
    return None


def _narrow(content: MainContent, node: Element | None, h1s: list[Element]) -> None:
    """Keep only this element and the page's heading."""
    root = content.roots[0]
    if node is None or not is_inside(node.parent, (root,)):
        return
    heading = next((it for it in h1s if is_inside(it, (root,))), None)
    if heading is not None and not is_inside(heading, (node,)):
        if is_inside(node, (heading,)):
            return
        detach(heading)
        node.insert(0, heading)
    detach(node)
    content.aside.append(root)
    content.roots = [node]
