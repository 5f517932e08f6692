"""Read the links in a page's body, and remove the ones that are only controls from its text."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from turbohtml import Element

from crawler.parsers.formats.javascript import url_literals
from crawler.parsers.html.layout import detach
from crawler.parsers.html.outline import HEADINGS, INLINE_BOXES, Outline, parent_of
from crawler.parsers.html.visible import separate_boxes

_SCRIPT_TYPES = ("", "module", "text/javascript", "application/javascript")
_PERMALINK_MARKS = frozenset("¶§#◆🔗⚓\uf0c1")  # the last is Font Awesome's link icon
_SKIP_LINK = re.compile("skip|jump")
_LOCATION = re.compile(
    r"""\blocation(?:(?:\.href)?\s*=|\.(?:replace|assign)\s*\()\s*(["'`])([^"'`\s]+)\1\s*(\+?)"""
)
_ONLY_LOCATION = re.compile(
    rf"\s*(?:<!--\s*)?(?:(?:window|document|top|self)\.)*{_LOCATION.pattern}[\s);]*(?://\s*-->\s*)?"
)


class Anchors:
    """The `a` elements of a page."""

    def __init__(self, nodes: list[Element], *, ignore_nofollow: bool = False) -> None:
        self.links: list[tuple[str, str]] = []  # as (href, text)
        self.translations: list[tuple[str, str]] = []  # as (hreflang, href)
        self.has_nofollow = False
        add = self.links.append
        for node in nodes:
            if not (href := node.attr("href")):
                continue
            text = node.text.strip()
            if href[0] in "#j" and _is_local(href):
                self._read_local(node, href, text)
                continue
            if isinstance(before := node.previous_sibling, Element) and before.tag in INLINE_BOXES:
                separate_boxes(before, node)
            attributes = node.attrs
            if ("data-method" in attributes or "data-turbo-method" in attributes) and _submits(node):
                continue
            if "rel" in attributes:
                relations = (node.attr("rel") or "").lower()
                if "alternate" in relations and (language := node.attr("hreflang")):
                    self.translations.append((language, href))
                if "nofollow" in relations and not ignore_nofollow:
                    self.has_nofollow = True
                    continue
            # A fragment such as `#/setup` is a page of a single-page site.
            if "#" in href and "#/" not in href and "#!/" not in href:
                href = href.partition("#")[0]
            add((href, text or _label(node)))

    def _read_local(self, node: Element, href: str, text: str) -> None:
        if (onclick := node.attr("onclick")) is not None or href[0] == "j":
            self.links += [(url, text) for url in url_literals(f"{href};{onclick}")]
        if text in _PERMALINK_MARKS:
            _remove_permalink(node, href)
        elif _SKIP_LINK.search(node.attr("class") or ""):
            detach(node)


def remove_controls(nodes: list[Element]) -> None:
    """Remove permalink marks and "Skip to content", for a caller that does not need the links."""
    Anchors([node for node in nodes if (node.attr("href") or "").startswith("#")])


def _is_local(href: str) -> bool:
    return href.startswith(("#", "javascript:")) and not href.startswith(("#/", "#!/"))


def _remove_permalink(link: Element, href: str) -> None:
    """Remove the mark. Its target is the best anchor for the heading that it is in."""
    heading = parent_of(link)
    if heading is not None and heading.tag == "span":
        heading = parent_of(heading)
    if heading is not None and heading.tag in HEADINGS and href.startswith("#") and not heading.attr("id"):
        heading.attrs["id"] = unquote(href[1:])
    detach(link)


def _submits(link: Element) -> bool:
    """Return whether Rails or Turbo would send this link as a POST or DELETE, like a form button."""
    methods = link.attr("data-method"), link.attr("data-turbo-method")
    return any(name.strip().lower() != "get" for name in methods if name)


def _label(anchor: Element) -> str:
    images = (node.attr("alt") for node in anchor.select("img"))
    get = anchor.attr
    return next(filter(None, images), "") or get("aria-label") or get("title") or ""


def embedded_links(outline: Outline, *, ignore_nofollow: bool) -> Iterator[tuple[str, str]]:
    for tag, address, label in (
        ("area", "href", "alt"),
        ("frame", "src", "title"),
        ("iframe", "src", "title"),
        ("script", "src", "title"),
    ):
        for node in outline.rare[tag]:
            get = node.attr
            if (href := get(address)) and (ignore_nofollow or "nofollow" not in (get("rel") or "").lower()):
                yield href, get(label) or ""


def inline_scripts(outline: Outline) -> tuple[list[str], str]:
    """Return the code of each script in the page, and all its JSON-LD."""
    scripts, json_ld = [], []
    for node in outline.rare["script"]:
        if len(node):
            kind = (node.attr("type") or "").lower()
            if kind in _SCRIPT_TYPES:
                scripts.append(node.text)
            elif kind == "application/ld+json":
                json_ld.append(node.text)
    return scripts, "\n".join(json_ld)


def script_redirect(scripts: list[str]) -> str:
    """Return the address in a script that does nothing but go there, or ""."""
    matches = filter(None, map(_ONLY_LOCATION.fullmatch, scripts))
    return next((match[2] for match in matches if not match[3] and "${" not in match[2]), "").replace(
        "\\/", "/"
    )


def script_destinations(scripts: list[str]) -> Iterator[str]:
    """Yield the addresses that the scripts may go to."""
    for code in scripts:
        for _, href, is_joined in _LOCATION.findall(code):
            if "${" not in href and (not is_joined or href.endswith("/")):
                yield href.replace("\\/", "/")
