"""Every everyday command, API route and page: on a tiny and a large crawl, and on both backends."""

import shutil
import time
from argparse import ArgumentParser
from contextlib import ExitStack, closing
from itertools import pairwise
from pathlib import Path
from shlex import split
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp

import psutil
import urllib3

from crawler.config.load import load_config
from indexer.backends import open_backend
from indexer.backends.base import Search
from indexer.query.clauses import Everything
from indexer.web.app import INDEX_PAGES, STORE_PAGES
from indexer.web.operators import LISTS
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
    "domainstats crawl/crawldb {out} host",
    "warc {out} {segment}",
    "updatehostdb --crawldb crawl/crawldb --hostdb {out}",
    "seeds",
    "normalizerchecker {url}",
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
    "recrawl {url}",
    "remove {url}",
    "remove --undo {url}",
)
PAGES = (
    "/",
    "/search?q=memory+type",
    "/search?q=the&offset=500&per_site=0",
    "/search?q=the&sort=newest&filetype=html&lang=en",
    "/search?q=how+do+I+find+the+type+of+a+value+in+memory",
    "/search?q=memroy",
    "/search.jsp?query=me*",
    "/explain?id={id}&q=the+of",
    "/cached?id={id}",
    "/copy?id={id}",
    "/download?id={id}",
    "/anchors?id={id}",
    "/overview",
    *LISTS,
    "/urls?show=content&contains=mem&page=1",
    "/urls?format=csv",
    "/healthz",
    "/metrics",
    "/why?url={url}",
    "/api/search?q=memory+type",
    "/api/search?q=%22of+the%22&limit=200&facets=host,lang",
    "/api/complete?q=me",
    "/api/complete?q=memory+ty",
    "/api/openapi.json",
    "/api/page?url={url}",
    "/widget.js",
    "/opensearch?q=memory+type",
    "/opensearch.xml",
)
#: The MCP server's tools, and their arguments.
TOOLS = {"search": {"query": "memory type"}, "read_page": {"url": "{url}"}}
_TEXT = "The memory of the type, number {}."
_VISITS = 5


def crawl(folder, seeds):
    measure(
        [BIN / "cobnut", "crawl", *seeds, "--scope", "host", "-delay", 0, "-depth", 100],
        folder,
        statuses=(0, 3),
    )


def subject_in(folder):
    with closing(open_backend(folder / "crawl/index", load_config())) as backend:
        ((_, best),) = backend.search(Search(Everything(1.0), limit=1)).documents
        print(f"{folder.name}: {backend.describe().documents:,} documents", flush=True)
    (folder / "page.html").write_text(page("A page", best.content))
    return {"url": best.url, "id": best.id, "segment": f"crawl/segments/{best.segment}"}


def time_commands(commands, folder, subject, options=()):
    for command in commands:
        out = Path(mkdtemp(dir=folder), "out")
        run = measure([BIN / "cobnut", *split(command.format_map(subject | {"out": out})), *options], folder)
        shutil.rmtree(out.parent)
        yield f"cobnut {command}", (run.seconds, run.cpu_seconds)


def requests(subject):
    for path in PAGES:
        yield path, {"method": "GET", "url": path.format_map(subject)}
    for name, arguments in TOOLS.items():
        call = {"name": name, "arguments": {key: it.format_map(subject) for key, it in arguments.items()}}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        headers = {"Accept": "application/json, text/event-stream"}
        yield f"/mcp {name}", {"method": "POST", "url": "/mcp", "json": body, "headers": headers}


def time_pages(folder, subject, options):
    """Each page's first visit, which may import a library, does not count."""
    options = (*options, "-s", "WEB_OPERATORS=everyone")
    with serving(folder / "crawl", *options) as (port, server), urllib3.PoolManager(retries=False) as pool:
        process = psutil.Process(server.pid)
        for path, request in requests(subject):
            clocks = []
            for _ in range(_VISITS + 1):
                answer = pool.request(**request | {"url": f"http://127.0.0.1:{port}{request['url']}"})
                assert answer.status == 200 and b'"isError":true' not in answer.data, (path, answer.data)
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
    parser.add_argument("--quick", action="store_true", help="the PostgreSQL manual as the large crawl")
    parser.add_argument("--embedded", action="store_true", help="start no OpenSearch")
    parser.add_argument("--cpu", action="store_true", help="Cobnut's CPU time, for a machine that is busy")
    args = parser.parse_args()
    assert {path.partition("?")[0] for path in PAGES} >= {*INDEX_PAGES, *STORE_PAGES}

    with ExitStack() as stack:
        scratch = stack.enter_context(TemporaryDirectory())
        tiny, large = Path(scratch, "tiny"), Path(scratch, "large")
        tiny.mkdir(), large.mkdir()
        paths = ["/", *(f"/{number}" for number in range(9))]
        site = Site({path: page(f"Page {path}", _TEXT.format(path), paths) for path in paths})
        stack.callback(site.stop)
        crawl(tiny, [site.url()])
        crawl(large, stack.enter_context(manuals.serving(["postgresql"] if args.quick else args.manuals)))
        server = None if args.embedded else stack.enter_context(running(JAVA))
        large_times = time_all(large, server)  # first, so that the tiny crawl too meets a warm server
        report(time_all(tiny, server), large_times, clock=int(args.cpu))


if __name__ == "__main__":
    main()
