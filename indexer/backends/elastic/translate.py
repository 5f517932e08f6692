"""Turn clauses into the server's queries."""

from collections.abc import Sequence

from indexer.backends.elastic.mapping import STEMMED_FIELDS, path, stems_path
from indexer.backends.elastic.server import Json
from indexer.query.clauses import Between, Clause, Equals, Everything, Fuzzy, Match, Prefix, Sum

# OpenSearch allows 1,024 clauses in a query, and Elasticsearch at least as many. A few are kept for filters.
_MOST_CLAUSES = 1000


def translate(clause: Clause, languages: Sequence[str] = ()) -> Json:
    """A word's other forms are looked for in `languages`, each of which has its own fields."""
    match clause:
        case Match(field, (word,), weight, stemmed=True) if languages and _has_stem(field, word):
            fields = [stems_path(field, language) for language in languages]
            return {"multi_match": {"query": word, "fields": fields, "boost": weight}}
        case Match(field, (word,), weight):
            return {"match": {path(field): {"query": word, "operator": "and", "boost": weight}}}
        case Match(field, words, weight, slop=slop):
            return {"match_phrase": {path(field): {"query": " ".join(words), "slop": slop, "boost": weight}}}
        case Prefix(field, (word,), weight):
            return _scoring(weight, {"prefix": {path(field): {"value": word}}})
        case Prefix(field, words, weight):
            return _scoring(weight, {"match_phrase_prefix": {path(field): {"query": " ".join(words)}}})
        case Fuzzy(field, word, edits):
            fuzzy = {"value": word, "fuzziness": edits, "rewrite": "constant_score"}
            return _scoring(1, {"fuzzy": {path(field): fuzzy}})
        case Equals(field, values):
            return _scoring(0, {"terms": {path(field): list(values)}})
        case Between(start, end):
            bounds = {name: _milliseconds(at) for name, at in (("gte", start), ("lt", end)) if at is not None}
            return _scoring(0, {"range": {"date": bounds | {"format": "epoch_millis"}}})
        case Everything(weight):
            return _scoring(weight, {"match_all": {}})
        case Sum((), ()):
            return {"match_none": {}}
        case Sum(must, should, must_not):
            parts = {"must": must, "should": should, "must_not": must_not}
            queries = {
                occur: [translate(it, languages) for it in part] for occur, part in parts.items() if part
            }
            return {"bool": queries}
    raise AssertionError(clause)


def affordable_languages(clause: Clause, languages: Sequence[str]) -> Sequence[str]:
    """Return as many of `languages`, from the first, as the server's limit on clauses leaves room for."""
    plain, stemmed = _count(clause)
    return languages[: max(1, (_MOST_CLAUSES - plain) // stemmed)] if stemmed else ()


def needs_languages(clause: Clause) -> bool:
    return _count(clause)[1] > 0


def _count(clause: Clause) -> tuple[int, int]:
    """Return how many leaves are not stemmed, and how many are."""
    if isinstance(clause, Sum):
        counts = [_count(child) for child in clause.must + clause.should + clause.must_not]
        return sum(plain for plain, _ in counts), sum(stemmed for _, stemmed in counts)
    return (0, 1) if isinstance(clause, Match) and clause.stemmed else (1, 0)


def _has_stem(field: str, word: str) -> bool:
    """A word of an unspaced script, which the stemmed fields do not split off, is one character."""
    return field in STEMMED_FIELDS and len(word) > 1


def _scoring(weight: float, query: Json) -> Json:
    return {"constant_score": {"filter": query, "boost": weight}}


def _milliseconds(microseconds: int) -> str:
    return str(microseconds // 1000)
