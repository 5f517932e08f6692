"""`indexer.query.analysis` in the server's terms, so that direct queries find what ours find."""

import unicodedata
from functools import cache
from typing import Any

from indexer.query.analysis import BREAK, LONGEST_WORD, PUNCTUATION, SIGNS, UNSPACED, fold
from indexer.query.stemming import _ACCENTED_ENDINGS, STEMMERS

#: Stands for all the languages that have no stemmer.
UNSTEMMED = "other"

#: The `stemmer` filter's name for each of our stemmers. Its `english` is an older one, and it has no Tamil.
_FILTER_NAMES = {name: name for name in STEMMERS.values() if name != "tamil"} | {"english": "porter2"}
LANGUAGES = (*_FILTER_NAMES, UNSTEMMED)


def language_of(code: str) -> str:
    """Return one of `LANGUAGES`."""
    return STEMMERS[code] if STEMMERS.get(code) in _FILTER_NAMES else UNSTEMMED


@cache
def analysis() -> dict[str, Any]:
    """Return the analyzer `words`, and `stems_LANGUAGE` for each of `LANGUAGES`."""
    replaced = {PUNCTUATION: f" {BREAK} ", **SIGNS}
    char_filters = {"fold": {"type": "mapping", "mappings": _foldings()}} | {
        f"signs_{number}": _replace(*pair) for number, pair in enumerate(replaced.items())
    }
    word = rf"[a-zA-Z0-9[\p{{IsAlphabetic}}\p{{N}}&&[^{UNSPACED}]]]+|[{UNSPACED}]"
    filters: dict[str, Any] = {"not_long": {"type": "length", "max": LONGEST_WORD}}
    chains: dict[str, list[str]] = {"words": [], f"stems_{UNSTEMMED}": []}
    for language, stemmer in _FILTER_NAMES.items():
        endings = {
            f"{language}_{ending}": _replace(f"{ending}$", accented)
            for code, table in _ACCENTED_ENDINGS.items()
            for ending, accented in table.items()
            if STEMMERS[code] == language
        }
        filters |= {**endings, f"{language}_stem": {"type": "stemmer", "language": stemmer}}
        chains[f"stems_{language}"] = [*endings, f"{language}_stem", "asciifolding"]
    common = {"type": "custom", "char_filter": list(char_filters), "tokenizer": "words"}
    return {
        "char_filter": char_filters,
        "tokenizer": {"words": {"type": "pattern", "pattern": word, "group": 0}},
        "filter": filters,
        "analyzer": {
            name: common | {"filter": ["not_long", "lowercase", "asciifolding", *chain]}
            for name, chain in chains.items()
        },
    }


def _replace(pattern: str, replacement: str) -> dict[str, str]:
    return {"type": "pattern_replace", "pattern": pattern, "replacement": replacement}


def _foldings() -> list[str]:
    """Tabulate `fold`: for each character, and for each letter and mark that it joins into one."""
    characters = [chr(code) for code in (*range(0x80, 0x3100), *range(0xF900, 0xFFF0))]
    table = {it: fold(it) for it in characters if fold(it) != it}
    narrow_kana = [chr(code) + mark for code in range(0xFF66, 0xFF9E) for mark in "\uff9e\uff9f"]
    decomposed = [unicodedata.normalize("NFD", it) for it in characters]
    for pair in (*narrow_kana, *decomposed):
        if len(pair) == 2 and not pair[0].isascii() and fold(pair) != fold(pair[0]) + fold(pair[1]):
            table[pair] = fold(pair)
    return [f"{_escaped(text)}=>{_escaped(folded)}" for text, folded in table.items()]


def _escaped(text: str) -> str:
    units = text.encode("utf-16-be").hex(" ", 2).split()
    return "".join(f"\\u{unit}" for unit in units)
