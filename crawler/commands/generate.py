"""`cobnut generate`: make a segment with the URLs that are due."""

from argparse import SUPPRESS, Namespace
from contextlib import suppress
from functools import partial
from pathlib import Path

from crawler.commands._step_args import add_crawldb, add_ignored_flags, crawldb_at, report
from crawler.commands.options import CommandParser, at_least, config_from
from crawler.errors import InputError
from crawler.steps.generate import NothingDueError, run_generate

EXAMPLE = """\
cobnut generate crawl/crawldb crawl/segments -topN 1000
s1=`ls -d crawl/segments/2* | tail -1`"""

_MOST_FETCHERS = 1000


def add_arguments(parser: CommandParser) -> None:
    add_crawldb(parser)
    option = parser.add_argument
    option("segments", type=Path, metavar="SEGMENTS", help="the folder for the new segment")
    option("--top-n", type=at_least(1), default=0, metavar="N", help="most URLs, best first")
    option("--num-fetchers", type=at_least(1), default=1, metavar="N", help="fetchlists, split by host")
    option("--adddays", type=at_least(0.0), default=0, metavar="N", help="take what is due in this many days")
    option(
        "--max-num-segments", type=at_least(1), default=1, metavar="N", help="segments, each of -topN URLs"
    )
    option("--hostdb", help=SUPPRESS)  # Nutch reads it only for expressions, which stop a crawl here.
    add_ignored_flags(parser, "--force", "--no-filter", "--no-norm")
    parser.add_dask()
    parser.add_json()
    parser.add_settings()


def run(args: Namespace) -> int:
    if args.num_fetchers > _MOST_FETCHERS:
        raise InputError(f"-numFetchers may be {_MOST_FETCHERS} at most.")
    generate = partial(
        run_generate,
        crawldb_at(args.db),
        args.segments,
        config_from(args),
        top_n=args.top_n,
        add_days=args.adddays,
        fetchers=args.num_fetchers,
    )
    made = [generate()]
    with suppress(NothingDueError):
        while len(made) < args.max_num_segments:
            made.append(generate())
    paths = [segment.path for segment, _ in made]
    text = "\n".join(f"URLs in {segment.path}: {count:,}." for segment, count in made)
    return report(args, text, segment=paths[0], segments=paths, urls=sum(count for _, count in made))
