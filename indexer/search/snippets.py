"""Choose the passage of a page that best shows why it matched, and highlight the matches in it.

A page can be megabytes long, so the passage is found by substring search in a normalized copy that has the
same offsets. Only the chosen passage is analysed word by word.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, lru_cache
from itertools import islice

from indexer.document import Document
from indexer.query.analysis import BREAK, PLUS_PLUS, SHARP, UNSPACED, spelled, words
from indexer.query.stemming import root, stems
from indexer.query.tree import Term
from indexer.query.unspaced import overlapping
from indexer.search.results import Passage

_ELLIPSIS = "…"
_STOPS = (". ", "\n", "。")
# A long page is scanned in blocks of characters, trying only the first few matches of a term in each.
_BLOCK = 16_000
_MATCHES_PER_BLOCK = 6
_SCAN_LIMIT = 400_000
_MOST_OCCURRENCES = 2_000
# Terms count as adjacent if each begins within this many characters of the previous one.
_GAP = 14

# Word boundaries must match the index's, where accents and Indic vowel signs are letters and viramas are not.
_VIRAMAS = "".join(chr(block + 0x4D) for block in range(0x900, 0xD80, 0x80))
_LETTER = rf"[^\W_{UNSPACED}]|(?![{_VIRAMAS}\u0964\u0965])[\u00ad\u0300-\u036f\u0900-\u0d7f]"
_WORD = re.compile(rf"[{UNSPACED}]|(?:{_LETTER})+|\+\+|#")
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+|\+\+|#")
_INSIDE_WORD = re.compile(rf"[^\W_{UNSPACED}]{{2}}")
_FIRST_UNSPACED = UNSPACED[0]
_SIGNS = {"++": PLUS_PLUS, "#": SHARP}


class Highlighter:
    """Finds one query's terms in text, and makes titles and snippets."""

    def __init__(self, terms: Iterable[Term], length: int) -> None:
        distinct = [
            part for term in dict.fromkeys(terms) if not term.filler for part in _with_stretches(term)
        ]
        self._in_title = [term for term in distinct if term.field != "url"]
        self.terms = [term for term in distinct if not term.field]  # those to look for in the text
        self._length = length
        self._patterns: dict[str, list[re.Pattern[str]]] = {}
        self._all_ascii = all(spelled(term.words).isascii() for term in self.terms)
        self._normalize: Callable[[str], str] = _normalize_latin if self._all_ascii else str.lower

    def title(self, document: Document) -> Passage:
        return (
            _highlighted(document.title, self._in_title, document.lang)
            if document.title
            else Passage(document.url)
        )

    def summary(self, document: Document) -> Passage:
        """Return the snippet of a page whose text has no match."""
        return self.excerpt(document.description or document.content, 0, document.lang)

    def excerpt(self, text: str, place: int, language: str) -> Passage:
        return _highlighted(_excerpt(text, place, self._length), self.terms, language)

    def best_offset(self, text: str, language: str) -> int | None:
        """Return where the most terms are close together, or `None` if the text has none."""
        if not (patterns := self._patterns_for(language)):
            return None
        place = _best_offset(text, self._normalize, patterns, self._length)
        if place is None and not text.isascii() and not (self._all_ascii and language == "en"):
            place = _best_offset(text, _normalize_all, patterns, self._length)
        if place is None and (part := _part_pattern(self.terms)):
            return found.start() if (found := part.search(self._normalize(text))) else None
        return place

    def offsets(self, text: str, language: str) -> list[list[int]]:
        """Return where each of `terms` occurs."""
        normalized = self._normalize(text)
        found = []
        for term, pattern in zip(self.terms, self._patterns_for(language), strict=True):
            if len(term.words) > 1 or term.prefix or len(term.words[0]) < 2:
                found.append(list(islice(_word_starts(normalized, pattern, 0), _MOST_OCCURRENCES)))
                continue
            # The pattern matches any word with the same root, so check each distinct word's stem.
            matches = list(islice(pattern.finditer(normalized), _MOST_OCCURRENCES))
            stem = _stem(term.words[0], language)
            forms = {word for word in {it[0] for it in matches} if _stem(_word(word), language) == stem}
            starts = [it.start() for it in matches if it[0] in forms]
            found.append(
                [
                    at
                    for at in starts
                    if not (at and normalized[at - 1].isalnum() and normalized[at - 1] < _FIRST_UNSPACED)
                ]
            )
        return found

    def _patterns_for(self, language: str) -> list[re.Pattern[str]]:
        if language not in self._patterns:
            self._patterns[language] = [_pattern(term, language) for term in self.terms]
        return self._patterns[language]


def after_title(document: Document) -> int:
    """Return the offset after a first line that repeats the title, which is shown above the snippet."""
    end = document.content.find("\n", 0, 2 * len(document.title) + 2)
    return end + 1 if document.content[: max(end, 0)].split() == document.title.split() else 0


def _with_stretches(term: Term) -> list[Term]:
    """A page may have the words of an unspaced text in different places."""
    stretches = [] if term.quoted else overlapping(term.words)
    return [term, *(replace(term, text="".join(it), words=it) for it in stretches)]


def _best_offset(
    text: str, normalize: Callable[[str], str], patterns: list[re.Pattern[str]], length: int
) -> int | None:
    """Return the offset followed most closely by the most terms. Stop early if all are adjacent."""
    best, best_rank = None, (0, 0)
    together = (len(patterns), -_GAP * (len(patterns) - 1))
    for offset in range(0, len(text), _BLOCK):
        start = max(offset - 1, 0)  # one extra character shows whether the block starts mid-word
        normalized = normalize(text[start : offset + _BLOCK + length])
        for pattern in patterns:
            for place in islice(_word_starts(normalized, pattern, offset - start), _MATCHES_PER_BLOCK):
                found = (other.search(normalized, place, place + length * 3 // 4) for other in patterns)
                distances = [match.start() - place for match in found if match]
                rank = (len(distances), -max(distances, default=0))
                if rank >= together:
                    return start + place
                if best is None or rank > best_rank:
                    best, best_rank = start + place, rank
        if best is not None and offset >= _SCAN_LIMIT:
            break
    return best


def _pattern(term: Term, language: str) -> re.Pattern[str]:
    """Return a pattern that roughly matches a term in normalized text."""
    parts = [spelled([word]) for word in term.words if word != BREAK] or [term.text]
    if len(parts) == 1 and not term.quoted and (term.unfinished or not term.prefix):
        start = root(parts[0], language)
        parts = [start if len(start) > 2 else parts[0]]
    pattern = r"[\W_]{0,5}".join(map(re.escape, parts))
    if language != "en":  # ß, æ and œ are two letters in a query word, but one in the normalized text
        pattern = re.sub("(?<=s)s|(?<=[ao])e", r"\g<0>?", pattern)
    too_short = len(parts[-1]) < 3 and parts[-1].isascii() and not term.prefix
    if too_short:
        return re.compile(pattern + "(?![a-z0-9])")
    if len(parts) > 1 or parts[0] >= _FIRST_UNSPACED:
        return re.compile(pattern)
    return re.compile(pattern + ("[a-z0-9]*" if pattern.isascii() else r"[^\W_]*"))


def _word_starts(normalized: str, pattern: re.Pattern[str], start: int) -> Iterator[int]:
    """Yield the offsets of matches at the start of a word. A leading `\\b` would be much slower."""
    for match in pattern.finditer(normalized, start):
        place = match.start()
        if not (place and _INSIDE_WORD.match(normalized, place - 1)):
            yield place


def _normalize_latin(text: str) -> str:
    """Lower-case Latin-1 characters and remove their accents, keeping every offset the same."""
    return text.encode("latin-1", "replace").translate(_latin_table()).decode("latin-1")


def _normalize_all(text: str) -> str:
    """Like `_normalize_latin`, but for every script, and many times slower."""
    return text.translate(_NORMAL_FORMS)


class _NormalForms(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = "".join(words(chr(code)))[:1] or chr(code)
        return self[code]


_NORMAL_FORMS = _NormalForms()


@cache
def _latin_table() -> bytes:
    return bytes(ord(_NORMAL_FORMS[code]) if _NORMAL_FORMS[code].isascii() else code for code in range(256))


def _excerpt(text: str, place: int, length: int) -> str:
    """Return about `length` characters around `place`, from a sentence's start if one is near."""
    start = max(0, min(place - length // 4, len(text) - length))
    if start == place - length // 4:
        sentence = max(text.rfind(stop, start, place) for stop in _STOPS)
    else:  # Little text follows the match, so fill the excerpt with the sentences before it.
        sentence = min((at for stop in _STOPS if (at := text.find(stop, start, place)) >= 0), default=-1)
    begins_well = not start or sentence >= 0
    if start:
        start = (sentence if sentence >= 0 else max(text.find(" ", start, place), start - 1)) + 1
    end = start + length
    if end < len(text):
        space = text.rfind(" ", end - length // 5, end + 1)
        end = space if space > 0 else end
    passage = " ".join(text[start:end].split())
    return f"{'' if begins_well else _ELLIPSIS + ' '}{passage}{' ' + _ELLIPSIS if end < len(text) else ''}"


def _highlighted(text: str, terms: list[Term], language: str) -> Passage:
    if not terms:
        return Passage(text)
    if text.strip(_ELLIPSIS).isascii():
        lower = text.lower()
        if not any(spelled(term.words[:1])[:2] in lower for term in terms):
            return Passage(text)
        tokens = list(_ASCII_WORD.finditer(text))
    else:
        tokens = [token for token in _WORD.finditer(text) if _word(token[0])]
    found = [_word(token[0]) for token in tokens]
    marked: set[int] = set()
    joined: set[int] = set()
    for term in terms:
        wanted = [word for word in term.words if word != BREAK]
        for first in _occurrences(found, wanted, term, language):
            marked.update(range(first, first + len(wanted)))
            joined.update(range(first + 1, first + len(wanted)))
    spans: list[tuple[int, int]] = []
    for index in sorted(marked):
        start, end = tokens[index].span()
        if spans and (index in joined or spans[-1][1] == start):
            start = spans.pop()[0]
        spans.append((start, end))
    return Passage(text, tuple(spans) or tuple(_inside_words(text, terms)))


def _inside_words(text: str, terms: list[Term]) -> Iterator[tuple[int, int]]:
    normalized = text.lower() if text.isascii() else _normalize_all(text)
    if any(term.words[0] in normalized for term in terms) and (pattern := _part_pattern(terms)):
        yield from (found.span() for found in pattern.finditer(normalized))


def _part_pattern(terms: list[Term]) -> re.Pattern[str] | None:
    """Return a pattern for the query's words as parts of compounds, for a text that lacks them otherwise."""
    parts = [it.words[0] for it in terms if len(it.words) == 1 and not it.quoted and len(it.words[0]) > 3]
    return re.compile("|".join(map(re.escape, parts))) if parts else None


def _occurrences(found: list[str], wanted: list[str], term: Term, language: str) -> list[int]:
    if not wanted:
        return []
    *leading, last = wanted
    if term.prefix:
        start = root(last, language) if term.unfinished and len(last) > 4 else last
        ends = [index for index, word in enumerate(found) if word.startswith(start)]
    elif term.quoted or leading:
        ends = [index for index, word in enumerate(found) if word == last]
    else:
        stem = _stem(last, language)
        ends = [i for i, word in enumerate(found) if word[:2] == last[:2] and _stem(word, language) == stem]
    return [end - len(leading) for end in ends if found[max(end - len(leading), 0) : end] == leading]


@lru_cache(maxsize=10_000)
def _word(token: str) -> str:
    return _SIGNS.get(token) or (token.lower() if token.isascii() else "".join(words(token)))


@lru_cache(maxsize=10_000)
def _stem(word: str, language: str) -> list[str]:
    return stems([word], language)
