"""Select the pages that become documents, and fold redirects, canonical links and duplicates into them.

Chains of redirects and canonical links are few and may cross partitions, so the coordinator follows them.
"""

from collections.abc import Sequence

from crawler.store.job import Job
from crawler.store.segment import Part
from crawler.store.sql import TempTable, literal, temp_table
from crawler.store.task import Dataset, Task
from indexer.documents.canonicals import believed_canonicals
from indexer.documents.chains import follow
from indexer.documents.duplicates import DUPLICATES, find_duplicates
from indexer.documents.reasons import Reason
from indexer.documents.versions import VERSIONS
from indexer.documents.visited import VISITED

#: A row for each visited URL. `reason` is NULL if it is a document. `survivor` is the document that takes its
#: place, if any. `number` is unique in the crawl, and cheaper to join on than `url`.
VERDICTS = Dataset("verdicts")
#: The columns of `VISITED` that groups and sites need, for the URLs that are documents.
DOCUMENTS = Dataset("chosen_documents")
#: What the index holds.
INDEXED = Dataset("indexed_pages")
_REFUSED = Dataset("refused_pages")
_CANDIDATES = Dataset("candidates")
_CANONICALS = Dataset("believed_canonicals")
_CHAIN_ENDS = Dataset("chain_ends")

#: Among copies, the least rank stays: the current version, then the highest score, then the shortest URL.
RANK = "{'age': coalesce(age, 0), 'score': -score, 'length': length(url), 'url': url}"
_NUMBERS_PER_PARTITION = 1 << 32


def select_documents(job: Job, refusals: str, indexed: str, parts: Sequence[Part], group: str) -> str:
    """Write `VERDICTS`, `DOCUMENTS` and `INDEXED`, from `VISITED` and `VERSIONS`. Return all the verdicts.

    `refusals` and `indexed` are relations on the job's connection. `group` is the setting DEDUP_GROUP.
    """
    job.send(INDEXED, f"SELECT url, fingerprint FROM {indexed}", to="url")
    job.send(_REFUSED, f"FROM {refusals}", to="url")
    job.map(_keep_candidates)
    redirects = f"""
        SELECT url, redirect AS target, {{'url': url}} AS rank FROM {job.read(VISITED)} WHERE redirect != ''
    """
    redirected = follow(job.sql, "redirected", redirects)
    canonicals = _follow_canonicals(job, redirected, parts)
    job.send(_CANONICALS, f"SELECT url FROM {canonicals}", to="url")
    find_duplicates(job, _CANDIDATES, _CANONICALS, group)
    job.send(_CHAIN_ENDS, _chain_ends(job, redirected, canonicals), to="url")
    job.map(_keep_verdicts)
    job.drop(_CANDIDATES, DUPLICATES)
    return job.read(VERDICTS)


def _keep_candidates(task: Task) -> None:
    """An `indexable` page with a `reason` cannot be sent. It may be folded, but no page is folded into it."""
    task.keep(
        _CANDIDATES,
        f"""
        SELECT
            url, digest, text_digest, access, canonical, {RANK} AS rank, parsed_at IS NOT NULL AS has_content,
            page.reason IS NULL AND refusal.reason IS DISTINCT FROM {literal(Reason.DROPPED)} AS indexable,
            coalesce(refusal.detail, page.detail) AS detail,
            coalesce(
                page.reason, refusal.reason,
                if(part IS NOT NULL OR starts_with(fingerprint, content_key),
                    NULL, {literal(Reason.NO_SEGMENT)})
            ) AS reason
        FROM {task.read(VISITED)} AS page
        LEFT JOIN {task.read(_REFUSED)} AS refusal USING (url, build_key)
        LEFT JOIN {task.read(INDEXED)} USING (url)
        LEFT JOIN (SELECT url, age FROM {task.read(VERSIONS)}) USING (url)
        """,
    )


def _follow_canonicals(job: Job, redirected: str, parts: Sequence[Part]) -> TempTable:
    pages = job.read(_CANDIDATES)
    claiming = temp_table(job.sql, "claiming", f"FROM {pages} WHERE canonical IS NOT NULL AND indexable")
    if not claiming.rows:
        return temp_table(job.sql, "canonicals", f"SELECT url, url AS target FROM {claiming}")
    claims = f"""
        SELECT
            page.url, named.url AS target, page.rank,
            page.digest = named.digest AND page.digest != ''
                OR page.text_digest = named.text_digest AND page.text_digest != '' AS is_copy
        FROM {claiming} AS page
        LEFT JOIN {redirected} AS redirected ON redirected.url = page.canonical
        JOIN {pages} AS named ON named.url = coalesce(redirected.target, page.canonical)
        WHERE named.reason IS NULL AND named.access = page.access AND named.url <> page.url
    """
    return follow(job.sql, "canonicals", believed_canonicals(job.sql, claims, job.read(VISITED), parts))


def _chain_ends(job: Job, redirected: TempTable, canonicals: TempTable) -> str:
    """Return the `survivor` of each URL that begins a chain. The chain's last page may be a duplicate."""
    if not redirected.rows and not canonicals.rows:
        return f"SELECT url, target AS survivor, true AS is_canonical FROM {canonicals}"
    return f"""
        WITH
            last AS MATERIALIZED (
                FROM {job.read(DUPLICATES)}
                WHERE url IN (SELECT target FROM {canonicals} UNION SELECT target FROM {redirected})
            ),
            folded AS MATERIALIZED (
                SELECT canonical.url, coalesce(last.target, canonical.target) AS survivor
                FROM {canonicals} AS canonical LEFT JOIN last ON last.url = canonical.target
            )
        SELECT url, survivor, true AS is_canonical FROM folded
        UNION ALL
        SELECT
            redirect.url,
            coalesce(folded.survivor, last.target, if(landing.reason IS NULL, landing.url, NULL)), false
        FROM {redirected} AS redirect JOIN {job.read(_CANDIDATES)} AS landing ON landing.url = redirect.target
        LEFT JOIN folded ON folded.url = landing.url LEFT JOIN last ON last.url = landing.url
    """


def _keep_verdicts(task: Task) -> None:
    """A page that redirects is never indexable, so no URL begins both kinds of chain."""
    task.keep(
        VERDICTS,
        f"""
        SELECT
            url, {task.position * _NUMBERS_PER_PARTITION} + row_number() OVER () AS number,
            access, detail, indexable, has_content,
            CASE
                WHEN is_canonical THEN {literal(Reason.CANONICAL)}
                WHEN duplicate.target IS NOT NULL THEN {literal(Reason.DUPLICATE)}
                ELSE page.reason
            END AS reason,
            coalesce(chain.survivor, duplicate.target, if(page.reason IS NULL, url, NULL)) AS survivor
        FROM {task.read(_CANDIDATES)} AS page
        LEFT JOIN {task.read(_CHAIN_ENDS)} AS chain USING (url)
        LEFT JOIN {task.read(DUPLICATES)} AS duplicate USING (url)
        """,
    )
    task.keep(
        DOCUMENTS,
        f"""
        SELECT
            url, host, score, access, parsed_at, part, content_key, title, language, removed_name,
            has_alternates, text_digest != '' AS has_text
        FROM {task.read(VISITED)} SEMI JOIN (FROM {task.read(VERDICTS)} WHERE reason IS NULL) USING (url)
        """,
    )
