"""The words with which pages link to each document."""

from crawler.store.sql import Connection, hold

_MAX_CHARACTERS = 200


def collect_anchors(sql: Connection, limit: int) -> None:
    """From `verdicts` and `linkdb`, keep the table `linked`: a document's `url`, `anchors` and `inlinks`.

    Both ends of a link stand for their surviving documents, so copies of a page count once, and a page
    gives itself no anchors. Only a page that could be indexed gives any, and never to a wider audience.
    """
    hold(
        sql,
        "linked",
        f"""
        WITH ends AS MATERIALIZED (
            SELECT
                page.url, page.indexable, coalesce(document.rowid, page.rowid)::INTEGER AS number,
                document.url IS NOT NULL AS has_document, nullif(document.access, '') AS audience,
                nullif(page.access, '') AS label
            FROM verdicts AS page LEFT JOIN verdicts AS document ON document.url = page.survivor
        ),
        uses AS (
            SELECT target.number, anchor, list(source.number) AS sources
            FROM linkdb
            JOIN ends AS source ON source.url = linkdb.source AND source.indexable
            JOIN ends AS target ON target.url = linkdb.target AND target.has_document
            WHERE source.number <> target.number AND (source.label IS NULL OR source.label = target.audience)
            GROUP BY ALL
        ),
        documents AS (
            SELECT
                number, list_unique(flatten(list(sources))) AS inlinks,
                list((-len(list_distinct(sources)), left(anchor, {_MAX_CHARACTERS})))
                    FILTER (anchor <> '') AS ranked
            FROM uses GROUP BY ALL
        )
        SELECT
            url, inlinks,
            list_sort(list_distinct([pair[2] FOR pair IN list_sort(ranked)[:{int(limit)}]])) AS anchors
        FROM documents JOIN verdicts ON verdicts.rowid = number
        """,
    )
