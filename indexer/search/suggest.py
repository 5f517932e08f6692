"""Mend misspelt words, and complete half-typed ones. Both draw only on pages that the searcher may see."""

import re
from collections import Counter

from indexer.backends.base import Reader, Search
from indexer.query.analysis import words
from indexer.query.clauses import Clause, Fuzzy, Sum, TextField
from indexer.query.parser import parse
from indexer.query.plan import plan, visible
from indexer.query.tree import And, Node, Term, wanted

_FIELDS: tuple[TextField, ...] = ("title", "content")
# Pages read to learn which of the similar words is the common one.
_SAMPLE = 8
# More unknown words than this are not slips of the finger.
_MOST_MISSPELT = 3
_SHORTEST_TO_MEND = 4
_SHORTEST_TO_COMPLETE = 2

_TYPED_WORD = re.compile(r"[^\W_]+")

Labels = frozenset[str] | None


def mend(reader: Reader, text: str, query: Node, filters: tuple[Node, ...], labels: Labels) -> str | None:
    """Return the query with its unknown words replaced by similar ones, if it then finds something."""
    typed = dict.fromkeys(word for term in wanted(query) if not term.prefix for word in term.words)
    unknown = []
    for word in typed:
        if len(word) >= _SHORTEST_TO_MEND and not word.isdigit() and not _known(reader, word, labels):
            unknown.append(word)
            if len(unknown) > _MOST_MISSPELT:
                return None
    fixes = {word: fix for word in unknown if (fix := _closest(reader, word, labels))}
    if not fixes:
        return None
    mended = _TYPED_WORD.sub(lambda typed: fixes.get("".join(words(typed[0])), typed[0]), text)
    return (
        mended if reader.search(Search(plan(And((parse(mended), *filters)), labels), limit=0)).total else None
    )


def complete(reader: Reader, text: str, limit: int, labels: Labels) -> list[str]:
    """Finish the last word with the commonest words of the pages that the rest of the query finds."""
    last = re.search(r"[^\W_]+\Z", text)
    if not last or len(begun := words(last[0])) != 1 or len(begun[0]) < _SHORTEST_TO_COMPLETE:
        return []
    before = text[: last.start()]
    if re.search(r"(?i)\b(site|type|filetype|lang|after|before):\S*\Z", before):
        return []
    rest = parse(re.sub(r"(\bOR |\w+:|-)\Z", "", before))
    scope = (plan(rest, labels),) if any(wanted(rest)) else visible(labels)
    found = reader.terms("content", begun[0], limit, Sum(must=scope) if scope else None)
    counts = Counter(dict(found))
    counts.update(dict(reader.terms("title", begun[0], limit, Sum(must=scope) if scope else None)))
    return [before + word for word, _ in counts.most_common(limit)]


def _known(reader: Reader, word: str, labels: Labels) -> bool:
    return bool(reader.search(Search(plan(Term(word, (word,)), labels), limit=0)).total)


def _closest(reader: Reader, word: str, labels: Labels) -> str | None:
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    for edits in (1, 2) if len(word) > 5 else (1,):
        similar: Clause = Sum(should=tuple(Fuzzy(field, word, edits) for field in _FIELDS))
        pages = reader.search(Search(Sum(must=(similar, *visible(labels))), limit=_SAMPLE)).documents
        counts: Counter[str] = Counter()
        for _, page in pages:
            vocabulary = sorted({*words(page.title), *words(page.content)})
            close = process.extract(word, vocabulary, scorer=OSA.distance, score_cutoff=edits, limit=None)
            counts.update(found for found, _, _ in close)
        if counts:
            return counts.most_common(1)[0][0]
    return None
