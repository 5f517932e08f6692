"""Both kinds of soft-404 error, on real manuals served with different answers to unknown addresses."""

import random
import re
from argparse import ArgumentParser
from itertools import count
from pathlib import Path

from crawler.records import Outcome
from tests.benchmarks.manuals import folder_of
from tests.support.fetching import Session
from tests.support.site import Reply, Site

MISSING = 100


def answers(home):
    """Error pages wear the site's own design, so most of their bytes are those of a real page."""
    tickets = count()

    def dressed(title, text):
        titled = re.sub(rb"(?s)<title>.*?</title>", b"<title>%b</title>" % title.encode(), home)
        return titled.replace(b"</body>", f"<p>{text}</p></body>".encode())

    return {
        "status 404": Reply("Not found", 404),
        "says not found": dressed("Page not found", "Sorry."),
        "says so, repeats the address": lambda asked: dressed("Error 404", f"{asked.path} {next(tickets)}"),
        "says nothing": dressed("Oops", "Try the search."),
        "the home page": home,
        "says nothing, differs each time": lambda asked: dressed("Oops", f"Request {next(tickets)}"),
    }


def crawl(pages, missing, fallback):
    """Return the real pages lost, the missing pages kept, and the probes."""
    paths = [*pages, *missing]
    random.Random(1).shuffle(paths)
    site = Site(pages, fallback=fallback)
    fetch = Session(site.url())
    records = [record for result in fetch.many(map(site.url, paths)) for record in result.fetches]
    records.sort(key=lambda record: record.fetched_at)
    outcomes = {record.url.removeprefix(site.url("")): record.outcome for record in records}
    fetch.close()
    site.stop()
    gone = {path for path, outcome in outcomes.items() if outcome is Outcome.NOT_FOUND}
    return len(gone & pages.keys()), len(set(missing) - gone), len(site.paths()) - len(paths)


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--pages", type=int, help="at most this many of each manual")
    args = parser.parse_args()
    print(
        f"{'manual':<11}{'unknown addresses get':<33}{'real pages lost':>16}{'missing kept':>14}{'probes':>8}"
    )
    for name in ("python",) if args.quick else ("python", "django", "apache"):
        folder = folder_of(name)
        files = sorted(filter(Path.is_file, folder.rglob("*.html")))[: args.pages]
        home = (folder / ("en/index.html" if name == "apache" else "index.html")).read_bytes()
        pages = {"/": home} | {f"/{file.relative_to(folder)}": file.read_bytes() for file in files}
        missing = [
            path.replace(".html", "-old.html")
            for path in random.Random(1).choices(list(pages)[1:], k=MISSING)
        ]
        missing = list(dict.fromkeys(missing))
        for kind, fallback in answers(home).items():
            lost, kept, probes = crawl(pages, missing, fallback)
            print(
                f"{name:<11}{kind:<33}{f'{lost}/{len(pages)}':>16}{f'{kept}/{len(missing)}':>14}{probes:>8}"
            )


if __name__ == "__main__":
    main()
