"""Stem at query time: find the forms of a word among the indexed terms.

Indexing every page a second time, stemmed, would treble the cost of indexing its text.
"""

from collections import defaultdict
from functools import lru_cache

import tantivy

from indexer.query.stemming import STEMMERS, root, stems

# The commonest forms that are kept for each field and language.
_MOST_FORMS = 12
# A shorter root would bring in a large part of the dictionary, for words that hardly inflect.
_SHORTEST_ROOT = 2
_LONGEST_ENDING = 8

#: The languages in which they are forms of the word (`None` for all) -> each form's document count.
Forms = dict[tuple[str, ...] | None, dict[str, int]]


class FormFinder:
    """Belongs to one state of the index."""

    def __init__(self, searcher: tantivy.Searcher) -> None:
        self._searcher = searcher
        self._languages = sorted(language for language, _ in searcher.terms_with_prefix("lang", ""))
        self.forms = lru_cache(maxsize=20_000)(self._forms)

    def _forms(self, field: str, word: str) -> Forms:
        languages_of: dict[str, list[str]] = defaultdict(list)
        roots = {language: root(word, language) for language in self._languages if language in STEMMERS}
        roots = {language: start for language, start in roots.items() if len(start) >= _SHORTEST_ROOT}
        counts = {word: self._searcher.doc_freq(field, word)}
        candidates: dict[str, list[str]] = {}
        for language, start in roots.items():
            if start not in candidates:
                found = dict(self._searcher.terms_with_prefix(field, start))
                counts |= found
                candidates[start] = [form for form in found if len(form) <= len(word) + _LONGEST_ENDING]
            stem, *others = stems([word, *candidates[start]], language)
            same = [form for form, other in zip(candidates[start], others, strict=True) if other == stem]
            for form in same[:_MOST_FORMS]:
                languages_of[form].append(language)

        forms: Forms = defaultdict(dict)
        if counts[word]:
            forms[None][word] = counts[word]
        for form, languages in languages_of.items():
            if form != word:
                forms[None if languages == self._languages else tuple(languages)][form] = counts[form]
        return forms
