"""Both errors of trap detection, in real crawls: what endless sites cost, and what honest ones lose."""

import json
import tempfile
from argparse import ArgumentParser

from tests.benchmarks import manuals
from tests.benchmarks.measure import measure
from tests.support.programs import BIN
from tests.support.site import Reply, Site, page
from tests.support.traps import ENDLESS, HONEST, walk

#: An endless site ends here, so that a trap that is missed does not stop the benchmark.
GIVE_UP = 10_000
#: A chain costs a round of the crawl for each page.
_LONG_CHAINS = ("a counter", "1,200 identical lists of different items")


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="no long chains, and two manuals")
    parser.add_argument("--manuals", nargs="*", choices=manuals.MANUALS)
    parser.add_argument("--sites", nargs="*", choices=[*ENDLESS, *HONEST], metavar="NAME")
    args = parser.parse_args()

    usual = [name for name in (*ENDLESS, *HONEST) if not (args.quick and name in _LONG_CHAINS)]
    for name in usual if args.sites is None else args.sites:
        start, pages = (ENDLESS | HONEST)[name]
        fetched, trapped = crawl_made_site(start, pages)
        size = "endless" if name in ENDLESS else len(walk(start, pages, GIVE_UP))
        print(f"{name:<50} {fetched:6} of {size:>7} fetched, {trapped:5} ruled out", flush=True)
    usual = manuals.QUICK if args.quick else manuals.MANUALS
    for name in usual if args.manuals is None else args.manuals:
        with manuals.serving([name]) as [seed]:
            fetched, trapped = crawl(seed)
        print(f"{f'the manual {name}':<50} {fetched:6} {'':10} fetched, {trapped:5} ruled out", flush=True)


def crawl_made_site(start, pages):
    def answer(asked):
        is_over = len(site.asked) > GIVE_UP or ("no-such-page" in asked.path and start != "/docs/")
        return Reply("", 404) if is_over else page(*pages(asked.path))

    site = Site({"/robots.txt": ""}, fallback=answer)
    try:
        return crawl(site.url(start))
    finally:
        site.stop()


def crawl(seed):
    with tempfile.TemporaryDirectory() as scratch:
        command = [BIN / "cobnut", "crawl", seed, "-delay", 0, "-depth", GIVE_UP, "-s", "INDEXER=", "--json"]
        summary = json.loads(measure(command, scratch).stdout)
    skipped = summary["reasons"].get("skipped", [])
    return summary["fetched"], sum(it["count"] for it in skipped if it["reason"].startswith("a trap"))


if __name__ == "__main__":
    main()
