"""`cobnut parsechecker`: fetch and parse one URL as a crawl would, and store nothing."""

from argparse import Namespace
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import zip_longest
from textwrap import shorten

import msgspec

from crawler.commands._step_args import add_ignored_flags
from crawler.commands.options import CommandParser, config_from
from crawler.commands.output import say, say_json, warn
from crawler.config.site_rules import SELECTORS, SiteRule, SiteRules
from crawler.errors import Exit
from crawler.records import Content, Fetch, Parse

EXAMPLE = """\
cobnut parsechecker https://example.com/handbook.pdf
cobnut parsechecker -dumpText report.docx"""


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument("url", metavar="URL", help="a URL, or the path of a file")
    parser.add_argument("--dump-text", action="store_true", help="print the whole text, not only its start")
    add_ignored_flags(parser, "--follow-redirects", "--normalize", "--check-robots-txt")  # always done
    parser.add_settings()
    parser.add_json()


def run(args: Namespace) -> int:
    from crawler.fetch.check import check_url

    config = config_from(args)
    (*redirects, fetch), content, parse = check_url(args.url, config)
    rules = SiteRules.from_settings(config)
    patterns, rule = rules.patterns_for(fetch.url), rules.rule_for(fetch.url)
    is_html = parse is not None and "html" in parse.content_type and not parse.problem
    unmatched = _unmatched(rule, content) if content and is_html else []
    if args.json:
        say_json(
            {
                "redirects": list(map(asdict, redirects)),
                "fetch": asdict(fetch),
                "parse": parse and asdict(parse),
                "rules": {"patterns": patterns, "values": msgspec.to_builtins(rule), "unmatched": unmatched},
            }
        )
    else:
        for redirect in redirects:
            show("Redirect", f"{redirect.url} ({redirect.reason})")
        _show_fetch(fetch)
        if rules:
            _show_rule(patterns, rule, unmatched)
        if parse:
            _show_parse(parse, whole_text=args.dump_text)
    if parse is None:
        warn(f"{fetch.url} was not fetched: {fetch.reason}.")
    return Exit.DONE if parse else Exit.FAILED


def _show_fetch(fetch: Fetch) -> None:
    show("URL", fetch.url)
    show("Outcome", f"{fetch.outcome} ({fetch.reason})" if fetch.reason else fetch.outcome)
    show("Leads to", fetch.redirect)
    show("Declared type", fetch.content_type)
    show("Size", fetch.size and f"{fetch.size:,} bytes")
    show("MD5", fetch.digest)
    show("X-Robots-Tag", fetch.robots_header)
    show("Access label", fetch.access)


def _unmatched(rule: SiteRule, content: Content) -> list[str]:
    """Return the keys whose selectors match nothing in the page."""
    from crawler.parsers.fields import decode
    from crawler.parsers.html.tree import build_tree

    if not (keys := [key for key in SELECTORS if getattr(rule, key)]):
        return []
    root = build_tree(decode(content))
    return [key for key in keys if not (root.matches(it := getattr(rule, key)) or root.select_one(it))]


def _show_rule(patterns: list[str], rule: SiteRule, unmatched: list[str]) -> None:
    for pattern in patterns or ["no pattern in SITE_RULES matches this URL"]:
        show("Rule", pattern)
    for key, value in msgspec.to_builtins(rule).items():
        note = " (matches nothing in this page)" if key in unmatched else ""
        say(f"  {key} = {msgspec.json.encode(value).decode()}{note}")
    show("Note", not rule.index and "its links are followed, but it is not indexed")


def _show_parse(parse: Parse, *, whole_text: bool) -> None:
    show("Parsed as", "sitemap or feed" if parse.is_sitemap else parse.content_type)
    show("Problem", parse.problem)
    show("Note", parse.needs_rendering and "it looks empty without its scripts; add it to RENDER_URLS")
    show("Note", parse.noindex and "it asks not to be indexed")
    show("Note", parse.nofollow and "it asks that its links not be followed")
    show("Note", parse.is_listing and "it mostly leads to other pages, and ranks below them")
    show("Title", parse.title)
    show("Language", parse.language)
    show("Date", parse.date and f"{datetime.fromtimestamp(parse.date / 1e6, UTC):%Y-%m-%d %H:%M} UTC")
    show("Canonical", parse.canonical)
    show("Refresh", parse.refresh)
    for name, value in parse.metadata.items():
        show(name.capitalize(), value)
    for language, url in parse.alternates.items():
        show("Translation", f"{language} {url}")
    show("Sections", len(parse.section_titles))
    for title, anchor in zip(parse.section_titles, parse.section_anchors, strict=True):
        say(f"  {title}  #{anchor}" if anchor else f"  {title}")
    for sitemap in parse.sitemaps:
        show("Sitemap", sitemap)
    show("Bad links", parse.bad_links)
    show("Links", str(len(parse.targets)))
    for target, anchor in zip_longest(parse.targets, parse.anchors, fillvalue=""):
        say(f"  {target}  {anchor}".rstrip())
    show("Aside", " ".join(parse.aside.split()) if whole_text else start_of(parse.aside))
    if whole_text:
        say(f"\n{parse.text}")
    else:
        show("Text", start_of(parse.text))


def start_of(text: str) -> str:
    return shorten(text[:1000], 300, placeholder=" … (--dump-text shows all)")


def show(label: str, value: object) -> None:
    if value:
        say(f"{label + ':':<14} {value}")
