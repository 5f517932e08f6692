"""`cobnut search`: print the best pages for a query."""

import os
import sys
from argparse import Namespace
from typing import Any

from crawler.commands.options import CommandParser, at_least
from crawler.commands.output import say, say_json, warn
from crawler.errors import Exit, InputError
from crawler.reports.wording import counted
from crawler.terminal import printable
from indexer.commands._index_args import config_with_index
from indexer.search import Explanation, Passage, Results, Searcher

EXAMPLE = """\
cobnut search install linux
cobnut search '"write-ahead log" -replication site:docs.example.com' --limit 20 --json"""

_NUTCH_BEAN = "org.apache.nutch.searcher.NutchBean"
_BOLD, _DIM, _MATCH, _PLAIN = "\033[1m", "\033[2m", "\033[1;33m", "\033[0m"


def add_arguments(parser: CommandParser) -> None:
    parser.dashed_words = True
    parser.add_argument(
        "query",
        nargs="+",
        help='words, "phrases", -word, OR, (brackets), prefix*, site: url: title: type: filetype: lang: '
        "after: before:",
    )
    parser.add_dir()
    parser.set_defaults(dir=None)
    parser.add_index()
    parser.add_argument("--limit", type=at_least(0), default=10, help="hits to print (default: 10)")
    parser.add_argument("--offset", type=at_least(0), default=0, help="hits to skip")
    parser.add_argument("--sort", choices=("score", "newest", "oldest"), default="score")
    parser.add_argument(
        "--match", choices=("auto", "all"), default="auto", help="all: require every word except filler words"
    )
    parser.add_argument(
        "--per-site",
        type=at_least(0),
        default=0,
        metavar="N",
        help="after N hits from a site, print other sites' first",
    )
    parser.add_argument("--explain", action="store_true", help="show how each score adds up")
    parser.add_json()
    parser.add_settings()


def run(args: Namespace) -> int:
    text = " ".join(args.query)
    if not text.strip():
        raise InputError("The query is empty. Give words to look for, as in `cobnut search install`.")
    searcher = Searcher.open(args.dir, config_with_index(args))
    options: dict[str, Any] = {"match": args.match, "languages": _languages(), "labels": None}
    results = searcher.search(
        text, limit=args.limit, offset=args.offset, sort=args.sort, per_site=args.per_site, **options
    )
    explanations = [
        searcher.explain(results.corrected or text, hit.document.id, **options) if args.explain else None
        for hit in results.hits
    ]
    if args.json:
        answer = results.to_json()
        for hit, explanation in zip(answer["hits"], explanations, strict=True):
            if explanation:
                hit["explanation"] = explanation.to_json()
        say_json(answer)
    elif args.called_as == _NUTCH_BEAN:
        _print_as_nutch(results)
    else:
        _print(results, explanations)
    if not results.total and not searcher.count(labels=None):
        warn("The index is empty. `cobnut status` shows what happened to the crawl's pages.")
    return Exit.DONE


def _languages() -> list[str]:
    """Return the language of the user's locale, such as `de` for `de_CH.UTF-8`."""
    locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    return [locale.partition(".")[0]]


def _print(results: Results, explanations: list[Explanation | None]) -> None:
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    say(counted(results.total, "hit"))
    if results.hint:
        say(results.hint)
    if results.excluded:
        say(f"Pages with these words are excluded: {', '.join(results.excluded)}")
    if results.corrected:
        say(f"Nothing matches {results.query}. These are the hits for: {results.corrected}")
    elif results.suggestion:
        say(f"Did you mean: {results.suggestion}")
    for rank, (hit, explanation) in enumerate(
        zip(results.hits, explanations, strict=True), results.offset + 1
    ):
        print(f"\n{rank:>2}. {_styled(hit.title, _BOLD, colour)}")
        print(f"    {_styled(Passage(hit.link or hit.document.url), _DIM, colour)}")
        if headings := hit.section_below_title:
            say(f"    Section: {' > '.join(headings)}")
        if hit.snippet.text:
            print(f"    {_styled(hit.snippet, '', colour)}")
        if hit.missing:
            say(f"    Missing: {', '.join(hit.missing)}")
        if hit.others:
            say(f"    Also: {counted(len(hit.others), 'other version')} (--json lists them)")
        if hit.more_from_site:
            say(f"    More from this site: add site:{hit.document.host}")
        if explanation:
            _print_explanation(explanation, "    ")


def _styled(passage: Passage, style: str, colour: bool) -> str:
    if not colour:
        return printable(passage.text)
    pieces = (f"{_MATCH if marked else style}{printable(text)}{_PLAIN}" for text, marked in passage.pieces())
    return "".join(pieces)


def _print_explanation(explanation: Explanation, indent: str) -> None:
    say(f"{indent}{explanation.value:7.3f}  {explanation.description}")
    for part in explanation.parts:
        _print_explanation(part, indent + "  ")


def _print_as_nutch(results: Results) -> None:
    say(f"Total hits: {results.total}")
    for rank, hit in enumerate(results.hits, results.offset):
        say(f" {rank} {hit.document.segment}/{hit.document.url}")
        say(hit.snippet.text)
