"""The options and output that `index` and `clean` share."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from crawler.commands.options import CommandParser
from crawler.commands.output import say, say_json, warn
from crawler.config import Config
from crawler.errors import Exit
from indexer.commands._index_args import config_with_index
from indexer.sync.plan import Change
from indexer.sync.report import SyncReport
from indexer.sync.update import SyncPaths, preview_update, update_index


def add_sync_options(parser: CommandParser) -> None:
    parser.add_dir()
    parser.add_index()
    parser.add_argument("--filter", type=Path, metavar="FILE", help="replace the crawl's URL rules")
    parser.add_argument("--dry-run", action="store_true", help="list the changes without making them")
    parser.add_argument("--confirm-deletes", action="store_true", help="apply deletions that are held")
    parser.add_dask()
    parser.add_json()
    parser.add_settings()


def sync_config(args: Namespace, *, has_paths: bool) -> Config:
    confirmed = args.confirm_deletes or None
    return config_with_index(args, use_remembered=not has_paths, INDEX_CONFIRM_DELETES=confirmed)


def run_once(args: Namespace, paths: SyncPaths, config: Config, *, rebuild: bool = False) -> int:
    if args.dry_run:
        changes = preview_update(paths, config, filter_file=args.filter, rebuild=rebuild)
        _print_changes(changes, as_json=args.json)
        return Exit.DONE
    report = update_index(paths, config, filter_file=args.filter, rebuild=rebuild)
    print_report(report, as_json=args.json)
    return Exit.NEEDS_ATTENTION if report.attention else Exit.DONE


def print_report(report: SyncReport, *, as_json: bool) -> None:
    if as_json:
        say_json(asdict(report))
    else:
        say(
            f"Documents: {report.indexed:,}. Sent: {report.sent:,}. Deleted: {report.deleted:,}. "
            f"Duplicates: {report.duplicates:,}."
        )
        for reason, count in report.left_out.items():
            say(f"Left out, {reason}: {count:,}.")
    for line in (*report.remarks, *report.attention):
        warn(line)


def _print_changes(planned: Iterable[Change], *, as_json: bool) -> None:
    counts = Counter(dict.fromkeys(("add", "update", "delete", "hold", "postpone"), 0))
    changes = []
    for change in planned:
        counts[change.action] += 1
        if as_json:
            changes.append(asdict(change))
        else:
            say("\t".join(filter(None, (change.action, change.url, change.reason, change.detail))))
    if as_json:
        say_json({**counts, "changes": changes})
    else:
        warn(
            "Nothing was changed. " + " ".join(f"To {action}: {count:,}." for action, count in counts.items())
        )
