"""What the other pages of a crawl say about a document: its group, its aliases and its site's name."""

from collections.abc import Sequence

from crawler.store.job import Job
from crawler.store.segment import Part
from crawler.store.sql import literals, scan, value
from crawler.store.task import Dataset, Task
from crawler.urls.index_pages import HOME_PAGE
from indexer.documents.dedup import DOCUMENTS, VERDICTS
from indexer.documents.groups import find_groups
from indexer.documents.reasons import Reason

_GROUPS = Dataset("page_groups")
_ALIASES = Dataset("page_aliases")
_TITLES = Dataset("page_titles")
_SITE_NAMES = Dataset("site_names")

_MOST_ALIASES = 100
_FOLDED = literals((Reason.DUPLICATE, Reason.CANONICAL, Reason.MOVED))

_MARKS = r"-|/·•»«\x{2013}\x{2014}"
_SEPARATOR = rf" (?:[{_MARKS}]|::) "
_IS_DIVIDED = f"regexp_matches(title, '{_SEPARATOR}|: |]$')"
#: Where a title may have its site's name, best first: its last two parts, its last part, its first part.
_AFFIXES = (
    rf"^.+({_SEPARATOR}.+{_SEPARATOR}.+)$",
    rf"^.*[^{_MARKS}]({_SEPARATOR}.+| \[[^\]]+\])$",
    rf"^(.+?(?:{_SEPARATOR}|: )).",
)
#: A site's name is in this share of its host's distinct titles in a language, and in at least this many.
_NAME_SHARE, _NAME_COUNT = 0.8, 4


def send_context(job: Job, parts: Sequence[Part]) -> None:
    """Give each partition what `site_context` needs to know about the others."""
    job.send(_GROUPS, find_groups(job, parts), to="url")
    has_names = bool(value(job.sql, f"SELECT true FROM {job.read(DOCUMENTS)} WHERE {_IS_DIVIDED} LIMIT 1"))
    job.map(_send_aliases_and_titles, has_names)
    if has_names:
        job.map(_send_site_names)
    else:
        job.send(_SITE_NAMES, f"FROM {scan([], {'url': 'VARCHAR', 'site_name': 'VARCHAR'})}", to="url")


def site_context(task: Task) -> str:
    """Return a query of `url` and `context`, a JSON object with fields of `Page`. Most documents lack one."""
    return f"""
        SELECT
            url,
            json_object(
                'group', coalesce(group_id, ''), 'is_current', coalesce(is_current, true),
                'aliases', coalesce(string_split(aliases, chr(10)), []), 'site_name', coalesce(site_name, '')
            )::VARCHAR AS context
        FROM {task.read(_GROUPS)} FULL JOIN ({_aliases(task)}) USING (url)
        FULL JOIN {task.read(_SITE_NAMES)} USING (url)
    """


def _send_aliases_and_titles(task: Task, has_names: bool) -> None:
    folded = f"{task.read(VERDICTS)} WHERE reason IN ({_FOLDED}) AND survivor IS NOT NULL"
    task.send(_ALIASES, f"SELECT url, access, survivor FROM {folded}", to="survivor", lazy=True)
    if has_names:
        titles = f"SELECT url, host, language, title, removed_name FROM {task.read(DOCUMENTS)}"
        task.spread(_TITLES, titles, by="host", lazy=True)


def _send_site_names(task: Task) -> None:
    task.send(_SITE_NAMES, _site_names(task.read(_TITLES)), to="url")


def _aliases(task: Task) -> str:
    """If there are too many, keep one from each folder first, since `site:` asks for folders."""
    return f"""
        SELECT url, string_agg(alias, chr(10) ORDER BY alias) AS aliases FROM (
            FROM (
                SELECT
                    document.url, page.url AS alias,
                    row_number() OVER (
                        PARTITION BY document.url, regexp_extract(page.url, '^[^?]*/') ORDER BY page.url
                    ) AS turn
                FROM {task.read(_ALIASES)} AS page
                JOIN {task.read(DOCUMENTS)} AS document ON document.url = page.survivor
                WHERE page.access IN ('', document.access)
            )
            QUALIFY row_number() OVER (PARTITION BY url ORDER BY turn, alias) <= {_MOST_ALIASES}
        )
        GROUP BY url
    """


def _site_names(documents: str) -> str:
    """The home page keeps the name, and so does a page whose title would have no letters without it."""
    affixes = " UNION ALL ".join(
        f"SELECT host, language, regexp_extract(title, '{it}', 1) AS name, {place} AS place FROM divided"
        for place, it in enumerate(_AFFIXES)
    )
    # A name that is common in one language is removed in all, since few pages may have a given language.
    return rf"""
        WITH
            titles AS MATERIALIZED (
                SELECT DISTINCT host, language, title FROM {documents} WHERE title != '' AND removed_name = ''
            ),
            divided AS MATERIALIZED (FROM titles WHERE {_IS_DIVIDED}),
            counted AS (
                SELECT host, language, name, place, count(*) AS uses FROM ({affixes})
                WHERE name != '' GROUP BY ALL
            ),
            -- The parser removes the name from a title if the page itself proves it.
            proven AS (
                SELECT host, removed_name FROM {documents} WHERE removed_name != ''
                GROUP BY ALL HAVING count(*) >= {_NAME_COUNT}
            ),
            totals AS (SELECT host, language, count(*) AS total FROM titles GROUP BY ALL),
            names AS (
                SELECT DISTINCT host, name, place FROM counted JOIN totals USING (host, language)
                WHERE uses >= greatest({_NAME_COUNT}, {_NAME_SHARE} * total)
                    OR (host, regexp_replace(name, '^{_SEPARATOR}|{_SEPARATOR}$', '')) IN (FROM proven)
            )
        SELECT url, arg_min(name, (place, name)) AS site_name FROM {documents} JOIN names USING (host)
        WHERE (ends_with(title, name) OR starts_with(title, name))
            AND regexp_matches(replace(title, name, ''), '\pL')
            AND NOT regexp_full_match(url, '{HOME_PAGE}')
        GROUP BY url
    """
