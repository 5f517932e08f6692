"""Decide which canonical links to believe. Templates often name one URL on every page."""

from collections.abc import Sequence

from crawler.store.segment import Part
from crawler.store.sql import Connection, temp_table
from crawler.urls.index_pages import HOME_PAGE
from indexer.documents.texts import page_texts

#: A target is suspect when pages of this many different names point to it.
_MANY_NAMES = 3
#: The share of their words that two texts have in common.
_SAME, _NEARLY_SAME, _RELATED = 0.98, 0.8, 0.5
#: A page with fewer words that its target lacks has no text of its own to lose.
_FEW_WORDS = 5


def believed_canonicals(sql: Connection, claims: str, visited: str, parts: Sequence[Part]) -> str:
    """Return the rows of `claims(url, target, rank, is_copy)` that the two pages bear out.

    Usually the same title or a related text will do. A home page, or a target that many different pages name,
    takes in only pages with its own text. A claim stands if a text to check it is not stored.
    """
    claims = temp_table(sql, "canonical_claims", claims)
    if not claims.rows:
        return f"FROM {claims}"
    doubtful = f"SELECT unnest([url, target]) FROM {claims} WHERE NOT is_copy"
    texts = page_texts(sql, "canonical_texts", f"(FROM {visited} WHERE url IN ({doubtful}))", parts)
    return rf"""
        WITH
            words AS MATERIALIZED (
                SELECT url, title, list_distinct(regexp_extract_all(lower(text), '[\pL\pN]+')) AS words
                FROM {texts}
            ),
            suspects AS (
                SELECT target FROM {claims} GROUP BY target
                HAVING regexp_full_match(target, '{HOME_PAGE}')
                    OR count(DISTINCT regexp_extract(url, '[^/]*/?$')) >= {_MANY_NAMES}
            )
        FROM (
            SELECT
                claim.*, page.title = named.title AS same_title,
                len(list_intersect(page.words, named.words)) AS shared,
                len(page.words) - shared AS lost_words,
                shared / greatest(1, len(page.words) + len(named.words) - shared) AS likeness
            FROM {claims} AS claim
            LEFT JOIN words AS page ON page.url = claim.url
            LEFT JOIN words AS named ON named.url = claim.target
        )
        WHERE is_copy OR same_title IS NULL OR if(
            target IN (FROM suspects),
            likeness >= if(same_title, {_NEARLY_SAME}, {_SAME}),
            same_title OR likeness >= {_RELATED} OR lost_words < {_FEW_WORDS}
        )
    """
