"""Compare the old and new texts of one host's pages, to tell a rewrite from a loss.

A page's *own words* are those that few of the other pages have. A rewritten page has new words of its own.
A maintenance notice, a challenge, a login form or an empty shell has none, whatever it says.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import quote, unquote

from crawler.urls.parts import origin_of

Words = frozenset[str]

# Request ids and tokens: UUIDs, long hexadecimal numbers, and words that mix letters and digits.
_ID = re.compile(
    r"\b(?:[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4,12}){4}|[0-9a-fA-F]{8,}|[\w-]*?(?:\d[A-Za-z]+\d|[a-z]\d+[a-z]{2})[\w-]*)"
)
_WORD = re.compile(r"[^\W\d_]{1,40}|\d{1,20}")
#: A word is a page's own if no more than this share of the pages have it.
_RARE = 0.1
#: A page whose words are this much like its old ones was only edited.
_EDITED = 0.9
#: A page has lost its text if it has fewer own words than this share of the old ones.
_LITTLE = 0.2
#: Even a notice may have a few words of its own, and some numbers: a time, a counter, an address.
_STRAY_WORDS, _STRAY_NUMBERS = 3, 6
#: A page with this many words is more than a stub. One stub that is emptied is an ordinary edit.
_REAL_TEXT = 20
#: A new page is a notice if this share of its words are the notice's.
_MOSTLY = 0.8
#: A page has moved if one new page has this share of its own words, and at least this many.
_MOVED_SHARE, _MOVED_WORDS = 0.6, 5


@dataclass(frozen=True, slots=True)
class Text:
    title: str
    body: str


@dataclass(frozen=True, slots=True)
class Revision:
    url: str
    #: None if the old text has already left the index.
    old: Text | None
    new: Text


def words_of(text: str) -> Words:
    """Return the words and numbers, in lower case and without ids."""
    return frozenset(word for token in text.split() for word in _WORD.findall(_without_id(token).lower()))


def is_edit(revision: Revision) -> bool:
    """Tell whether a page has nearly the same words as before, whatever happened to its numbers."""
    if revision.old is None:
        return False
    old, new = (_letters(words_of(f"{it.title} {it.body}")) for it in (revision.old, revision.new))
    return len(old & new) >= _EDITED * len(old | new)


def lost_texts(revisions: Sequence[Revision]) -> list[Revision]:
    """Return the revisions that would leave a page without text of its own. None of them is a mere edit."""
    olds = [it.old or Text("", _path(it.url)) for it in revisions]
    old_bodies, old_titles = _own(it.body for it in olds), _own(it.title for it in olds)
    new_bodies = _own(
        _without_echo(it.new.body, it.url, old.body) for it, old in zip(revisions, olds, strict=True)
    )
    new_titles = _own(it.new.title for it in revisions)
    titles = Counter(words_of(it.new.title) for it in revisions)
    lost = []
    for number, revision in enumerate(revisions):
        if revision.old is None:
            old, new = old_bodies[number], new_bodies[number] | new_titles[number]
            # A list of links may have no word of its own, but its title as a whole differs from the others.
            is_lost = not old & new and not _count(new) and titles[words_of(revision.new.title)] > 1
        else:
            old = old_bodies[number] or old_titles[number]
            new = new_bodies[number] if old_bodies[number] else new_titles[number] | new_bodies[number]
            gained = _count(new - old)
            # One page alone shares its words with no other, so only its shrinking can tell.
            is_telling = len(revisions) == 1 or gained <= _STRAY_WORDS
            is_lost = is_telling and len(old & new) + gained < _LITTLE * len(old)
        if is_lost:
            lost.append(revision)
    is_one_stub = len(lost) == 1 and not (lost[0].old and len(words_of(lost[0].old.body)) >= _REAL_TEXT)
    return [] if is_one_stub else lost


def notice_words(lost: Sequence[Revision]) -> Words:
    """Return the words that the new texts of these pages have in common."""
    counts = Counter(word for it in lost for word in words_of(f"{it.new.title} {it.new.body}"))
    return frozenset(word for word, count in counts.items() if count > _RARE * len(lost))


def is_notice(url: str, text: Text, notice: Words) -> bool:
    words = _letters(words_of(f"{text.title} {_without_echo(text.body, url, '')}"))
    return len(words & notice) >= _MOSTLY * len(words)


def moved_texts(gone: Mapping[str, Text], added: Sequence[Text]) -> list[str]:
    """Return the URLs in `gone` whose text is in one of the added pages."""
    holders: dict[str, list[int]] = defaultdict(list)
    for number, words in enumerate(_own(it.body for it in added)):
        for word in words:
            holders[word].append(number)
    bodies = {it.body for it in added if it.body}
    moved = []
    for (url, text), words in zip(gone.items(), _own(it.body for it in gone.values()), strict=True):
        shared = Counter(number for word in words for number in holders.get(word, ()))
        best = max(shared.values(), default=0)
        if best >= max(_MOVED_WORDS, _MOVED_SHARE * len(words)) or (words and text.body in bodies):
            moved.append(url)
    return moved


def _own(texts: Iterable[str]) -> list[Words]:
    pages = list(map(words_of, texts))
    counts, limit = Counter(word for page in pages for word in page), max(1, _RARE * len(pages))
    return [frozenset(word for word in page if counts[word] <= limit) for page in pages]


def _count(words: Words) -> int:
    letters = len(_letters(words))
    return letters + max(0, len(words) - letters - _STRAY_NUMBERS)


def _letters(words: Words) -> Words:
    return frozenset(word for word in words if not word.isdecimal())


def _without_id(token: str) -> str:
    return token if token.isalpha() else _ID.sub(" ", token[:200])


def _path(url: str) -> str:
    return url[len(origin_of(url)) :]


def _without_echo(text: str, url: str, old_text: str) -> str:
    """A notice may repeat the address that was asked for. That counts only if the page did so before."""
    path = _path(url)
    if len(path) > 1 and path not in old_text:
        for spelling in (quote(path, safe=""), path, unquote(path)):
            text = text.replace(spelling, " ")
    return text
