"""The ranking: turn a query's tree into weighted clauses. This is the only place that holds weights."""

import re

from indexer.query.clauses import (
    Between,
    Clause,
    Equals,
    Everything,
    Match,
    NameField,
    Prefix,
    Sum,
    TextField,
)
from indexer.query.fields import PUBLIC, access_keyword
from indexer.query.tree import And, Dates, Filter, Node, Not, Or, Synonyms, Term, wanted

#: A word as it was typed.
EXACT: dict[TextField, float] = {
    "title": 0.5,
    "headings": 0.3,
    "anchor": 0.3,
    "url": 0.3,
    "meta": 0.3,
    "content": 0.5,
}
#: Any form of a word. The exact form earns this too, and so ranks first.
STEMMED: dict[TextField, float] = {"title": 0.5, "headings": 0.3, "anchor": 0.3, "content": 1.0}
#: All the query's words, side by side.
ADJACENT: dict[TextField, float] = {"title": 0.5, "headings": 0.5, "anchor": 0.5, "content": 0.5}
#: All the query's words, within `_SLOP` moves of that.
NEAR: dict[TextField, float] = {"content": 0.3}
#: A title, heading or anchor that is the query and nothing else.
NAMED: dict[NameField, float] = {"title_name": 0.5, "headings_name": 0.5, "anchor_name": 0.5}
#: Each part of a qualified name, wherever it stands.
MEMBER: dict[TextField, float] = {"title": 0.3, "headings": 0.3, "url": 0.3}

_QUALIFIED = re.compile(r"[^\W\d](\.|::|#)[^\W\d]")
_SLOP = 6
_SYNONYM = 0.5
# Elasticsearch allows 1,024 clauses, so a query of more terms than this is looked for in fewer fields.
_MANY_TERMS = 40


def plan(query: Node, labels: frozenset[str] | None = frozenset()) -> Clause:
    """`labels` are the access labels that the searcher holds. `None`, for the owner, hides nothing."""
    terms = _count_terms(query)
    fields = tuple(EXACT) if terms <= _MANY_TERMS else ("title", "content")
    must = [_Planner(fields).group(query), *visible(labels)]
    if not any(wanted(query)):
        must.append(Everything(1.0))  # so that the link score alone decides
    return Sum(must=tuple(must))


def visible(labels: frozenset[str] | None) -> tuple[Clause, ...]:
    return () if labels is None else (Equals("access", (PUBLIC, *map(access_keyword, sorted(labels)))),)


class _Planner:
    def __init__(self, fields: tuple[TextField, ...]) -> None:
        self._fields = fields

    def group(self, node: Node) -> Clause:
        """Require each part of `node`, and reward pages that hold its words together."""
        parts = node.children if isinstance(node, And) else (node,)
        must = tuple(self._required(part) for part in parts if not isinstance(part, Not))
        must_not = tuple(self._excluded(part.child) for part in parts if isinstance(part, Not))
        return Sum(must or (Everything(),), self._together(parts), must_not)

    def _required(self, node: Node) -> Clause:
        match node:
            case Term():
                return self._term(node)
            case Filter(field, value):
                return Equals(field, (value,))
            case Dates(start, end):
                return Between(start, end)
            case Or(children):
                return Sum(should=tuple(map(self.group, children)))
            case Synonyms(typed, others):
                as_typed = Sum(must=tuple(map(self._term, typed)))
                return Sum(should=(as_typed, *(self._term(other, _SYNONYM) for other in others)))
        return self.group(node)

    def _excluded(self, node: Node) -> Clause:
        return self._required(node)

    def _term(self, term: Term, weight: float = 1.0) -> Clause:
        fields = (term.field,) if term.field else self._fields
        if term.prefix:
            return Sum(should=tuple(Prefix(field, term.words, weight * EXACT[field]) for field in fields))
        if term.quoted or len(term.words) > 1:
            weights = {field: weight * (EXACT[field] + STEMMED.get(field, 0)) for field in fields}
            whole = tuple(Match(field, term.words, weights[field]) for field in fields)
            return Sum(should=(*whole, *self._member(term, weight)))
        exact = [Match(field, term.words, weight * EXACT[field]) for field in fields]
        stemmed = [
            Match(field, term.words, weight * STEMMED[field], stemmed=True)
            for field in fields
            if field in STEMMED
        ]
        return Sum(should=(*exact, *stemmed))

    def _member(self, term: Term, weight: float) -> tuple[Clause, ...]:
        """The page that defines `String.split` may never spell it out, but its headings hold the parts."""
        if term.quoted or term.field or self._fields != tuple(EXACT) or not _QUALIFIED.search(term.text):
            return ()
        parts = (
            Sum(should=tuple(Match(field, (word,), weight * share) for field, share in MEMBER.items()))
            for word in term.words
        )
        return (Sum(must=tuple(parts)),)

    def _together(self, parts: tuple[Node, ...]) -> tuple[Clause, ...]:
        terms = [term for part in parts for term in _typed(part) if not term.field and not term.prefix]
        words = tuple(word for term in terms for word in term.words)
        if not words or len(self._fields) < len(EXACT):
            return ()
        rewards = [Match(field, ("".join(words),), weight) for field, weight in NAMED.items()]
        if len(terms) > 1:
            rewards += [Match(field, words, weight) for field, weight in ADJACENT.items()]
            rewards += [Match(field, words, weight, slop=_SLOP) for field, weight in NEAR.items()]
        return tuple(rewards)


def _typed(node: Node) -> tuple[Term, ...]:
    return (node,) if isinstance(node, Term) else node.typed if isinstance(node, Synonyms) else ()


def _count_terms(node: Node) -> int:
    match node:
        case And(children) | Or(children):
            return sum(map(_count_terms, children))
        case Not(child):
            return _count_terms(child)
    return len(list(wanted(node)))
