"""Read a page's head: title, base and canonical URLs, robots directives, translations and meta tags."""

import re
from urllib.parse import urljoin

from turbohtml import Element

from crawler.parsers.fields import obey_robots
from crawler.parsers.html.dates import DATE_TAGS
from crawler.parsers.html.outline import Outline, has_ancestor
from crawler.parsers.html.reading import Reading
from crawler.parsers.links import Links
from crawler.records import Parse

_REFRESH = re.compile(r"""\s*([\d.]+)[\s;,]++(?:url\s*=\s*)?+(["']?)(.+?)\2?""", re.IGNORECASE | re.DOTALL)
_HAS_FOLDERS = re.compile(r"[\w+.-]+://")
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")
# Meta tags that are not stored: browser hints, and tokens of the crawler's session.
_NOT_KEPT = re.compile("^(?:viewport|theme-color|color-scheme|referrer|msapplication)|csrf|xsrf|token|nonce")
_SYNONYMS = {
    "description": ("og:description", "dc.description", "dcterms.description", "twitter:description"),
    "author": ("dc.creator", "dcterms.creator", "article:author"),
    "keywords": ("dc.subject", "dcterms.subject"),
}
_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}(?:-[a-z0-9]{2,8}){0,2}|x-default")
MAX_TRANSLATIONS = 200


def read_head(outline: Outline, reading: Reading, *, agent: str) -> None:
    rare, parse = outline.rare, reading.parse
    reading.base = base_href(outline)
    for node in rare["meta"]:
        _read_meta(node, reading, agent)
    for node in rare["link"]:
        _read_link(node, reading)

    metadata = parse.metadata
    titles = (node.text.strip() for node in rare["title"] if not has_ancestor(node, "svg"))
    parse.title = next(titles, "") or metadata.get("og:title", "")
    if metadata:
        # Put these first, so that the limit on the number of properties does not drop them.
        parse.metadata = {
            name: next(filter(None, map(metadata.get, (name, *others))), "")
            for name, others in _SYNONYMS.items()
        } | metadata


def base_href(outline: Outline) -> str:
    return next(filter(None, (node.attr("href") for node in outline.rare["base"])), "")


def base_url(url: str, href: str) -> str:
    """Resolve the base URL without normalising it, which might remove the end of its path."""
    if not href:
        return url
    try:
        base = urljoin(url, href.strip())
    except ValueError:
        return url
    return base if _HAS_FOLDERS.match(base) else url


def _read_meta(node: Element, reading: Reading, agent: str) -> None:
    parse = reading.parse
    get = node.attr
    if not (value := get("content")):
        return
    name = (get("name") or get("property") or get("http-equiv") or "").strip().lower()
    if not name and (name := (get("itemprop") or "").lower()) not in DATE_TAGS:
        return
    if name in parse.metadata:  # the first tag with a name wins
        return
    if name in ("robots", agent):
        reading.follow &= obey_robots(value, parse)
    elif name == "refresh":
        if refresh := _REFRESH.fullmatch(value.strip()):
            # A refresh that is delayed, or is inside <noscript>, is a link and not a redirect.
            if refresh[1].partition(".")[0].strip("0") or has_ancestor(node, "noscript"):
                reading.links.append((refresh[3], ""))
            else:
                reading.redirects.append(refresh[3])
    elif name in ("content-language", "dc.language"):
        parse.language = parse.language or value
    elif name in DATE_TAGS or (name and not get("http-equiv") and not _NOT_KEPT.search(name)):
        parse.metadata[name] = value


def _read_link(node: Element, reading: Reading) -> None:
    get = node.attr
    if (rel := get("rel")) == "stylesheet" or not (href := get("href")):  # most are style sheets
        return
    relations = (rel or "").lower().split()
    if "canonical" in relations:
        reading.canonicals.append(href)
    elif "alternate" in relations and (get("type") or "").lower() in _FEED_TYPES:
        reading.links.append((href, get("title") or ""))
    elif "alternate" in relations and (language := get("hreflang")):
        reading.translations.append((language, href))


def add_translation(parse: Parse, links: Links, language: str, href: str) -> None:
    language = language.strip().lower().replace("_", "-")
    is_wanted = language not in parse.alternates and len(parse.alternates) < MAX_TRANSLATIONS
    if is_wanted and _LANGUAGE_TAG.fullmatch(language) and (target := links.resolve(href)):
        parse.alternates[language] = target
