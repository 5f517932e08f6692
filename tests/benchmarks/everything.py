"""Every reading command, API route and page: on a tiny and a large crawl, and on both backends."""

import shutil
import time
from argparse import ArgumentParser
from contextlib import closing, nullcontext
from itertools import pairwise
from pathlib import Path
from shlex import split
from statistics import median
from tempfile import TemporaryDirectory

import psutil
import urllib3

from crawler.config.load import load_config
from indexer.backends import open_backend
from indexer.backends.base import Search
from indexer.query.clauses import Everything
from indexer.web.app import INDEX_PAGES, STORE_PAGES
from tests.benchmarks import manuals
from tests.benchmarks.elasticsearch import JAVA
from tests.benchmarks.measure import measure
from tests.benchmarks.search import serving
from tests.support.indexes import scratch_index
from tests.support.opensearch import running
from tests.support.programs import BIN
from tests.support.site import Site, page

#: These ask no index, and so are timed once. `{url}` and `{id}` are those of the best linked page.
CRAWL_COMMANDS = (
    "--help",
    "status",
    "brokenlinks",
    "readdb crawl -stats",
    "readdb crawl -url {url}",
    "readdb crawl -topN 100 {out}",
    "readdb crawl -dump {out}",
    "readlinkdb crawl -url {url}",
    "readlinkdb crawl -dump {out}",
    "readseg -list -dir crawl/segments",
    "readseg -get {segment} {url}",
    "readseg -dump {segment} {out}",
    "filterchecker {url}",
    "parsechecker page.html",
    "indexchecker page.html",
    "plugin",
    "kibana --print",
    "dedup crawl/index",
)
INDEX_COMMANDS = (
    "search memory type",
    "search memory type --explain",
    "search memroy",
    "inspect",
    "inspect --field content --prefix me",
    "inspect --url {url}",
    "why {url}",
    "why {url}-never-seen",
    "verify",
    "index",
    "index --dry-run",
    "clean",
)
PAGES = (
    "/",
    "/search?q=memory+type",
    "/search?q=the&offset=500&per_site=0",
    "/search?q=the&sort=newest&filetype=html&lang=en",
    "/search?q=memroy",
    "/search.jsp?query=me*",
    "/explain?id={id}&q=the+of",
    "/cached?id={id}",
    "/copy?id={id}",
    "/download?id={id}",
    "/anchors?id={id}",
    "/overview",
    "/why?url={url}",
    "/api/search?q=memory+type",
    "/api/search?q=%22of+the%22&limit=200&facets=host,lang",
    "/api/complete?q=me",
    "/api/complete?q=memory+ty",
    "/api/openapi.json",
    "/opensearch?q=memory+type",
    "/opensearch.xml",
)
_TEXT = "The memory of the type, number {}."
_VISITS = 5


def crawl(folder, seeds):
    measure([BIN / "cobnut", "crawl", *seeds, "-delay", 0, "-depth", 100], folder, statuses=(0, 3))


def subject_in(folder):
    with closing(open_backend(folder / "crawl/index", load_config())) as backend:
        ((_, best),) = backend.search(Search(Everything(1.0), limit=1)).documents
        print(f"{folder.name}: {backend.describe().documents:,} documents", flush=True)
    (folder / "page.html").write_text(page("A page", best.content))
    return {"url": best.url, "id": best.id, "segment": f"crawl/segments/{best.segment}", "out": "out"}


def time_commands(commands, folder, subject, options=()):
    for command in commands:
        run = measure([BIN / "cobnut", *split(command.format_map(subject)), *options], folder)
        shutil.rmtree(folder / "out", ignore_errors=True)
        yield f"cobnut {command}", (run.seconds, run.cpu_seconds)


def time_pages(folder, subject, options):
    """Each page's first visit, which may import a library, does not count."""
    options = (*options, "-s", "WEB_OPERATORS=everyone")
    with serving(folder / "crawl", *options) as (port, server), urllib3.PoolManager(retries=False) as pool:
        process = psutil.Process(server.pid)
        for path in PAGES:
            clocks = []
            for _ in range(_VISITS + 1):
                answer = pool.request("GET", f"http://127.0.0.1:{port}{path.format_map(subject)}")
                assert answer.status == 200, (path, answer.data)
                clocks.append((time.perf_counter(), sum(process.cpu_times()[:2])))
            seconds = median(later[0] - earlier[0] for earlier, later in pairwise(clocks))
            yield path, (seconds, (clocks[-1][1] - clocks[0][1]) / _VISITS)


def time_all(folder, server):
    """Return seconds and CPU seconds, by backend and by what was timed."""
    subject = subject_in(folder)
    embedded = dict(time_commands(CRAWL_COMMANDS + INDEX_COMMANDS, folder, subject))
    times = {"embedded": embedded | dict(time_pages(folder, subject, ())), "server": {}}
    if server:
        with scratch_index(server) as url:
            options = ("--index", url)
            measure([BIN / "cobnut", "index", *options], folder)
            times["server"] |= time_commands(INDEX_COMMANDS, folder, subject, options)
            times["server"] |= time_pages(folder, subject, options)
    return times


def report(tiny, large, clock):
    print(f"\n{'milliseconds':<56}" + "".join(f"{f'{it}: tiny':>16}{'large':>8}{'ratio':>7}" for it in tiny))
    for name in tiny["embedded"]:
        pairs = ((tiny[it][name][clock], large[it][name][clock]) for it in tiny if name in tiny[it])
        cells = (
            f"{few * 1e3:>16,.1f}{many * 1e3:>8,.0f}{many / max(few, 1e-3):>7.1f}" for few, many in pairs
        )
        print(f"{name:<56}{''.join(cells)}")


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--manuals", nargs="+", choices=manuals.MANUALS, default=["linux", "rust"])
    parser.add_argument("--dir", type=Path, help="take a copy of this crawl as the large one")
    parser.add_argument("--quick", action="store_true", help="the PostgreSQL manual as the large crawl")
    parser.add_argument("--embedded", action="store_true", help="start no OpenSearch")
    parser.add_argument("--cpu", action="store_true", help="Cobnut's CPU time, for a machine that is busy")
    args = parser.parse_args()
    assert {path.partition("?")[0] for path in PAGES} == {*INDEX_PAGES, *STORE_PAGES}

    with TemporaryDirectory() as scratch:
        tiny, large = Path(scratch, "tiny"), Path(scratch, "large")
        tiny.mkdir(), large.mkdir()
        paths = ["/", *(f"/{number}" for number in range(9))]
        site = Site({path: page(f"Page {path}", _TEXT.format(path), paths) for path in paths})
        crawl(tiny, [site.url()])
        site.stop()
        if args.dir:
            shutil.copytree(args.dir, large / "crawl")
            measure([BIN / "cobnut", "index"], large)  # another version may have made its index
        else:
            with manuals.serving(["postgresql"] if args.quick else args.manuals) as seeds:
                crawl(large, seeds)
        with nullcontext() if args.embedded else running(JAVA) as server:
            large_times = time_all(large, server)  # first, so that the tiny crawl too meets a warm server
            report(time_all(tiny, server), large_times, clock=int(args.cpu))


if __name__ == "__main__":
    main()
