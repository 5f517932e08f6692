"""Find the translations of a page: by its `hreflang` links, or else by a language code in its URL.

Both functions return a query of `(url, key)` on the job's connection, or "".
"""

from collections.abc import Sequence

from crawler.store.job import Job
from crawler.store.segment import Part, part_rows
from crawler.store.sql import literal, stream
from crawler.store.task import Dataset, Task
from indexer.documents.dedup import DOCUMENTS, VERDICTS

_WITHOUT_CODES = Dataset("urls_without_codes")
_APPARENT = Dataset("apparent_translations")

#: Where sites put a language code, and what the URL would have there without it.
_PLACES = (
    (r"/{code}/", "/"),
    (r"//{code}\.", "//"),
    (r"[._-]{code}(\.\w+)$", r"\1"),
    (r"\.{code}$", ""),
    (r"([?&])(?:hl|lang|language|locale)={code}(?:&|$)", r"\1"),
)


def declared_translations(job: Job, parts: Sequence[Part]) -> str:
    """A template may name the home pages on every page, so a link needs to be returned or to be unique."""
    sql, verdicts = job.sql, job.read(VERDICTS)
    declaring = f"(FROM {job.read(DOCUMENTS)} WHERE has_alternates)"
    holding = [parts[position] for (position,) in stream(sql, f"SELECT DISTINCT part FROM {declaring}")]
    if not holding:
        return ""
    return f"""
        WITH
            named AS (
                SELECT url, page.language, unnest(map_values(alternates)) AS named
                FROM {part_rows(holding, "parse_data")} JOIN {declaring} AS page USING (url, parsed_at)
            ),
            links AS MATERIALIZED (
                SELECT DISTINCT named.url, language, survivor AS target
                FROM named JOIN {verdicts} AS verdict ON verdict.url = named.named WHERE survivor != named.url
            )
        SELECT unnest([url, target]) AS url, key FROM (
            SELECT
                link.url, link.target,
                least(link.url, link.target) || ' ' || greatest(link.url, link.target) AS key
            FROM links AS link LEFT JOIN links AS back ON back.url = link.target AND back.target = link.url
            QUALIFY back.url IS NOT NULL OR count(*) OVER (PARTITION BY link.target, link.language) = 1
        )
    """


def apparent_translations(job: Job) -> str:
    """Only the page's own language counts as a code, since `/hr/` and `/it/` are often departments."""
    found = f"FROM (SELECT DISTINCT language FROM {job.read(DOCUMENTS)}) WHERE language ~ '[a-z]{{2,3}}'"
    languages = [language for (language,) in stream(job.sql, found)]
    if len(languages) < 2:
        return ""
    job.map(_spread_without_codes, languages)
    job.map(_keep_translations)
    return f"FROM {job.read(_APPARENT)}"


def _spread_without_codes(task: Task, languages: Sequence[str]) -> None:
    cases = " ".join(f"WHEN language = '{it}' THEN {_without_code(it)}" for it in languages)
    pages = f"""
        SELECT
            url, language, replace(bare, '//www.', '//') AS key,
            bare != url AND has_alternates IS NOT TRUE AS has_code
        FROM (
            SELECT *, CASE WHEN NOT contains(lower(url), language) THEN url {cases} END AS bare
            FROM {task.read(DOCUMENTS)}
        )
        WHERE language != ''
    """
    task.spread(_WITHOUT_CODES, pages, by="key")


def _keep_translations(task: Task) -> None:
    pages = task.read(_WITHOUT_CODES)
    sets = f"SELECT key FROM {pages} GROUP BY key HAVING min(language) != max(language) AND bool_or(has_code)"
    task.keep(_APPARENT, f"SELECT url, key FROM {pages} SEMI JOIN ({sets}) USING (key)")


def _without_code(language: str) -> str:
    code = f"{language}(?:[_-](?:[a-z]{{2}}|han[st]))?"
    url = "url"
    for place, rest in _PLACES:
        url = f"regexp_replace({url}, {literal(place.format(code=code))}, {literal(rest)}, 'i')"
    return f"rtrim({url}, '?&')"
