"""The parser of HTML pages."""

import re
from typing import Self

from turbohtml import Element, Node
from w3lib.encoding import html_to_unicode

from crawler.config import Config
from crawler.config.site_rules import NO_RULE, SiteRule, SiteRules
from crawler.parsers.fields import MAX_HEADINGS, MAX_TITLE, decode
from crawler.parsers.formats.javascript import url_literals
from crawler.parsers.html import visible
from crawler.parsers.html.anchors import (
    Anchors,
    embedded_links,
    inline_scripts,
    remove_controls,
    script_destinations,
    script_redirect,
)
from crawler.parsers.html.dates import page_date, shown_date
from crawler.parsers.html.exclusions import remove_excluded
from crawler.parsers.html.head import add_translation, base_href, base_url, read_head
from crawler.parsers.html.layout import SOFT_HYPHEN, lay_out, mark_breaks
from crawler.parsers.html.listings import is_mostly_teasers, read_listing
from crawler.parsers.html.maintext import MainContent, main_content
from crawler.parsers.html.outline import Outline, has_ancestor, is_inside
from crawler.parsers.html.oversize import FEW_TAGS, first_tags, flatten, too_deep
from crawler.parsers.html.reading import Reading, RecentReadings
from crawler.parsers.html.sections import Heading, read_headings, search_names
from crawler.parsers.html.titles import Place, choose_title, place_of
from crawler.parsers.html.tree import body_of, build_tree
from crawler.parsers.links import Links
from crawler.records import Content, Parse

MIN_STATIC_TEXT = 50  # characters: about the length of a "Loading..." placeholder
MAX_REDIRECT_TEXT = 200  # characters: enough for "If you are not redirected, click here"
_CACHE_SIZE = 32 << 20  # bytes
# XHTML allows `<script/>`. An HTML parser reads it as an open tag that contains the rest of the page.
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe|a)(\s[^<>]*)?/>")


class HtmlParser:
    def __init__(self, *, agent: str, max_tags: int, max_nesting: int, rules: SiteRules) -> None:
        self._agent = agent.lower()
        self._max_tags = max_tags
        self._max_nesting = max_nesting
        self._rules = rules
        self._recent = RecentReadings(_CACHE_SIZE)

    @classmethod
    def from_settings(cls, config: Config) -> Self:
        return cls(
            agent=config["AGENT_NAME"],
            max_tags=config["PARSER_MAX_TAGS"],
            max_nesting=config["PARSER_MAX_NESTING"],
            rules=SiteRules.from_settings(config),
        )

    def parse(self, content: Content, links: Links) -> Parse:
        rule, place = self._rules.rule_for(content.url), place_of(content.url)
        context = rule, place, content.content_type, _is_xhtml(content)
        if (reading := self._recent.get(content.body, context)) is None:
            reading = self._read(content, rule, place)
            self._recent.add(content.body, context, reading)
        return _resolve(reading, links)

    def _read(self, content: Content, rule: SiteRule, place: Place) -> Reading:
        """The result is reused at other URLs, so it may depend only on the body and `context` above."""
        reading = Reading()
        parse = reading.parse
        reading.encoding, html = html_to_unicode(content.content_type, content.body)
        outline, body = self._outline(html, content, rule, parse)
        parse.language = outline.root.attr("lang") or outline.root.attr("xml:lang") or ""
        read_head(outline, reading, agent=self._agent)

        # Links come from the whole page, so they are read before anything is removed from it.
        anchors = Anchors(outline.anchors, ignore_nofollow=rule.ignore_nofollow)
        scripts, json_ld = inline_scripts(outline)
        reading.links += anchors.links
        reading.links += embedded_links(outline, ignore_nofollow=rule.ignore_nofollow)
        reading.links += [(url, "") for code in scripts for url in url_literals(code)]
        reading.has_nofollow = anchors.has_nofollow
        reading.translations += anchors.translations
        parse.date = page_date(parse.metadata, json_ld)
        if body is None:  # a frameset
            return reading

        title = _selected_text(outline.root, rule.title) if rule.title else ""
        not_for_snippets = _clean(outline, rule)
        pictures = visible.describe_images(outline)
        main = main_content(body, outline, rule.content)
        aside = [*main.aside, *not_for_snippets]
        alts = _descriptions(pictures, [*main.roots, *aside])
        headings = _read_text(main, body, outline, parse)
        parse.aside = lay_out(aside)[0]
        if not parse.text:
            parse.text = alts
        elif alts:
            parse.aside = f"{parse.aside}\n{alts}".lstrip()
        choose_title(parse, outline, headings, place, is_marked=main.is_marked)
        parse.title = title or parse.title or next(iter(parse.headings), "")
        read_listing(reading, headings, anchors.links, json_ld)
        if not parse.date and not parse.is_listing:
            reading.shown_date = shown_date(outline, main, parse)
        if len(parse.text) < MAX_REDIRECT_TEXT:
            if href := script_redirect(scripts):
                reading.redirects.append(href)
            reading.links += [(href, "") for href in script_destinations(scripts)]
            reading.is_shell = len(parse.text) < MIN_STATIC_TEXT and _is_shell(outline)
        return reading

    def main_content(self, content: Content) -> tuple[list[Element], str]:
        """Return the elements that hold the page's main text, and the base URL of their links.

        Their text may have the separators of `layout`.
        """
        rule = self._rules.rule_for(content.url)
        outline, body = self._outline(decode(content), content, rule, Parse())
        if body is None:
            return [], content.url
        remove_controls(outline.anchors)
        _clean(outline, rule)
        return main_content(body, outline, rule.content).roots, base_url(content.url, base_href(outline))

    def _outline(
        self, html: str, content: Content, rule: SiteRule, parse: Parse
    ) -> tuple[Outline, Element | None]:
        """Return the page's outline and its body."""
        if _is_xhtml(content):
            html = _SELF_CLOSED.sub(r"<\1\2></\1>", html)
        root = build_tree(self._within_limits(html, parse))
        outline = Outline(root)
        mark_breaks(root, rule.title)
        return outline, body_of(root)

    def _within_limits(self, html: str, parse: Parse) -> str:
        few = min(FEW_TAGS, self._max_tags)
        if len(html) <= few * len("<b>") or (count := html.count("<")) <= few:
            return html
        if count > self._max_tags:
            html = first_tags(html, self._max_tags)
            parse.problem = (
                f"past a limit: only the first {self._max_tags:,} tags were read (PARSER_MAX_TAGS)"
            )
        if too_deep(html, self._max_nesting):
            html = flatten(html)
            parse.problem = (
                f"past a limit: nested more than {self._max_nesting:,} deep, so it was read without"
                " its structure (PARSER_MAX_NESTING)"
            )
        return html


def _is_xhtml(content: Content) -> bool:
    return "xml" in content.content_type or content.url.endswith(".xhtml")


def _resolve(reading: Reading, links: Links) -> Parse:
    """Add the page's links to `links`, and fill in the fields that depend on where they lead."""
    parse = reading.parse
    links.base = base_url(links.base, reading.base)
    links.encoding = reading.encoding
    links.follow &= reading.follow
    links.has_nofollow = reading.has_nofollow
    links.extend(reading.links)
    parse.canonical = next(filter(None, map(links.resolve, reading.canonicals)), "")
    parse.refresh = next(filter(None, map(links.resolve, reading.redirects)), "")
    for language, href in reading.translations:
        add_translation(parse, links, language, href)
    if reading.teasers and is_mostly_teasers(reading, links):
        parse.is_listing = True
    else:
        parse.date = parse.date or reading.shown_date
    parse.needs_rendering = reading.is_shell and not parse.refresh
    return parse


def fragment_text(html: str, links: Links) -> str:
    """Return the text of an HTML fragment embedded in another format, and add its links to `links`."""
    html = html.encode(errors="replace").decode()  # a lone surrogate could not be stored
    if (body := body_of(build_tree(f"<body>{html}"))) is None:
        return ""
    outline = Outline(body)
    mark_breaks(body)
    links.extend(Anchors(outline.anchors).links)
    _clean(outline, NO_RULE)
    return lay_out([body])[0]


def _selected_text(root: Element, selector: str) -> str:
    texts = (node.text.strip() or node.attr("content") for node in root.select(selector))
    return next(filter(None, texts), "")


def _clean(outline: Outline, rule: SiteRule) -> list[Node]:
    """Leave only visible text that may be searched. Return the parts that are barred from snippets."""
    visible.remove_hidden(outline)
    not_for_snippets = remove_excluded(outline, rule.drop)
    visible.separate_words(outline)
    return not_for_snippets


def _read_text(main: MainContent, body: Element, outline: Outline, parse: Parse) -> list[Heading]:
    """Fill in the text, the headings and the sections. Return the sections' headings."""
    headings = read_headings(outline.headings[:MAX_HEADINGS])
    nodes = [heading.node for heading in headings]
    parse.text, starts = lay_out(main.roots, nodes)
    # An `h1` often stands in the page's header, outside the main text.
    parse.headings = [
        name
        for index, heading in enumerate(headings)
        if index in starts or (heading.level == 1 and _is_in_header(heading.node, body))
        for name in search_names(heading)
    ]
    headings = [headings[index] for index in starts]
    parse.section_starts = list(starts.values())
    parse.section_levels = [heading.level for heading in headings]
    parse.section_titles = [heading.title[:MAX_TITLE] for heading in headings]
    parse.section_anchors = [heading.anchor for heading in headings]
    return headings


def _is_in_header(node: Element, body: Element) -> bool:
    return is_inside(node, (body,)) and not has_ancestor(node, "nav")


def _descriptions(pictures: list[tuple[Element, str]], roots: list[Node]) -> str:
    """Return the descriptions of the pictures that are in these parts, one to a line."""
    kept = set(roots)
    alts = (" ".join(alt.replace(SOFT_HYPHEN, "").split()) for node, alt in pictures if is_inside(node, kept))
    return "\n".join(dict.fromkeys(filter(None, alts)))


def _is_shell(outline: Outline) -> bool:
    """Return whether a short page seems to need JavaScript: it is not a frame or a list of links."""
    return bool(outline.rare["script"]) and not (outline.rare["iframe"] or len(outline.anchors) > 3)
