"""A site that changes night after night, and a crawl that is run against it, killed and run again."""

import random
import time
from dataclasses import dataclass
from functools import partial

from tests.support.nightly import Nightly, disk_use, with_etag
from tests.support.site import Reply, page, redirect

_SECTIONS = 8
_DOWN = Reply("Down for maintenance", 503)
_NOINDEX = '<meta name="robots" content="noindex">'
_LOGIN_FORM = (
    '<form><input name="user"><input type="password" name="pw"><input type="hidden" value="{}"></form>'
)

#: What every URL answers on a bad night, given a random id.
BAD_ANSWERS = {
    "maintenance": lambda id: page("Maintenance", f"We are back soon. <!-- request {id} -->"),
    "noindex notice": lambda id: page("Maintenance", f"We are back soon. <!-- {id} -->", head=_NOINDEX),
    "challenge": lambda id: page("Just a moment", f"Checking your browser. Ray ID: {id}"),
    "login wall": lambda id: page("Portal", f"Welcome to the portal. {_LOGIN_FORM.format(id)}"),
    "empty shell": lambda id: f'<div id="root"></div><script nonce="{id}"></script>',
    "one page": lambda id: page("Parked", "This domain is for sale."),
    "404": lambda id: Reply("No route", 404),
    "403": lambda id: Reply("Blocked", 403),
    "diverted": lambda id: redirect("/down"),
}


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

    def publish(self, head=""):
        """`head` goes into every article."""
        self.site.fallback = Reply("Not found", 404)
        robots = dict.fromkeys(self._articles, head) | dict.fromkeys(self._hidden, _NOINDEX)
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
    """Yield each night, after checking the index. `EVENTS` has the kinds of night.

    A "plain" night is a run with no --refresh, on a site that has not changed since the night before.
    """
    changing, nightly = ChangingSite(site, size, seed), Nightly(folder, site, index_url)
    # The nights since the last healthy one.
    titles, spell = {}, []
    for number, event in enumerate(events, 1):
        if event == "plain":
            changing.publish()
        else:
            changing.change()
        nightly.go_to_day(number)
        began = time.perf_counter()
        EVENTS[event](nightly, changing)
        seconds = time.perf_counter() - began
        before, titles = titles, {path: it.title for path, it in nightly.documents().items()}
        if event in ("healthy", "plain"):
            wrong = titles.items() ^ changing.titles.items()
        else:
            wrong = {path for path, title in titles.items() if not title.startswith(("/", "Version"))}
            if not _may_hide(event, spell):
                wrong |= (before.keys() & changing.titles.keys()) - titles.keys()
        spell = [*spell, event] if event not in ("healthy", "plain") else []
        assert not wrong, f"night {number} ({event}): {sorted(wrong)}"
        yield Night(number, event, seconds, disk_use(nightly.dir))
    nightly.cobnut("verify", *nightly.index)


def _may_hide(event, spell):
    """Pages that answered 403 are hidden after three nights, or as soon as others work and they do not."""
    if event == "403":
        return "403" in spell[:-2]
    return event in _REMOVALS or (event == "errors" and "403" in spell)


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


def _bad_answers(answer, nightly, changing):
    changing.site.pages = {"/robots.txt": Reply("", 404)}
    if answer is BAD_ANSWERS["diverted"]:
        changing.site.pages["/down"] = page("Down", "We are back soon.")
    changing.site.fallback = lambda asked: answer(f"{changing.rng.getrandbits(64):016x}")
    nightly.crawl("--refresh", status=3)


def _staging_robots(nightly, changing):
    changing.site.pages["/robots.txt"] = "User-agent: *\nDisallow: /"
    nightly.crawl("--refresh", status=3)


def _staging_noindex(nightly, changing):
    changing.publish(head=_NOINDEX)
    nightly.crawl("--refresh", status=3)


#: On these nights the site's owner asks for the pages to go.
_REMOVALS = {"staging robots.txt": _staging_robots, "staging noindex": _staging_noindex}
BAD_NIGHTS = {
    "outage": _outage,
    "errors": _errors,
    **_REMOVALS,
    **{name: partial(_bad_answers, answer) for name, answer in BAD_ANSWERS.items()},
}
EVENTS = {"healthy": _healthy, "plain": lambda nightly, _: nightly.crawl(), "kill": _kill, **BAD_NIGHTS}
