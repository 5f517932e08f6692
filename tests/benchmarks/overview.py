"""How fast the operators' pages answer on a large crawl. The crawldb is generated, and has no segments."""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median

from crawler import clock
from crawler.config.load import load_config
from crawler.store.crawldb import LINKS, PAGES, RUNS, URLS, CrawlDb
from crawler.store.runs import NO_LIMIT, RunRecord
from crawler.store.sql import connect
from tests.support.web import add_documents, document, web_app


def generate(crawl, pages, hosts=200):
    """One page in fifty is not found, one host in fifty is down, and each page has five links."""
    now = clock.now()
    url = f"'http://site' || ({{0}}) % {hosts} || '.test/docs/page-' || ({{0}})".format
    with connect(load_config()) as sql, CrawlDb.writing(crawl / "crawldb", sql, create=True) as db:
        numbers = f"FROM range({pages}) AS numbers (n)"
        db.add(
            URLS,
            f"""SELECT {url("n")} AS url, 'site' || n % {hosts} || '.test' AS host, 0 AS hops, 1 AS score,
            1 + log10(n // {hosts} * 9 + 1)::INT AS depth,
            if(n < {hosts}, {now}, NULL) AS injected_at {numbers}""",
            distinct=True,
        )
        db.add(
            PAGES,
            f"""SELECT {url("n")} AS url, {now} AS run, {now} AS round_at, {now} + n AS attempted_at,
            CASE WHEN n % 50 = 7 THEN 'deferred' WHEN hash(n) % 50 = 0 THEN 'not_found' ELSE 'success' END
                AS outcome,
            if(outcome = 'not_found', 'db_gone', 'db_fetched') AS status, '' AS redirect, false AS noindex,
            if(outcome = 'success', '', outcome) AS reason, 20000 AS size, md5(n::VARCHAR) AS digest,
            if(outcome = 'not_found', NULL, {now}) AS parsed_at, parsed_at AS succeeded_at,
            86400 AS fetch_interval {numbers}""",
        )
        targets = url(f"(n + {hosts} * step * step) % {pages}")
        links = f"SELECT {url('n')} AS source, {targets} AS target {numbers}, range(1, 6) AS steps (step)"
        db.add(LINKS, links)
        db.add(RUNS, f"SELECT {now} AS started_at, {now + pages} AS finished_at, 3 AS exit_status")
        db.manifest.run = RunRecord(now, now + pages, NO_LIMIT)
        db.commit()
    add_documents(crawl, [document("http://site0.test/docs/page-0")])


def timed(app, path):
    began = time.perf_counter()
    answer = app.get(path)
    assert answer.status == 200, answer.text
    return (time.perf_counter() - began) * 1000, answer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1_000_000)
    pages = parser.parse_args().pages
    with tempfile.TemporaryDirectory() as scratch:
        generate(crawl := Path(scratch), pages)
        with web_app(crawl) as app:
            began, worked, counting = time.perf_counter(), time.process_time(), []
            while not counting or "Known URLs" not in counting[-1][1].text:
                counting.append(timed(app, "/overview"))
                time.sleep(0.2)
            seconds, cpu = time.perf_counter() - began, time.process_time() - worked
            print(f"{pages:,} pages: the first figures came after {seconds:.1f} s ({cpu:.1f} s of CPU)")
            times = [took for took, _ in counting]
            print(f"/overview while counting: first {times[0]:.0f} ms, median {median(times):.0f} ms")
            for path, repeats in (("/overview", 30), ("/metrics", 10), ("/urls?show=failed", 1)):
                times = [timed(app, path)[0] for _ in range(repeats)]
                print(f"{path}: median {median(times):.0f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    main()
