"""Split compound words at indexing time, so that a page is found by their parts."""

import re
from functools import lru_cache
from itertools import chain

#: Languages that join nouns into one word.
COMPOUNDING = frozenset({"af", "da", "de", "et", "fi", "hu", "is", "nb", "nl", "nn", "no", "sv"})
#: A shorter word would be found by chance inside too many others.
SHORTEST_IN_COMPOUND = 5

_SHORTEST_FIRST_PART = 3
_LONG_WORD = re.compile(rf"[^\W\d_]{{{SHORTEST_IN_COMPOUND + _SHORTEST_FIRST_PART},40}}")
_ONLY_LETTERS = bytes(code if chr(code).isalpha() and code < 128 else ord(" ") for code in range(256))
_INNER_CAPITAL = re.compile(rb" [A-Za-z][a-z]*+[A-Z][A-Za-z]*+")
_CAMEL_PART = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_MOST_CAMEL_PARTS = 12


def camel_case_parts(text: str) -> str:
    """Return `Retry Backoff Policy BackoffPolicy` for `RetryBackoffPolicy`."""
    words = _INNER_CAPITAL.findall(b" " + text.encode("ascii", "replace").translate(_ONLY_LETTERS))
    return " ".join(dict.fromkeys(chain.from_iterable(map(_parts_of, dict.fromkeys(words))))) if words else ""


@lru_cache(maxsize=65_536)
def _parts_of(word: bytes) -> tuple[str, ...]:
    parts = [] if word.isupper() else _CAMEL_PART.findall(word.decode())
    if len(parts) > _MOST_CAMEL_PARTS:
        return ()
    endings = ("".join(parts[start:]) for start in range(1, len(parts) - 1))
    return tuple(part for part in (*parts, *endings) if len(part) > 2)


def compound_endings(text: str, language: str) -> str:
    """Return every ending of each long word. Any part of a compound is then the prefix of one of them.

    This needs no dictionary, and a query need not scan all the terms for one that contains its word.
    """
    if language not in COMPOUNDING:
        return ""
    endings = {
        word[start:]
        for word in set(_LONG_WORD.findall(text.lower()))
        for start in (0, *range(_SHORTEST_FIRST_PART, len(word) - SHORTEST_IN_COMPOUND + 1))
    }
    return " ".join(sorted(endings))
