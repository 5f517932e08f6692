"""Every way to fetch the same site, against `cobnut crawl`."""

from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks import manuals
from tests.benchmarks.crawl import fetched_urls
from tests.benchmarks.measure import measure
from tests.support.programs import BIN

CRAWLS = (
    "cobnut crawl {seed} -delay 0 -depth 100",
    "cobnut crawl {seed} -delay 0 -depth 100 -topN 100000 -dir levels",
    "scrapy crawl site -a seeds={seed} -a delay=0 -a depth=100 -a dir=spider",
    "scrapy crawl site -a seeds={seed} -a delay=0 -a depth=100 -a dir=feed -o items.jl",
    "cobnut crawl -delay 0 --refresh",
    "cobnut crawl -delay 0",
)
#: Each group works on a new segment that lists the crawl's pages.
SEGMENT_STEPS = (
    ["cobnut fetch {segment} -delay 0"],
    ["scrapy crawl segment -a segment={segment} -a delay=0"],
    ["cobnut fetch {segment} -delay 0 -noParsing", "cobnut parse {segment}"],
)


def run(command, folder, **names):
    program, *arguments = command.format(**names).split()
    return measure([BIN / program, *arguments], folder)


def time_all(seed, folder):
    for command in CRAWLS:
        yield command, run(command, folder, seed=seed)
    pages = fetched_urls(folder / "crawl")
    print(f"\n{len(pages):,} pages")
    (folder / "pages.txt").write_text("\n".join(pages))
    for number, commands in enumerate(SEGMENT_STEPS):
        run(f"cobnut freegen pages.txt segments{number}", folder)
        [segment] = folder.glob(f"segments{number}/2*")
        for command in commands:
            yield command, run(command, folder, segment=segment)


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--manuals", nargs="+", choices=manuals.MANUALS, default=["linux", "rust", "boost"])
    parser.add_argument("--quick", action="store_const", const=["postgresql"], dest="manuals")
    names = parser.parse_args().manuals
    with manuals.serving(names) as seeds:
        for name, seed in zip(names, seeds, strict=True):
            with TemporaryDirectory() as scratch:
                times = dict(time_all(seed, Path(scratch)))
            print(f"{name:<86}{'wall s':>8}{'CPU s':>8}{'ratio':>7}")
            for command, took in times.items():
                ratio = took.seconds / times[CRAWLS[0]].seconds
                print(f"{command:<86}{took.seconds:>8.1f}{took.cpu_seconds:>8.1f}{ratio:>7.2f}", flush=True)


if __name__ == "__main__":
    main()
