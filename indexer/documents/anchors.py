"""The words with which pages link to each document."""

from crawler.store.sql import Connection, hold


def collect_anchors(sql: Connection, limit: int) -> None:
    """From `verdicts` and `linkdb`, keep two tables, in which a document is known by its `number`.

    `anchors` has its `limit` most used texts, and `linked` its `inlinks` and `anchors_key`, a digest of those
    texts. No step makes lists, since those cannot spill to disk.
    """
    _hold_uses(sql)
    hold(
        sql,
        "anchors",
        f"""
        WITH texts AS MATERIALIZED (
            SELECT number, anchor, count(DISTINCT source) AS pages FROM uses
            WHERE counts AND anchor <> '' GROUP BY ALL
        ),
        crowded AS MATERIALIZED (SELECT number FROM texts GROUP BY ALL HAVING count(*) > {limit})
        SELECT number, anchor FROM texts ANTI JOIN crowded USING (number)
        UNION ALL
        SELECT number, anchor FROM texts SEMI JOIN crowded USING (number)
        QUALIFY row_number() OVER (PARTITION BY number ORDER BY pages DESC, anchor) <= {limit}
        """,
    )
    hold(
        sql,
        "linked",
        """
        FROM (SELECT number, count(DISTINCT source) AS inlinks FROM uses WHERE counts GROUP BY ALL)
        LEFT JOIN (SELECT number, hex(bit_xor(md5_number(anchor))) AS anchors_key FROM anchors GROUP BY ALL)
            USING (number)
        """,
    )
    sql.execute("DROP TABLE uses")


def _hold_uses(sql: Connection) -> None:
    """Both ends of a link stand for their surviving documents.

    So copies of a page count once, and a page gives itself no anchors. Only a page that could be indexed
    gives any, and never to a wider audience than its own.
    """
    # As a condition, `counts` would lead the planner to pair every page with every other first.
    hold(
        sql,
        "uses",
        """
        WITH ends AS MATERIALIZED (
            SELECT
                page.url, page.indexable, page.access, document.access AS audience,
                coalesce(document.number, page.number) AS number
            FROM verdicts AS page LEFT JOIN verdicts AS document ON document.url = page.survivor
        )
        SELECT
            target.number, source.number AS source, anchor,
            source.number <> target.number AND source.access IN ('', target.audience) AS counts
        FROM linkdb
        JOIN ends AS source ON source.url = linkdb.source AND source.indexable
        JOIN ends AS target ON target.url = linkdb.target AND target.audience IS NOT NULL
        """,
    )
