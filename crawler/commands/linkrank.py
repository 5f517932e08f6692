"""`cobnut linkrank`: make PageRank the crawldb's score."""

from argparse import Namespace
from pathlib import Path

from crawler.commands._step_args import crawldb_at, report
from crawler.commands.options import CommandParser, config_from
from crawler.steps.linkrank import run_linkrank

EXAMPLE = """\
cobnut linkrank crawl/crawldb
cobnut readdb crawl/crawldb -topN 20 best"""


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument(
        "db",
        nargs="?",
        type=Path,
        metavar="DB",
        help="a crawldb (default: that of -dir)",
    )
    parser.add_dir()
    parser.add_argument("--reset", action="store_true", help="go back to the scores of the setting SCORER")
    parser.add_dask()
    parser.add_json()
    parser.add_settings()


def run(args: Namespace) -> int:
    count = run_linkrank(crawldb_at(args.db or args.dir), config_from(args), reset=args.reset)
    return report(args, f"URLs scored: {count:,}.", urls=count)
