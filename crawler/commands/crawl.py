"""`cobnut crawl`: run the spider `site`, and print a summary."""

import os
import subprocess
import sys
from argparse import Namespace
from dataclasses import asdict

from crawler.commands._spider_args import add_fetch_options, run_spider
from crawler.commands.embedding import embed_after
from crawler.commands.options import CommandParser, at_least, common_arguments
from crawler.commands.output import say, say_json, warn
from crawler.errors import Exit, InputError

EXAMPLE = """\
cobnut crawl https://docs.example.com/ -depth 3
cobnut crawl urls/ -dir crawl -depth 5 -topN 1000 --serve
cobnut crawl -dir crawl --refresh
cobnut crawl -dir crawl --forget delay"""


def add_arguments(parser: CommandParser) -> None:
    option = parser.add_argument
    option("seeds", nargs="*", metavar="SEED", help="a URL, a file of URLs, or a folder of such files")
    parser.add_dir()
    option(
        "--depth",
        type=at_least(1),
        metavar="N",
        help="levels of links; 1 is the seeds alone "
        "(default: no limit within the seeds' sites; 5 on the web or with -topN)",
    )
    option("--top-n", type=at_least(1), metavar="N", help="most pages per level, best first")
    option(
        "--scope",
        choices=["host", "domain", "prefix", "web"],
        help="how far from the seeds to go (default: host)",
    )
    option("--filter", metavar="FILE", help="URL rules, as in Nutch's crawl-urlfilter.txt")
    option("--adddays", type=at_least(0), metavar="N", help="fetch what would be due this many days from now")
    option("--refresh", action="store_true", help="check every page now, due or not")
    option("--confirm-deletes", action="store_true", help="apply deletions that were held")
    parser.add_index()
    parser.add_semantic()
    option("--serve", action="store_true", help="serve the search page afterwards")
    option("--port", type=at_least(0), metavar="N", help="for --serve (default: 8080)")
    option("--remembered", action="store_true", help="show what the crawl remembers, and do not crawl")
    option(
        "--forget",
        action="append",
        default=[],
        metavar="NAME",
        help="forget a remembered setting, or depth, topN, conf or all, and do not crawl",
    )
    add_fetch_options(parser)
    parser.add_dask()
    parser.add_json()


def run(args: Namespace) -> int:
    if args.remembered or args.forget:
        from crawler.commands.remembered import show_and_forget

        return show_and_forget(args)
    if args.port is not None and not args.serve:
        raise InputError("--port sets the search page's port. Add --serve, or put a site's port in its URL.")
    arguments = {
        name: getattr(args, name)
        for name in ("seeds", "dir", "depth", "top_n", "scope", "filter", "adddays", "refresh")
    }
    spider = run_spider(
        "site", args, arguments, INDEX_URL=args.index, INDEX_CONFIRM_DELETES=args.confirm_deletes or None
    )
    if not (summary := spider.summary):
        return int(spider.status)
    if args.json:
        say_json(asdict(summary))
    else:
        say(summary.text())
    for remark in filter(None, (*summary.attention, summary.error)):
        warn(f"cobnut: {remark}")
    if summary.status is Exit.FAILED:
        return int(summary.status)
    embeds = bool(spider.config["SEMANTIC_MODEL"] and spider.config["INDEXER"])
    if args.serve:
        _become_server(args, embeds=embeds)
    if embeds and summary.status is not Exit.INTERRUPTED:
        return embed_after(args, summary.status)
    return int(summary.status)


def _become_server(args: Namespace, *, embeds: bool) -> None:
    """Replace this process with the server, which frees the crawl's memory."""
    from crawler.tasks.pool import close_pools

    close_pools()
    program = [sys.executable, "-P", "-m", "crawler.commands.main"]
    sys.stdout.flush()
    if embeds:
        subprocess.Popen([*program, "embed", "--quiet", *common_arguments(args)])
    port = [] if args.port is None else ["--port", str(args.port)]
    os.execv(sys.executable, [*program, "serve", *common_arguments(args), *port])
