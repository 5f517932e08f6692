"""`cobnut readlinkdb`: show the links to one URL, or dump all links."""

from argparse import Namespace
from pathlib import Path

from crawler.commands._dump_args import add_dump_options, dump_options, report_dump
from crawler.commands._step_args import linkdb_at
from crawler.commands.options import CommandParser, config_from
from crawler.commands.output import say_result
from crawler.dumps.formats import Format
from crawler.dumps.linkdb import dump_linkdb, read_inlinks
from crawler.errors import Exit

EXAMPLE = """\
cobnut readlinkdb crawl/linkdb -url https://docs.example.com/install
cobnut readlinkdb crawl -dump links -format csv"""


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument("linkdb", type=Path, metavar="LINKDB", help="a linkdb, or a crawl's folder")
    one = parser.add_mutually_exclusive_group(required=True).add_argument
    one("--url", help="show the links to this URL")
    one("--dump", type=Path, metavar="OUT", help="write every link to a new folder")
    parser.add_dask()
    add_dump_options(parser)


def run(args: Namespace) -> int:
    config, path, options = config_from(args), linkdb_at(args.linkdb), dump_options(args)
    if args.dump:
        report_dump(dump_linkdb(path, args.dump, config, options))
    else:
        say_result(*read_inlinks(path, args.url, config), as_json=options.format is Format.JSON)
    return Exit.DONE
