"""Refresh the unchanged manuals, and compare that with their first crawl."""

import json
import tempfile
from argparse import ArgumentParser
from pathlib import Path

import psutil

from tests.benchmarks import manuals
from tests.benchmarks.crawl import DEPTH
from tests.benchmarks.measure import measure
from tests.support.nightly import disk_use
from tests.support.programs import BIN


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="the Python and PostgreSQL manuals only")
    parser.add_argument("--manuals", nargs="+", choices=manuals.MANUALS)
    parser.add_argument("--repeat", type=int, default=3, help="refreshes")
    args = parser.parse_args()

    names = args.manuals or (manuals.QUICK if args.quick else manuals.MAIN)
    with manuals.serving(names) as seeds, tempfile.TemporaryDirectory() as scratch:
        command, first = [BIN / "cobnut", "crawl", *seeds, "-delay", 0, "-depth", DEPTH, "--json"], None
        for refresh in [[], *[["--refresh"]] * args.repeat]:
            served = bytes_served()
            run = measure([*command, *refresh], scratch)
            costs = run.seconds, run.cpu_seconds, (bytes_served() - served) / 1e6
            first, summary = first or costs, json.loads(run.stdout)
            shares = ", ".join(
                f"{cost:.1f} {unit} ({cost / base:.1%})"
                for cost, base, unit in zip(costs, first, ("s", "CPU s", "MB served"), strict=True)
            )
            counts = ", ".join(f"{summary[name]} {name}" for name in ("fetched", "unchanged", "sent"))
            disk = disk_use(Path(scratch)) / 1e6
            print(
                f"{'refresh' if refresh else 'first':<8} {shares}; {counts}; {disk:.0f} MB on disk",
                flush=True,
            )


def bytes_served():
    """Count all that our nginx has written, with the headers."""
    servers = [child for child in psutil.Process().children(recursive=True) if child.name() == "nginx"]
    return sum(server.io_counters().write_chars for server in servers)


if __name__ == "__main__":
    main()
