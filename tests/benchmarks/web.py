"""`cobnut crawl` on a generated web: a long crawl, a polite one, and one with a host that lags."""

import json
import subprocess
import time
from argparse import ArgumentParser
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.benchmarks.generated import Web, serving
from tests.support.programs import Program


@dataclass
class Observed:
    #: When each page was served, leaving out the first host if it is odd.
    times: list = field(default_factory=list)
    #: Time and megabytes of all the crawl's processes.
    memory: list = field(default_factory=list)
    seconds: float = 0
    cpu_seconds: float = 0
    summary: dict = field(default_factory=dict)

    def rate(self, start, end):
        """Return pages a second between two shares of all pages."""
        first, last = int(start * len(self.times)), int(end * len(self.times)) - 1
        return (last - first) / (self.times[last] - self.times[first])


@contextmanager
def crawling(web, options):
    with TemporaryDirectory() as scratch, serving(web, log := Path(scratch, "log")) as homes:
        Path(scratch, "seeds.txt").write_text("\n".join(homes))
        arguments = ("crawl", "seeds.txt", "-depth", 10, "--json", *options)
        with Program("cobnut", scratch).start(*arguments, stderr=subprocess.DEVNULL) as crawl:
            try:
                yield crawl, log
            finally:
                crawl.kill()


def observe(web, *options, to_the_end=True):
    """Unless `to_the_end`, stop when the ordinary hosts have served their last page."""
    seen, began, wanted = Observed(), time.time(), (web.hosts - bool(web.odd)) * web.pages
    with crawling(web, options) as (crawl, log), log.open() as served:
        process = psutil.Process(crawl.pid)
        while crawl.poll() is None and (to_the_end or len(seen.times) < wanted):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                seen.memory.append((time.time(), sum(it.memory_info().rss for it in family) / 1e6))
                seen.cpu_seconds = sum(sum(it.cpu_times()[:4]) for it in family)
            time.sleep(0.5)
            lines = map(str.split, served.readlines())
            seen.times += [float(moment) for moment, host in lines if host != "0" or not web.odd]
        seen.seconds = time.time() - began
        if len(seen.times) < wanted:
            raise SystemExit(f"Only {len(seen.times):,} of {wanted:,} pages were fetched.")
        if to_the_end:
            seen.summary = json.loads(crawl.stdout.read())
    return seen


def long(hosts, pages):
    seen = observe(Web(hosts, pages), "-delay", 0)
    print(f"\n{len(seen.times):,} pages on {hosts:,} hosts, {seen.summary['indexed']:,} indexed: ", end="")
    print(f"{seen.seconds:.0f} s, {seen.cpu_seconds:.0f} s of CPU\n  tenth  pages/s  most MB")
    for tenth in range(10):
        start, end = (seen.times[max(0, len(seen.times) * edge // 10 - 1)] for edge in (tenth, tenth + 1))
        megabytes = max((size for moment, size in seen.memory if start <= moment <= end + 1), default=0)
        print(f"  {tenth + 1:>5}{seen.rate(tenth / 10, (tenth + 1) / 10):>9.0f}{megabytes:>9.0f}")
    print(f"  indexing{max(size for moment, size in seen.memory if moment > seen.times[-1] - 1):>15.0f}")
    print(f"  last tenth against first: {seen.rate(0.9, 1) / seen.rate(0, 0.1):.2f} (goal: 0.80)")


def polite(hosts, pages):
    rate = observe(Web(hosts, pages), "-delay", 1, to_the_end=False).rate(0, 1)
    print(
        f"\n{hosts} hosts, 1 s apart: {rate:.0f} pages/s, {rate / hosts:.2f} of what is allowed (goal: 0.90)"
    )


def lagging(hosts, pages):
    print(f"\n{hosts} hosts, 1 s apart: seconds from the first page to the ordinary hosts' last")
    spans = {}
    for odd in ("", "slow", "dead", "huge"):
        times = observe(Web(hosts, pages, odd), "-delay", 1, to_the_end=False).times
        spans[odd] = times[-1] - times[0]
        against = f"{spans[odd] / spans['']:>7.2f}x (goal: 1.10)" if odd else ""
        print(f"  {f'one {odd} host' if odd else 'all alike':<16}{spans[odd]:>7.1f}{against}", flush=True)


#: Name -> function, and hosts with pages a host: at full size, and with --quick.
CASES = {
    "long": (long, (2000, 500), (200, 100)),
    "polite": (polite, (500, 100), (100, 15)),
    "lagging": (lagging, (200, 40), (20, 12)),
}


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--hosts", type=int)
    parser.add_argument("--pages", type=int, help="on each host")
    parser.add_argument("--quick", action="store_true")
    args = parser.parse_args()
    for name in args.only:
        case, full, quick = CASES[name]
        hosts, pages = quick if args.quick else full
        case(args.hosts or hosts, args.pages or pages)


if __name__ == "__main__":
    main()
