"""`cobnut readdb`: the crawldb's statistics, one of its records, or all of them."""

from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from crawler.commands._dump_args import add_dump_options, dump_options, report_dump
from crawler.commands._step_args import add_crawldb, crawldb_at
from crawler.commands.options import CommandParser, at_least, config_from
from crawler.commands.output import say_result
from crawler.dumps.crawldb import dump_crawldb, read_record
from crawler.dumps.formats import Format
from crawler.dumps.hosts import count_by_status_and_host
from crawler.errors import Exit, InputError
from crawler.reports.totals import read_statistics
from crawler.store.crawldb import Status

EXAMPLE = """\
cobnut readdb crawl/crawldb -stats
cobnut readdb crawl -url https://docs.example.com/ --json
cobnut readdb crawl -dump gone -format csv -status db_gone
cobnut readdb crawl -topN 100 best"""


def add_arguments(parser: CommandParser) -> None:
    add_crawldb(parser)
    one = parser.add_mutually_exclusive_group(required=True).add_argument
    one("--stats", action="store_true", help="count the URLs by status and by retries")
    one("--url", help="show one URL's record")
    one("--dump", type=Path, metavar="OUT", help="write every record to a new folder")
    one(
        "--top-n",
        nargs="+",
        metavar="N OUT [MIN]",
        help="write the N highest scores of at least MIN to a new folder",
    )
    parser.add_argument("--sort", action="store_true", help="with -stats, count each host's URLs too")
    parser.add_argument("--status", choices=[it.value for it in Status], help="dump only this status")
    parser.add_dask()
    add_dump_options(parser)


def run(args: Namespace) -> int:
    config, path, options = config_from(args), crawldb_at(args.db), dump_options(args)
    if args.dump or args.top_n:
        top_n, out, min_score = _top_n(args.top_n) if args.top_n else (None, args.dump, 0.0)
        dump = dump_crawldb(path, out, config, options, status=args.status, top_n=top_n, min_score=min_score)
        report_dump(dump, f"{dump.rows:,} URLs to ")
        return Exit.DONE
    if args.stats:
        statistics = read_statistics(path, config)
        result, text = asdict(statistics), statistics.text()
        if args.sort:
            result["hosts"] = hosts = count_by_status_and_host(path, config, options)
            text = "\n".join(_with_hosts(text, hosts))
    else:
        result, text = read_record(path, args.url, config)
        text = f"URL: {result['url']}\n{text}"
    say_result(result, text, as_json=options.format is Format.JSON)
    return Exit.DONE


def _with_hosts(statistics: str, hosts: dict[str, dict[str, int]]) -> Iterator[str]:
    for line in statistics.splitlines():
        yield line
        status = line.partition("(")[2].partition(")")[0]
        yield from (f"   {host} :\t{count}" for host, count in hosts.get(status, {}).items())


def _top_n(given: list[str]) -> tuple[int, Path, float]:
    try:
        size, out, least = given if len(given) == 3 else (*given, "0")
        return at_least(1)(size), Path(out), at_least(0.0)(least)
    except (ValueError, ArgumentTypeError):
        raise InputError(
            "-topN takes a count, a new folder and an optional minimum score: -topN 100 best 0.5"
        ) from None
