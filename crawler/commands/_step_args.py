"""The arguments and output that the step commands share."""

from argparse import SUPPRESS, Namespace
from pathlib import Path

from crawler.commands.options import CommandParser
from crawler.commands.output import say, say_json
from crawler.errors import Exit, InputError
from crawler.store.layout import CrawlDir
from crawler.store.segment import Segment, segments_in


def crawldb_at(path: Path) -> Path:
    """Accept a crawl's folder in place of its crawldb."""
    inner = CrawlDir(path).crawldb
    return inner if inner.is_dir() else path


def linkdb_at(path: Path) -> Path:
    inner = CrawlDir(path).linkdb
    return inner if inner.is_dir() else path


def add_crawldb(parser: CommandParser) -> None:
    parser.add_argument("db", type=Path, metavar="DB", help="a crawldb, or a crawl's folder")


def add_ignored_flags(parser: CommandParser, *flags: str) -> None:
    """Accept flags that Nutch scripts pass and that have no effect here."""
    for flag in flags:
        parser.add_argument(flag, action="store_true", help=SUPPRESS)


def add_inputs(parser: CommandParser, kind: str) -> None:
    parser.add_argument("output", type=Path, metavar="OUT", help="a new folder")
    parser.add_argument("inputs", nargs="+", type=Path, metavar=kind)


def add_rule_options(parser: CommandParser, *, normalize: bool = True) -> None:
    parser.add_argument("--filter", action="store_true", help="leave out the URLs that the rules reject now")
    if normalize:
        parser.add_argument("--normalize", action="store_true", help="apply the current URL normalisers")
    parser.add_dask()
    parser.add_json()
    parser.add_settings()


def add_segments(parser: CommandParser) -> None:
    parser.add_argument("segments", nargs="*", metavar="SEGMENT")
    parser.add_argument("--dir", type=Path, metavar="SEGMENTS", help="all the segments in this folder")


def named_segments(args: Namespace) -> list[Segment]:
    """Return the segments of `add_segments`, each once, oldest first."""
    if not args.segments and not args.dir:
        raise InputError("Name a segment, or a folder of them with -dir.")
    found = [segment for path in filter(None, (*args.segments, args.dir)) for segment in _at(Path(path))]
    return sorted({it.path.resolve(): it for it in found}.values(), key=lambda segment: segment.name)


def report(args: Namespace, text: str, **figures: object) -> Exit:
    if args.json:
        say_json(figures)
    else:
        say(text)
    return Exit.DONE


def _at(path: Path) -> list[Segment]:
    return segments_in(path) or segments_in(CrawlDir(path).segments) or [Segment(path)]
