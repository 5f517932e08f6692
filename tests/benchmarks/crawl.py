"""The main benchmark: seeds to a searchable index, against peers that only crawl."""

import json
import os
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from statistics import median

from crawler.config.load import load_config
from crawler.store.crawldb import CrawlDb
from crawler.store.sql import connect
from crawler.urls.normalize import Normalizer
from tests.benchmarks import manuals, saved_pages
from tests.benchmarks.floor import floor
from tests.benchmarks.measure import measure
from tests.support.programs import BIN

DEPTH = 100  # deeper than any page of the manuals


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="the Python and PostgreSQL manuals only")
    parser.add_argument("--manuals", nargs="+", choices=manuals.MANUALS)
    parser.add_argument(
        "--web", metavar="ARCHIVE", help="a tar archive of real web pages, in place of the manuals"
    )
    parser.add_argument("--peers", nargs="*", choices=["scrapy", "crawlee"], default=["scrapy", "crawlee"])
    parser.add_argument("--repeat", type=int, default=3, help="our runs, of which the median counts")
    args = parser.parse_args()

    if args.web:
        names, depth = [Path(args.web).name], saved_pages.DEPTH
        serving = saved_pages.serving(args.web)
    else:
        names, depth = args.manuals or (manuals.QUICK if args.quick else manuals.MAIN), DEPTH
        serving = manuals.serving(names)
    with serving as seeds, tempfile.TemporaryDirectory() as scratch:
        # The pages link to the real web, so each crawler is told to keep to our servers.
        options = ["--scope", "prefix" if args.web else "host", "-delay", 0, "-depth", depth, "--json"]
        command = [BIN / "cobnut", "crawl", *seeds, *options, "-dir"]
        runs = [measure([*command, f"crawl{number}"], scratch) for number in range(args.repeat)]
        ours, pages = median(run.seconds for run in runs), fetched_urls(Path(scratch, "crawl0"))
        print(
            f"{', '.join(names)}: {json.loads(runs[0].stdout)['bytes'] / 1e6:.0f} MB, {os.cpu_count()} cores"
        )
        for run in runs:
            report("cobnut", run, len(pages))

        bare = floor(sorted(pages))
        least = sum(bare.values()) / os.cpu_count()
        parts = ", ".join(f"{name} {seconds:.1f}" for name, seconds in bare.items())
        cpu_ratio = median(run.cpu_seconds for run in runs) / sum(bare.values())
        print(f"floor    {least:7.1f} s {sum(bare.values()):7.1f} CPU s ({parts})")
        print(
            f"  cobnut takes {ours / least:.1f} times as long, and {cpu_ratio:.1f} times the CPU", flush=True
        )

        for peer in args.peers:
            output = Path(scratch, f"{peer}.jl")
            command = [sys.executable, "-m", "tests.benchmarks.peers", peer, output, depth, *seeds]
            run = measure(command, scratch)
            theirs = urls_in(output)
            report(peer, run, len(theirs))
            missed = sorted(theirs - pages)
            print(
                f"  cobnut is {run.seconds / ours:.1f} times as fast, and misses {len(missed)} {missed[:3]}"
            )


def report(name, run, pages):
    costs = f"{run.seconds:7.1f} s {run.cpu_seconds:7.1f} CPU s {run.megabytes:6.0f} MB"
    print(f"{name:<8} {costs} {pages:7} pages", flush=True)


def fetched_urls(crawl):
    with connect(load_config()) as sql:
        CrawlDb(crawl / "crawldb", sql)
        return {
            url for (url,) in sql.execute("SELECT url FROM crawldb WHERE parsed_at IS NOT NULL").fetchall()
        }


def urls_in(output):
    normalize = Normalizer.from_settings(load_config()).normalize
    with output.open() as lines:
        return {normalize(json.loads(line)["url"]) for line in lines}


if __name__ == "__main__":
    main()
