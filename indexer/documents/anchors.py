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

#: The size of the Bloom filter. With 16 bits a page, it passes 6% of the links to other URLs.
_BITS_PER_PAGE, _MOST_BITS = 16, 1 << 29


def send_links(job: Job) -> None:
    """Bring each link to the partition of its target's document, for `collect_anchors`.

    Most links lead to URLs that were never fetched. A Bloom filter drops those before they are sent.
    """
    if len(job.partitions) == 1:
        return
    targets = f"{job.read(VERDICTS)} WHERE survivor IS NOT NULL"
    bits = min(_MOST_BITS, _BITS_PER_PAGE * (count_rows(job.sql, targets) + 1))
    bitmap = f"bitstring_agg((hash(url) % {bits})::INTEGER, 0, {bits - 1})::BLOB"
    job.send(_BLOOM_FILTER, f"SELECT '' AS url, {bitmap} AS bitmap FROM {targets}", to="url")
    job.map(_send_links, job.read(_BLOOM_FILTER), bits)
    job.map(_forward_links)


def collect_anchors(task: Task, limit: int) -> TempTable:
    """Write `ANCHOR_TEXTS`, in which a document keeps its `limit` most used texts.

    Return each `number` with its count of `inlinks`, and `anchors_key`, a digest of the texts.
    """
    sql, links = task.sql, _links_to_documents(task)
    texts = task.keep(
        ANCHOR_TEXTS,
        f"""
        WITH texts AS MATERIALIZED (
            SELECT number, anchor, count(DISTINCT source) AS pages FROM {links}
            WHERE counts AND anchor <> '' GROUP BY ALL
        ),
        crowded AS MATERIALIZED (SELECT number FROM texts GROUP BY ALL HAVING count(*) > {limit})
        SELECT number, anchor FROM texts ANTI JOIN crowded USING (number)
        UNION ALL
        SELECT number, anchor FROM texts SEMI JOIN crowded USING (number)
        QUALIFY row_number() OVER (PARTITION BY number ORDER BY pages DESC, anchor) <= {limit}
        """,
    )
    totals = temp_table(
        sql,
        "anchor_totals",
        f"""
        FROM (SELECT number, count(DISTINCT source) AS inlinks FROM {links} WHERE counts GROUP BY ALL)
        LEFT JOIN (SELECT number, hex(bit_xor(md5_number(anchor))) AS anchors_key FROM {texts} GROUP BY ALL)
            USING (number)
        """,
    )
    sql.execute(f"DROP TABLE {links}")
    return totals


def _outlinks(task: Task, condition: str = "true") -> str:
    """Return this partition's links. `source` is a hash of the URL of the document that it stands for."""
    task.open(LinkDb)
    return f"""
        SELECT target, anchor, page.source, page.access FROM (FROM linkdb WHERE {condition}) AS link
        JOIN (
            SELECT url, access, hash(coalesce(survivor, url)) AS source
            FROM {task.read(VERDICTS)} WHERE indexable
        ) AS page ON page.url = link.source
    """


def _send_links(task: Task, bloom_filter: str, bits: int) -> None:
    task.sql.execute(f"SET VARIABLE targets = (SELECT bitmap::BIT FROM {bloom_filter})")
    may_be_page = f"get_bit(getvariable('targets'), (hash(target) % {bits})::INTEGER) = 1"
    with joins_as_written(task.sql):
        task.send(_LINKS, _outlinks(task, may_be_page), to="target")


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
            SELECT number, source, anchor, source <> own AND link.access IN ('', audience) AS counts
            FROM ({links}) AS link JOIN (
                SELECT page.url, document.number, document.access AS audience, hash(document.url) AS own
                FROM {verdicts} AS page JOIN {verdicts} AS document ON document.url = page.survivor
            ) AS page ON page.url = link.target
            """,
        )
