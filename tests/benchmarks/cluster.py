"""The Redis frontier: what it costs, how it scales, and what a killed worker loses, beside scrapy-redis."""

import json
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

from tests.benchmarks import manuals
from tests.benchmarks.measure import measure
from tests.support.cluster import Cluster, crawldb_rows
from tests.support.programs import BIN, ROOT
from tests.support.redis import RedisServer, wait_until
from tests.support.site import Site, page

LATENCY = 0.2
HOSTS = 32
WORKERS_ONLY = ("-s", "CLUSTER_COORDINATOR_FETCHES=false")
NO_INDEX = ("-s", "INDEXER=")


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="two manuals, and fewer slow pages")
    parser.add_argument("--pages", type=int, help="slow pages for each worker (default: 1600; quick: 480)")
    parser.add_argument("--threads", type=int, default=16, help="requests at once for each worker")
    parser.add_argument("--repeat", type=int, default=3, help="runs for CPU, of which the median counts")
    parser.add_argument("--only", choices=["overhead", "costs", "scaling"])
    args = parser.parse_args()
    if args.only != "scaling":
        with manuals.serving(manuals.QUICK if args.quick else manuals.MAIN) as seeds:
            crawl = ("crawl", *seeds, "-delay", 0, "-depth", 100, "--json")
            if args.only != "costs":
                overhead(crawl, args.repeat)
            if args.only != "overhead":
                costs(crawl)
                memory()
    if args.only in (None, "scaling"):
        scaling(args.pages or (480 if args.quick else 1600), args.threads)


@contextmanager
def fresh_cluster():
    with tempfile.TemporaryDirectory() as scratch:
        cluster = Cluster(RedisServer(Path(scratch, "redis")), Path(scratch))
        try:
            yield cluster
        finally:
            cluster.stop()
            cluster.redis.stop()


def run(cluster, *args):
    return measure([BIN / "cobnut", *args], cluster.folder)


def cpu_of(redis):
    used = redis.client.info("cpu")
    return used["used_cpu_sys"] + used["used_cpu_user"]


def overhead(crawl, repeat):
    alone, shared = [], []
    for _ in range(repeat):
        with fresh_cluster() as cluster:
            first = run(cluster, *crawl, "-dir", "alone", "-s", "FETCHER_PROCESSES=1")
            alone.append(first.cpu_seconds)
            shared.append(run(cluster, *crawl, "--redis", cluster.url).cpu_seconds + cpu_of(cluster.redis))
    pages, alone, shared = json.loads(first.stdout)["fetched"], median(alone), median(shared)
    print(
        f"{pages:,} pages, CPU ms a page: {1000 * alone / pages:.2f} in one process, "
        f"{1000 * shared / pages:.2f} through Redis, with Redis's own: {shared / alone - 1:+.0%}",
        flush=True,
    )


def costs(crawl):
    """Each role's CPU, start-up included, and the bytes that stay."""
    with fresh_cluster() as cluster:
        crawling = cluster.coordinator(*crawl, *WORKERS_ONLY, *NO_INDEX)
        cpu = {"worker": run(cluster, "worker", "--once", "--redis", cluster.url).cpu_seconds}
        cpu["coordinator"] = crawling.cpu_seconds_at_end()
        cpu["Redis"] = cpu_of(cluster.redis)
        cpu["indexing"] = run(cluster, "index", "-dir", "crawl").cpu_seconds
        rows = crawldb_rows(folder := cluster.folder / "crawl")
        pages = sum(row[3] == "success" for row in rows)
        print(
            f"{pages:,} pages, CPU ms a page:",
            *(f"{role} {1000 * s / pages:.2f};" for role, s in cpu.items()),
        )
        sizes = {
            pattern: sum(file.stat().st_size for file in folder.glob(f"{pattern}/**/*") if file.is_file())
            for pattern in ("segments/*/content", "segments", "crawldb", "linkdb", "index")
        }
        print("Bytes a page:", *(f"{name} {size // pages:,};" for name, size in sizes.items()), flush=True)


def memory(count=20_000):
    for hosts in (100, count):
        with fresh_cluster() as cluster:
            # No worker comes, so nothing is fetched.
            urls = (
                f"https://www.site{n % hosts:05}.test/section/a-title-of-usual-length-{n}"
                for n in range(count)
            )
            (cluster.folder / "seeds.txt").write_text("\n".join(urls))
            client = cluster.redis.client
            before = client.info("memory")["used_memory"]
            cluster.coordinator("crawl", "seeds.txt", *WORKERS_ONLY).wait_to_say("Waiting for workers")
            tasks = client.hlen(f"cobnut:{client.zrange('cobnut:crawls', 0, 0)[0].decode()}:tasks")
            used = client.info("memory")["used_memory"] - before
            print(f"Redis bytes a task, {tasks:,} tasks on {hosts:,} hosts: {used // tasks}", flush=True)


def scaling(pages_each, threads):
    print(f"Servers that answer in {LATENCY} s, {threads} requests at once for each worker:")
    for name, fetch in (("cobnut", ours), ("scrapy-redis", stock)):
        rates = {}
        for workers, kills in ((1, False), (4, False), (4, True)):
            with slow_sites(pages_each * workers) as (urls, asked), fresh_cluster() as cluster:
                kill_now = (lambda: len(asked) > len(urls) // 3) if kills else None
                lost = len(set(urls) - fetch(cluster, urls, workers, threads, kill_now))
                if not kills:
                    rates[workers] = steady_rate(asked)
                figure = "one killed" if kills else f"{rates[workers]:.0f} pages/s"
                print(f"  {name:<13} {workers} workers, {figure}: {lost} of {len(urls):,} lost", flush=True)
        print(f"  {name:<13} four workers fetch {rates[4] / rates[1]:.2f} times what one does")


def steady_rate(times):
    """Over the middle 80% of the requests, since start and end weigh little in a long crawl."""
    middle = sorted(times)[len(times) // 10 : -len(times) // 10]
    return (len(middle) - 1) / (middle[-1] - middle[0])


@contextmanager
def slow_sites(pages):
    """Yield the URLs, and a list that gets the time of each request for one."""
    times = []

    def slowly(asked):
        times.append(asked.at)
        time.sleep(LATENCY)
        return page(asked.path, asked.headers["Host"])

    with ExitStack() as stack:
        sites = [Site({"/robots.txt": ""}, host=f"127.0.1.{n + 1}", fallback=slowly) for n in range(HOSTS)]
        for site in sites:
            stack.callback(site.stop)
        yield [sites[n % HOSTS].url(f"/{n}") for n in range(pages)], times


def ours(cluster, urls, count, threads, kill_now):
    (cluster.folder / "seeds.txt").write_text("\n".join(urls))
    workers = cluster.waiting_workers(*map(str, range(count)), options=("--once", "--threads", threads))
    crawling = cluster.coordinator("crawl", "seeds.txt", "-delay", 0, *WORKERS_ONLY, *NO_INDEX)
    if kill_now:
        wait_until(kill_now)
        workers[0].process.kill()
    crawling.end()
    return {row[0] for row in crawldb_rows(cluster.folder / "crawl") if row[3] == "success"}


def stock(cluster, urls, count, threads, kill_now):
    (output := cluster.folder / "fetched.txt").touch()
    command = [sys.executable, "-m", "tests.benchmarks.stock_redis", cluster.url, str(threads), output]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with ExitStack() as stack:
        workers = [stack.enter_context(subprocess.Popen(command, cwd=ROOT, **pipes)) for _ in range(count)]
        for worker in workers:
            stack.callback(worker.kill)
            worker.stdout.readline()
        # Each queues a share, since one that finds the queue empty would sleep for five seconds.
        for number, worker in enumerate(workers):
            worker.stdin.write("\n".join(urls[number::count]).encode())
        for worker in workers:
            worker.stdin.close()
        if kill_now:
            wait_until(kill_now)
            workers[0].kill()
        wait_until(lambda: output.stat().st_size and time.time() - output.stat().st_mtime > 6, 600)
    return set(output.read_text().split())


if __name__ == "__main__":
    main()
