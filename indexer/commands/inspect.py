"""`cobnut inspect`: look inside an index, as Luke does for Lucene."""

from argparse import Namespace
from dataclasses import asdict
from typing import Any, get_args

from crawler import clock
from crawler.commands.options import CommandParser, at_least
from crawler.commands.output import say, say_json
from crawler.errors import CobnutError, Exit, InputError
from indexer.backends import open_backend
from indexer.commands._index_args import config_with_index
from indexer.query.clauses import KeywordField, TextField
from indexer.search import find_index
from indexer.search.inspection import document_by_url, index_overview, top_terms

EXAMPLE = """\
cobnut inspect
cobnut inspect --field title --limit 50
cobnut inspect --url https://docs.example.com/install.html"""

_SHOWN_CHARACTERS = 300


def add_arguments(parser: CommandParser) -> None:
    parser.add_dir()
    parser.set_defaults(dir=None)
    parser.add_index()
    subject = parser.add_mutually_exclusive_group()
    subject.add_argument(
        "--field", choices=get_args(TextField) + get_args(KeywordField), help="list a field's top terms"
    )
    subject.add_argument("--url", help="show the fields of the document with this URL")
    subject.add_argument("--id", help="show the fields of the document with this id")
    parser.add_argument("--prefix", default="", help="with --field, list only terms with this prefix")
    parser.add_argument("--limit", type=at_least(1), default=20, help="terms to list (default: 20)")
    parser.add_json()
    parser.add_settings()


def run(args: Namespace) -> int:
    if args.prefix and not args.field:
        raise InputError("--prefix needs --field, as in `cobnut inspect --field title --prefix inst`.")
    config = config_with_index(args)
    reader = open_backend(find_index(args.dir, config), config)
    if args.field:
        report = top_terms(reader, args.field, args.prefix, args.limit)
    elif args.url or args.id:
        if not (document := document_by_url(reader, args.url, config) if args.url else reader.get(args.id)):
            hint = f" `cobnut why {args.url}` explains why." if args.url else ""
            raise CobnutError(f"The index has no document for {args.url or args.id}.{hint}")
        report = asdict(document)
        if not args.json:
            report |= {name: clock.as_text(report[name]) or "" for name in ("tstamp", "date")}
            report["sections"] = [section.title for section in document.sections]
    else:
        report = index_overview(reader, args.limit)
    if args.json:
        say_json(report)
    else:
        _print(report)
    return Exit.DONE


def _print(report: dict[str, Any], indent: str = "") -> None:
    width = max(map(len, report), default=0)
    for name, value in report.items():
        if isinstance(value, dict):
            say(f"{indent}{name}")
            _print(value, indent + "  ")
            continue
        text = " ".join((" | ".join(value) if isinstance(value, list) else str(value)).split())
        if len(text) > _SHOWN_CHARACTERS:
            text = f"{text[:_SHOWN_CHARACTERS]} … ({len(text):,} characters; --json gives all)"
        say(f"{indent}{name:<{width}}  {text}".rstrip())
