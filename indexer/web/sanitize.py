"""Sanitise a stored page for display.

The sandbox and the content security policy block scripts and requests. This removes the rest: resource hints
that open connections, links that run code, and the empty boxes of embedded content. It also shows whatever
the page hides, since the script that would reveal it never runs.
"""

import re

from ada_url import join_url
from turbohtml import Document, Element, Text, parse

from crawler.config import Config
from crawler.parsers.fields import decode
from crawler.parsers.html.oversize import first_tags, flatten, too_deep
from crawler.records import Content
from indexer.web.render import STATIC, href

# With the last two, misnested markup can turn text into tags when a browser parses the result.
_REMOVED = "script, link, meta, base, iframe, frame, object, embed, source, template, mglyph, malignmark"
# Declarations that hide an element, or let a loading screen cover the page.
_HIDING = re.compile(
    r"(?<![\w-])(?:display\s*:\s*none|(?:content-)?visibility\s*:\s*(?:hidden|collapse)|position\s*:\s*fixed"
    r"|opacity\s*:\s*[0.]+(?![\d.]))",
    re.IGNORECASE,
)
# The page's own style sheets are not loaded, so it gets a plain one, which its inline styles override.
_PREAMBLE = f"<!doctype html><style>{STATIC['copy.css'].decode()}</style>"


def sanitize_html(content: Content, config: Config) -> str:
    html = first_tags(decode(content), config["PARSER_MAX_TAGS"])
    html = flatten(html) if too_deep(html, config["PARSER_MAX_NESTING"]) else html
    tree = parse(html, positions=False, allow_declarative_shadow_roots=False)
    declared = tree.select_one("base[href]")
    base = _joined(content.url, declared.attr("href") or "") if declared else content.url
    tree.remove(_REMOVED)
    for image in tree.select("img:not([src^='data:'])"):
        image.replace_with(Text(image.attr("alt") or ""))
    for anchor in tree.select("a[href], area[href]"):
        _point_to_original(anchor, base)
    _reveal(tree)
    return _PREAMBLE + tree.html


def _reveal(tree: Document) -> None:
    """Browsers ignore the unknown property that takes each hiding declaration's place."""
    for node in tree.select("[hidden]"):
        del node.attrs["hidden"]
    for node in tree.select("[style]:not(svg)"):
        node.attrs["style"] = _HIDING.sub("removed: 0", node.attr("style") or "")
    for sheet in tree.select("style"):
        sheet.text = _HIDING.sub("removed: 0", sheet.text)


def _point_to_original(anchor: Element, base: str) -> None:
    target = anchor.attr("href") or ""
    if not target.startswith("#"):
        target = href(_joined(base, target))
    anchor.attrs["href"] = target
    anchor.attrs["target"] = "_self" if target.startswith("#") else "_top"


def _joined(base: str, reference: str) -> str:
    try:
        return str(join_url(base, reference))
    except ValueError:
        return ""
