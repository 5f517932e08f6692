"""The words with which pages link to each document.

Both ends of a link stand for their surviving documents. So copies of a page count once, and a page gives
itself no anchors. Only a page that could be indexed gives any, and never to a wider audience than its own.
"""

from crawler.store.job import Job
from crawler.store.linkdb import LinkDb
from crawler.store.sql import TempTable, count_rows, joins_as_written, temp_table
from crawler.store.task import Dataset, Task
from indexer.documents.dedup import VERDICTS

#: A row for each `anchor` of a document's `number`. These are no lists, since DuckDB cannot spill lists.
ANCHOR_TEXTS = Dataset("anchor_texts")
_BLOOM_FILTER = Dataset("link_targets")
_LINKS = Dataset("inlinks")
_FORWARDED = Dataset("forwarded_inlinks")

#: A Bloom filter of 64-bit words, which passes about 4% of the other URLs. Each task holds all of it, so its
#: size is limited, and it passes more in a crawl of over 32 million pages.
_PAGES_PER_WORD, _MOST_WORDS = 8, 4_000_000


def send_links(job: Job) -> None:
    """Bring each link to the partition of its target's document, for `collect_anchors`.

    Most links lead to URLs that were never fetched. A Bloom filter drops those before they are sent.
    """
    if len(job.partitions) == 1:
        return
    targets = f"{job.read(VERDICTS)} WHERE survivor IS NOT NULL"
    size = min(_MOST_WORDS, count_rows(job.sql, targets) // _PAGES_PER_WORD + 1)
    words = f"""
        SELECT hash(url) % {size} AS slot, bit_or({_bits("hash(url)")}) AS word FROM {targets} GROUP BY slot
    """
    # Sent to one partition, but read by all.
    job.send(_BLOOM_FILTER, words, to="''")
    job.map(_send_links, job.read(_BLOOM_FILTER), size)
    job.map(_forward_links)


def collect_anchors(task: Task, limit: int) -> TempTable:
    """Write `ANCHOR_TEXTS`, in which a document keeps its `limit` most used texts.

    Return each `number` with its count of `inlinks`, and `anchors_key`, a digest of the texts.
    """
    sql, links = task.sql, _links_to_documents(task)
    texts = task.keep(
        ANCHOR_TEXTS,
        f"""
        WITH
            texts AS MATERIALIZED (SELECT DISTINCT number, anchor FROM {links} WHERE anchor <> ''),
            crowded AS MATERIALIZED (SELECT number FROM texts GROUP BY ALL HAVING count(*) > {limit})
        FROM texts ANTI JOIN crowded USING (number)
        UNION ALL
        SELECT number, anchor FROM {links} SEMI JOIN crowded USING (number) WHERE anchor <> ''
        GROUP BY number, anchor
        QUALIFY row_number() OVER (PARTITION BY number ORDER BY count(DISTINCT source) DESC, anchor)
            <= {limit}
        """,
    )
    totals = temp_table(
        sql,
        "anchor_totals",
        f"""
        FROM (SELECT number, count(DISTINCT source) AS inlinks FROM {links} GROUP BY ALL)
        LEFT JOIN (SELECT number, hex(bit_xor(md5_number(anchor))) AS anchors_key FROM {texts} GROUP BY ALL)
            USING (number)
        """,
    )
    sql.execute(f"DROP TABLE {links}")
    return totals


def _bits(hashed: str) -> str:
    return " | ".join(f"(1::UBIGINT << ({hashed} >> {shift} & 63))" for shift in (46, 52, 58))


def _outlinks(task: Task, links: str = "linkdb") -> str:
    """Return this partition's links. `source` is a hash of the URL of the document that it stands for."""
    task.open(LinkDb)
    return f"""
        SELECT target, anchor, page.source, page.access FROM {links} AS link
        JOIN (
            SELECT url, access, hash(coalesce(survivor, url)) AS source
            FROM {task.read(VERDICTS)} WHERE indexable
        ) AS page ON page.url = link.source
    """


def _send_links(task: Task, bloom_filter: str, size: int) -> None:
    links = f"""(
        FROM (SELECT *, hash(target) AS hashed FROM linkdb) JOIN {bloom_filter} ON slot = hashed % {size}
        WHERE ({_bits("hashed")}) & ~word = 0
    )"""
    with joins_as_written(task.sql):
        task.send(_LINKS, _outlinks(task, links), to="target")


def _forward_links(task: Task) -> None:
    """Pass on the links to pages that are folded into a document of another partition."""
    is_here = task.partition.condition("survivor")
    folded = f"FROM {task.read(VERDICTS)} WHERE survivor IS NOT NULL AND NOT ({is_here})"
    links = f"""
        SELECT survivor AS target, anchor, source, link.access
        FROM {task.read(_LINKS)} AS link JOIN ({folded}) AS page ON page.url = link.target
    """
    with joins_as_written(task.sql):
        task.send(_FORWARDED, links, to="target")


def _links_to_documents(task: Task) -> TempTable:
    verdicts = task.read(VERDICTS)
    if task.is_sole:
        links = _outlinks(task)
    else:
        links = f"FROM {task.read(_LINKS)} UNION ALL FROM {task.read(_FORWARDED)}"
    with joins_as_written(task.sql):
        return temp_table(
            task.sql,
            "document_links",
            f"""
            SELECT number, source, anchor
            FROM ({links}) AS link JOIN (
                SELECT page.url, document.number, document.access AS audience, hash(document.url) AS own
                FROM {verdicts} AS page JOIN {verdicts} AS document ON document.url = page.survivor
            ) AS page ON page.url = link.target
            WHERE source <> own AND link.access IN ('', audience)
            """,
        )
