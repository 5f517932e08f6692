"""`cobnut dedup`: delete the duplicates among indexes that were built separately."""

from argparse import Namespace
from pathlib import Path

from crawler.commands.options import CommandParser, config_from
from crawler.commands.output import say_result, warn
from crawler.errors import Exit
from crawler.store.choices import crawl_of
from crawler.store.crawldb import CrawlDb
from crawler.store.index_files import index_folders
from crawler.store.remembered import remember_step
from crawler.store.segment import segments_in
from indexer.backends.embedded.folder import contains_index
from indexer.sync.merge_indexes import dedup_indexes

EXAMPLE = """\
cobnut dedup crawl/indexes
cobnut dedup monday/index tuesday/index"""


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument(
        "indexes",
        nargs="*",
        type=Path,
        metavar="INDEX",
        help="an embedded index, a folder of them, or a crawldb (default: that of -dir)",
    )
    parser.add_argument("--group", choices=("none", "host", "domain"), help="fold copies only within one")
    parser.add_dir()
    parser.add_dask()
    parser.add_json()
    parser.add_settings()


def run(args: Namespace) -> int:
    paths = args.indexes or [args.dir]
    args.crawldb = paths[0] if len(paths) == 1 and CrawlDb.exists(paths[0]) else None
    config = config_from(args, DEDUP_GROUP=args.group)
    if len(paths) == 2 and segments_in(paths[0]) and not any(paths[1].glob("*")):
        del paths[1]  # the scratch folder of Nutch's `dedup segments dedup.tmp`
    if args.crawldb:
        # Nutch marks the duplicates now. Here each sync finds them, so only the grouping must be kept.
        crawl = crawl_of(paths)
        remember_step(crawl, config)
        if not any(map(contains_index, index_folders(crawl))):
            text = "`cobnut index` will leave the duplicates out."
            say_result({"documents": 0, "deleted": 0}, text, as_json=args.json)
            return Exit.DONE
    if config["INDEX_URL"] and not any(map(contains_index, paths)):
        warn("Nothing to do: `cobnut index` sends no duplicates to INDEX_URL, and deletes those that arise.")
        return Exit.DONE
    documents, deleted = dedup_indexes(paths, config)
    text = f"Documents: {documents:,}. Duplicates deleted: {deleted:,}."
    say_result({"documents": documents, "deleted": deleted}, text, as_json=args.json)
    return Exit.DONE
