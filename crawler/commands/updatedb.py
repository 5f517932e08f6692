"""`cobnut updatedb`: apply segments to the crawldb."""

from argparse import Namespace

from crawler.commands._step_args import (
    add_crawldb,
    add_ignored_flags,
    add_segments,
    crawldb_at,
    named_segments,
    report,
)
from crawler.commands.options import CommandParser, config_from
from crawler.commands.output import warn
from crawler.steps.updatedb import run_updatedb

EXAMPLE = """\
cobnut updatedb crawl/crawldb crawl/segments/20270104021500
cobnut updatedb crawl/crawldb -dir crawl/segments -filter"""


def add_arguments(parser: CommandParser) -> None:
    add_crawldb(parser)
    add_segments(parser)
    option = parser.add_argument
    option("--no-additions", action="store_true", help="do not add newly discovered URLs")
    option("--filter", action="store_true", help="drop the unfetched URLs that the rules reject now")
    option("--normalize", action="store_true", help="apply the current normalisers to every URL")
    add_ignored_flags(parser, "--force")
    parser.add_dask()
    parser.add_json()
    parser.add_settings()


def run(args: Namespace) -> int:
    config = config_from(args)
    count = run_updatedb(
        crawldb_at(args.db),
        named_segments(args),
        config,
        warn,
        additions=not args.no_additions,
        normalize=args.normalize,
        refilter=args.filter,
    )
    return report(args, f"URLs updated: {count:,}.", updated=count)
