"""`cobnut readseg`: count, show or dump the records of segments."""

from argparse import Namespace
from pathlib import Path

from crawler.commands._dump_args import add_dump_options, dump_options, report_dump
from crawler.commands._step_args import add_ignored_flags, add_segments, named_segments
from crawler.commands.options import CommandParser, config_from
from crawler.commands.output import say_result
from crawler.dumps.formats import Format
from crawler.dumps.segment import BLOCKS, Entry, as_text, count_records, dump_segment, read_entry
from crawler.errors import Exit, InputError
from crawler.store.segment import Segment

EXAMPLE = """\
cobnut readseg -list -dir crawl/segments
cobnut readseg -get crawl/segments/20270104021500 https://docs.example.com/ -nocontent
cobnut readseg -dump crawl/segments/20270104021500 pages -format json"""

_HEADINGS = ("NAME", "GENERATED", "FETCHER START", "FETCHER END", "FETCHED", "PARSED")
_WIDTHS = (14, 9, 20, 20, 7, 0)


def add_arguments(parser: CommandParser) -> None:
    one = parser.add_mutually_exclusive_group(required=True).add_argument
    one("--list", action="store_true", help="count the records of each SEGMENT")
    one("--get", action="store_true", help="SEGMENT URL: show one record")
    one("--dump", action="store_true", help="SEGMENT OUT: write every record to a new folder")
    add_segments(parser)
    for block, (heading, _) in BLOCKS.items():
        parser.add_argument(
            f"--no-{block}", dest="without", action="append_const", const=block, help=f"leave {heading} out"
        )
    add_ignored_flags(parser, "--recode")  # Content is always decoded, and written as UTF-8.
    parser.add_dask()
    add_dump_options(parser)


def run(args: Namespace) -> int:
    config, options = config_from(args), dump_options(args)
    as_json = options.format is Format.JSON
    if args.list:
        counts = [count_records(segment, config) for segment in named_segments(args)]
        say_result(counts, _table(counts), as_json=as_json)
        return Exit.DONE
    if len(args.segments) != 2 or args.dir:
        raise InputError("Give -get a segment and a URL, or -dump a segment and a new folder.")
    segment, argument = Segment(Path(args.segments[0])), args.segments[1]
    blocks = [block for block in BLOCKS if block not in (args.without or ())]
    if args.dump:
        report_dump(dump_segment(segment, Path(argument), config, options, blocks))
    else:
        entry = read_entry(segment, argument, config, blocks)
        say_result(entry, as_text(entry).rstrip() if entry else "not found", as_json=as_json)
    return Exit.DONE


def _table(counts: list[Entry]) -> str:
    rows = (_HEADINGS, *(["?" if cell is None else str(cell) for cell in it.values()] for it in counts))
    return "\n".join("\t".join(map(str.ljust, row, _WIDTHS)) for row in rows)
