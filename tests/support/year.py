"""A site that changes night after night, and a crawl that is run against it, killed and run again."""

import random
import time
from dataclasses import dataclass

from tests.support.nightly import Nightly, disk_use, with_etag
from tests.support.site import Reply, page, redirect

_SECTIONS = 8
_DOWN = Reply("Down for maintenance", 503)


class ChangingSite:
    """The home page links to sections, and they to articles. As many articles come as go."""

    def __init__(self, site, size, seed):
        self.site, self.rng = site, random.Random(seed)
        self._words = ["".join(self.rng.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(5_000)]
        self._made, self._articles, self._moves, self._hidden = 0, {}, {}, set()
        for _ in range(size):
            self._write(self._new_path())
        self.publish()

    def change(self):
        """Of the articles, 2% are edited, 0.2% deleted, 0.1% moved, and 0.1% gain or lose a noindex."""
        for path in self._some(0.02):
            self._write(path)
        for path in self._some(0.002):
            del self._articles[path]
            self._write(self._new_path())
        for path in self._some(0.001):
            self._moves[path] = self._new_path()
            self._articles[self._moves[path]] = self._articles.pop(path)
        self._hidden ^= set(self._some(0.001))
        self.publish()

    def publish(self):
        robots = dict.fromkeys(self._hidden, '<meta name="robots" content="noindex">')
        html = {path: page(*it, head=robots.get(path, "")) for path, it in self._articles.items()}
        sections = [f"/section-{number}/" for number in range(_SECTIONS)]
        for section in sections:
            html[section] = page(section, links=[path for path in self._articles if path.startswith(section)])
        html["/"] = page("/", links=sections)
        moves = {old: redirect(new, 301) for old, new in self._moves.items()}
        self.site.pages = moves | {path: with_etag(text) for path, text in html.items()}
        #: What the index should hold: titles, by path.
        self.titles = {path: path for path in ("/", *sections)} | {
            path: title for path, (title, _) in self._articles.items() if path not in self._hidden
        }

    def break_down(self, share):
        for path in ("/", *self.site.pages):
            if path == "/" or self.rng.random() < share:
                self.site.pages[path] = _DOWN

    def _some(self, share):
        """Small sites change more, so that a few nights see every kind of change."""
        count = max(share * len(self._articles), 0.5)
        return self.rng.sample(sorted(self._articles), int(count + self.rng.random()))

    def _new_path(self):
        self._made += 1
        return f"/section-{self._made % _SECTIONS}/{self._made}.html"

    def _write(self, path):
        self._made += 1
        self._articles[path] = f"Version {self._made}", " ".join(self.rng.choices(self._words, k=800))


@dataclass
class Night:
    number: int
    event: str
    seconds: float
    bytes: int


def nights(folder, site, events, *, size, seed=1, index_url=""):
    """Yield each night, after checking the index. An event is "healthy", "outage", "errors" or "kill"."""
    changing, nightly = ChangingSite(site, size, seed), Nightly(folder, site, index_url)
    titles = {}
    for number, event in enumerate(events, 1):
        changing.change()
        nightly.go_to_day(number)
        began = time.perf_counter()
        _RUNS[event](nightly, changing)
        seconds = time.perf_counter() - began
        before, titles = titles, {path: it.title for path, it in nightly.documents().items()}
        if event == "healthy":
            wrong = titles.items() ^ changing.titles.items()
        else:
            wrong = (before.keys() & changing.titles.keys()) - titles.keys()
        assert not wrong, f"night {number} ({event}): {sorted(wrong)}"
        yield Night(number, event, seconds, disk_use(nightly.dir))
    nightly.cobnut("verify", *nightly.index)


def _healthy(nightly, changing):
    nightly.crawl("--refresh")


def _outage(nightly, changing):
    nightly.site.stop()
    nightly.crawl("--refresh", status=3)
    nightly.site.start()


def _errors(nightly, changing):
    changing.break_down(changing.rng.random())
    nightly.crawl("--refresh", status=3)


def _kill(nightly, changing):
    """The kill falls during the fetching, or in the moments after it, when the index is written."""
    site, rng = nightly.site, changing.rng
    site.asked.clear()
    requests, pause = min(len(changing.titles), rng.randrange(2 * len(changing.titles))), rng.random()
    with nightly.cobnut.start(*nightly.command("--refresh")) as process:
        while len(site.asked) < requests and process.poll() is None:
            time.sleep(0.002)
        time.sleep(pause if requests == len(changing.titles) else 0)
        process.kill()


_RUNS = {"healthy": _healthy, "outage": _outage, "errors": _errors, "kill": _kill}
