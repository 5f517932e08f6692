"""`cobnut index`: bring an index up to date with a crawl."""

import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from crawler.commands._step_args import add_ignored_flags
from crawler.commands.embedding import embed_after
from crawler.commands.options import CommandParser
from crawler.commands.output import warn
from crawler.config import Config
from crawler.errors import Exit, InputError
from crawler.steps.prune import normal_forms
from crawler.steps.readiness import not_fetched
from crawler.store.crawldb import CrawlDb
from crawler.store.layout import CrawlDir
from crawler.store.linkdb import LinkDb
from crawler.store.segment import Segment, segments_in
from crawler.store.sql import connect
from indexer.commands._sync_args import add_sync_options, print_report, run_once, sync_config
from indexer.sync.update import SyncPaths, watch_crawl

EXAMPLE = """\
cobnut index -dir crawl --index http://localhost:9200/pages
cobnut index --filter stricter.txt --dry-run
cobnut index crawl/indexes crawl/crawldb crawl/linkdb crawl/segments/*"""


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        type=Path,
        metavar="PATH",
        help="[INDEX] CRAWLDB [LINKDB] [SEGMENT...], or SEGMENT... (default: all of -dir)",
    )
    parser.add_argument("--linkdb", type=Path, help="the linkdb to read anchors from")
    parser.add_argument("--rebuild", action="store_true", help="fill a new index, then switch to it")
    parser.add_argument("--watch", action="store_true", help="follow a running crawl until Ctrl-C")
    parser.add_argument("--normalize", action="store_true", help="warn of URLs that normalising would change")
    # Every sync deletes gone pages, applies the URL rules and commits.
    add_ignored_flags(parser, "--delete-gone", "--no-commit")
    parser.bare_filter = True
    add_sync_options(parser)


def run(args: Namespace) -> int:
    if args.watch and (args.paths or args.rebuild or args.dry_run or args.filter or args.confirm_deletes):
        raise InputError(
            "--watch follows the crawl in -dir, with that crawl's rules. It takes no paths, "
            "--rebuild, --dry-run, --filter or --confirm-deletes: run those by themselves."
        )
    config = sync_config(args, has_paths=bool(args.paths))
    # After a crawldb, Nutch's -dir names a folder of segments.
    more = [args.dir] if args.paths and segments_in(args.dir) else []
    paths = _sync_paths([*args.paths, *more], args.dir)
    paths.linkdb = args.linkdb or paths.linkdb
    if args.watch:
        return _watch(paths, config, as_json=args.json)
    if paths.segments:
        paths.segments = _without_unfetched(paths.segments)
    status = run_once(args, paths, config, rebuild=args.rebuild)
    if args.normalize:
        _warn_of_old_spellings(paths.crawldb or paths.crawl.crawldb, config)
    embeds = config["SEMANTIC_MODEL"] and not (args.paths or args.dry_run)
    return embed_after(args, status) if embeds else status


def _without_unfetched(segments: list[Segment]) -> list[Segment]:
    """As in `updatedb`, an abandoned fetchlist among fetched segments must not stop a script."""
    if not (fetched := [segment for segment in segments if segment.parts()]):
        return segments
    for segment in segments:
        if segment not in fetched:
            warn(f"Left out: {not_fetched(segment)}")
    return fetched


def _warn_of_old_spellings(crawldb: Path, config: Config) -> None:
    """URLs are normalised before they are fetched, so there are any only if the rules have changed since."""
    with connect(config) as sql:
        CrawlDb(crawldb, sql)
        count = normal_forms(sql, "SELECT url FROM url_states WHERE parsed_at IS NOT NULL", config).rows
    if count:
        warn(
            f"Pages indexed under a URL that the normalisers now change: {count:,}. "
            "`cobnut updatedb -normalize` makes them due under their new URLs."
        )


def _sync_paths(paths: Sequence[Path], folder: Path) -> SyncPaths:
    match paths:
        case []:
            return SyncPaths(CrawlDir(folder))
        case [crawl] if CrawlDb.exists(CrawlDir(crawl).crawldb):
            return SyncPaths(CrawlDir(crawl))
        case [crawldb, *rest] if CrawlDb.exists(crawldb):
            return _named(None, crawldb, rest)
        case [index, crawldb, *rest] if not Segment.exists(index) and not _is_segments(crawldb):
            return _named(index, crawldb, rest)
    named = _segments(paths)
    return SyncPaths(CrawlDir(named[0].path.absolute().parent.parent), segments=named)


def _named(index: Path | None, crawldb: Path, rest: list[Path]) -> SyncPaths:
    """`rest` is [LINKDB] [SEGMENT...]. A linkdb that is missing must not be mistaken for a segment."""
    has_linkdb = rest and (LinkDb.exists(rest[0]) or (index and rest[1:] and not _is_segments(rest[0])))
    linkdb = rest.pop(0) if has_linkdb else None
    return SyncPaths(CrawlDir(crawldb.absolute().parent), index, crawldb, linkdb, _segments(rest) or None)


def _is_segments(path: Path) -> bool:
    return Segment.exists(path) or bool(segments_in(path))


def _segments(paths: Sequence[Path]) -> list[Segment]:
    """A path is a segment, or a folder of them."""
    return [segment for path in paths for segment in segments_in(path) or [Segment(path)]]


def _watch(paths: SyncPaths, config: Config, *, as_json: bool) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        warn(f"Following the crawl in {paths.crawl.path}. Press Ctrl-C to stop.")
        last = None
        for report in watch_crawl(paths, config):
            if report.sent or report.deleted or report.attention != last:
                print_report(report, as_json=as_json)
                sys.stdout.flush()
            last = report.attention
    with paths.target(config) as target:
        return Exit.NEEDS_ATTENTION if target.pending_file.exists() else Exit.DONE
