"""`cobnut index --index` on the manuals, beside a replay of the very same bulk requests, ready-made.

Then the indexer's peak memory on a generated crawl, and on one ten times as large.
"""

import time
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import settings
from crawler.config.load import load_config
from indexer.backends.elastic import ElasticBackend
from tests.benchmarks import manuals
from tests.benchmarks.measure import measure
from tests.benchmarks.sync import make_crawl
from tests.support.indexes import ask, scratch_index
from tests.support.opensearch import running
from tests.support.programs import BIN
from tests.support.relay import Relay

JAVA = "-Xms1g -Xmx1g -XX:+UseG1GC"


def index(folder, url):
    return measure([BIN / "cobnut", "index", "--index", url], folder)


def record(server, folder):
    """Index once through a relay, which also warms the server up. Return each request's index and body."""
    relay = Relay(
        server, maker="opensearch" if "distribution" in ask("GET", server)["version"] else "elasticsearch"
    )
    with scratch_index(server) as url:
        index(folder, relay.front(url))
    relay.stop()
    return [("-health" if "-health/" in asked.path else "", asked.body) for asked in relay.bulks()]


def replay(server, requests):
    """Return the seconds until all is searchable, with as many requests in flight as the indexer has."""
    threads = settings.ELASTICSEARCH_BULK_THREADS
    with (
        scratch_index(server) as url,
        closing(ElasticBackend.from_settings(load_config(None, {"INDEX_URL": url}))) as backend,
        ThreadPoolExecutor(threads) as pool,
    ):
        backend.check()

        def send(request):
            suffix, body = request
            if ask("POST", f"{url}{suffix}/_bulk?filter_path=errors", body)["errors"]:
                raise RuntimeError("the server refused part of the replay")

        began = time.perf_counter()
        list(pool.map(send, requests))
        ask("POST", f"{url}*/_refresh")
        return time.perf_counter() - began


def speed(server, names, rounds):
    with TemporaryDirectory() as folder:
        with manuals.serving(names) as seeds:
            measure([BIN / "cobnut", "crawl", *seeds, "-depth", 30, "-delay", 0], folder)
        requests = record(server, folder)
        replays, firsts, repeats = [], [], []
        for _ in range(rounds):
            replays.append(replay(server, requests))
            with scratch_index(server) as url:
                firsts.append(index(folder, url))
                repeats.append(index(folder, url))
    floor = median(replays)
    megabytes = sum(len(body) for _, body in requests) / 1e6
    print(f"{'replay':<10}{floor:7.2f} s   {len(requests)} requests, {megabytes:.0f} MB; median of {rounds}")
    for name, runs in (("first", firsts), ("unchanged", repeats)):
        run = sorted(runs, key=lambda it: it.seconds)[rounds // 2]
        print(
            f"{name:<10}{run.seconds:7.2f} s   {run.seconds / floor:.2f} of the replay, "
            f"{run.cpu_seconds:.2f} s CPU, {run.megabytes:.0f} MB   {run.stdout.splitlines()[0]}",
            flush=True,
        )


def memory(server, pages):
    for count in (pages // 10, pages):
        with TemporaryDirectory() as folder, scratch_index(server) as url:
            make_crawl(Path(folder), count)
            print(f"{count:>9,} generated pages: {index(folder, url).megabytes:.0f} MB", flush=True)


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="two small manuals, one round, and 10,000 pages")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--pages", type=int, help="the larger generated crawl (default: 145,000); 0 for none")
    args = parser.parse_args()
    pages = args.pages if args.pages is not None else 10_000 if args.quick else 145_000
    with running(JAVA) as server:
        if args.rounds:
            speed(server, manuals.QUICK if args.quick else manuals.MAIN, 1 if args.quick else args.rounds)
        if pages:
            memory(server, pages)


if __name__ == "__main__":
    main()
