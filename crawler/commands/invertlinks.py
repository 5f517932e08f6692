"""`cobnut invertlinks`: add the segments' links to a linkdb, creating it if needed."""

from argparse import Namespace
from pathlib import Path

from crawler.commands._step_args import (
    add_ignored_flags,
    add_segments,
    linkdb_at,
    named_segments,
    report,
)
from crawler.commands.options import CommandParser, config_from
from crawler.commands.output import warn
from crawler.steps.invertlinks import run_invertlinks

EXAMPLE = "cobnut invertlinks crawl/linkdb -dir crawl/segments"


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument("linkdb", type=Path, metavar="LINKDB")
    add_segments(parser)
    add_ignored_flags(parser, "--force", "--no-normalize", "--no-filter")
    parser.add_dask()
    parser.add_json()
    parser.add_settings()


def run(args: Namespace) -> int:
    config = config_from(args)
    count = run_invertlinks(linkdb_at(args.linkdb), named_segments(args), config, warn)
    return report(args, f"Pages whose links are new: {count:,}.", pages=count)
