"""`cobnut merge`: merge several indexes into a new one."""

from argparse import SUPPRESS, Namespace
from pathlib import Path

from crawler.commands.options import CommandParser, config_from
from crawler.commands.output import say_result
from crawler.errors import Exit
from indexer.sync.merge_indexes import merge_indexes

EXAMPLE = "cobnut merge crawl/index crawl/indexes"


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument("output", type=Path, metavar="OUT", help="a new folder")
    parser.add_argument(
        "indexes", nargs="+", type=Path, metavar="INDEX", help="an embedded index, or a folder of them"
    )
    parser.add_argument("--working-dir", help=SUPPRESS)  # Nutch's option; ignored
    parser.add_dask()
    parser.add_json()
    parser.add_settings()


def run(args: Namespace) -> int:
    documents, duplicates = merge_indexes(args.indexes, args.output, config_from(args))
    text = f"Documents in {args.output}: {documents:,}. Duplicates left out: {duplicates:,}."
    say_result({"documents": documents, "duplicates": duplicates}, text, as_json=args.json)
    return Exit.DONE
