"""`cobnut index` on a generated crawl: the first sync, one with nothing to do, and one after a small change.

It runs at a tenth of the size too, to show how time and memory grow.
"""

import random
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.measure import measure
from tests.support.crawls import MadeCrawl, fetched
from tests.support.programs import BIN

PAGES_PER_SEGMENT = 20_000
PAGES_PER_HOST = 500
LINKS = 25
WORDS = [f"word{number}" for number in range(20_000)]


def address(number):
    return f"http://site{number // PAGES_PER_HOST}.test/section/page-{number}.html"


def generated(number, pages, chance):
    """One page in twenty is a copy of another."""
    text = f"copy {number // 40}" if number % 20 == 19 else " ".join(chance.choices(WORDS, k=300))
    links = [(address(chance.randrange(pages)), chance.choice(WORDS)) for _ in range(LINKS)]
    return fetched(address(number), text, title=f"Page {number}", links=links)


def make_crawl(folder, pages):
    crawl, chance = MadeCrawl(folder / "crawl"), random.Random(1)
    for start in range(0, pages, PAGES_PER_SEGMENT):
        numbers = range(start, min(start + PAGES_PER_SEGMENT, pages))
        crawl.add(*(generated(number, pages, chance) for number in numbers))
    return crawl


def run(pages):
    with TemporaryDirectory() as folder:
        crawl = make_crawl(Path(folder), pages)
        command = [BIN / "cobnut", "index"]
        results = {"first": measure(command, folder), "unchanged": measure(command, folder)}
        crawl.add(*(generated(number, pages, random.Random(number)) for number in range(0, pages, 1000)))
        results["0.1% changed"] = measure(command, folder)
    for name, it in results.items():
        print(
            f"{pages:>9,} pages, {name:<13}{it.seconds:7.2f} s ({it.seconds / results['first'].seconds:.2f} "
            f"of the first) {it.cpu_seconds:7.2f} s CPU {it.megabytes:5.0f} MB   {it.stdout.splitlines()[0]}"
        )


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1_000_000)
    parser.add_argument("--quick", action="store_const", const=20_000, dest="pages")
    pages = parser.parse_args().pages
    run(pages // 10)
    run(pages)


if __name__ == "__main__":
    main()
