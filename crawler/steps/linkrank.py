"""PageRank over the accepted links, out of core. A URL's score is its rank times the number of URLs."""

from crawler.store.sql import Connection, hold, joins_as_written, value

_DAMPING = 0.85
#: The share of all rank that may still move in the last round.
_TOLERANCE = 1e-4
_MOST_ROUNDS = 100
#: Ranks travel as whole numbers of this many to the average, so that no sum depends on its order.
_UNIT = 10**8

_SHARE = f"({_DAMPING}::DOUBLE * rank / degree)::BIGINT"
_URLS = "(SELECT url FROM urls WHERE url NOT IN (SELECT url FROM excluded))"
_LINKS = "(FROM links WHERE accepted AND target NOT IN (SELECT url FROM excluded))"


class LinkRank:
    """Only pages with links pass rank on, and in a crawl they are few. So the rounds run on them alone.

    The rank of the other URLs is spread evenly, like the random jump, which only scales the result.
    """

    def score(self, sql: Connection) -> str:
        with joins_as_written(sql):
            count = _number_the_givers(sql)
            _spread(sql, _settle(sql, count))
        return "SELECT *, NULL AS cash FROM rank_flow"


def _settle(sql: Connection, count: int) -> int:
    """Fill `rank_now` with the givers' final ranks, and return what the random jump brings each URL."""
    hold(sql, "rank_now", f"SELECT rowid::INTEGER AS id, degree, {_UNIT}::BIGINT AS rank FROM rank_givers")
    edges = f"rank_edges JOIN (SELECT id, {_SHARE} AS share FROM rank_now) ON id = source"
    jump = _UNIT
    for _ in range(_MOST_ROUNDS if count else 0):
        hold(sql, "rank_flow", f"SELECT target AS id, sum(share)::BIGINT AS flow FROM {edges} GROUP BY 1")
        jump = _UNIT - int(value(sql, "SELECT coalesce(sum(flow), 0) FROM rank_flow")) // count
        hold(
            sql,
            "rank_now",
            f"""SELECT id, degree, rank AS was, coalesce(flow, 0) + {jump} AS rank
            FROM rank_now LEFT JOIN rank_flow USING (id)""",
        )
        if value(sql, "SELECT avg(abs(rank - was)) FROM rank_now") < _TOLERANCE * _UNIT:
            break
    return jump


def _spread(sql: Connection, jump: int) -> None:
    """Fill `rank_flow(url, score)` by one more round, along all the links."""
    ranked = "rank_now JOIN (SELECT rowid AS id, url FROM rank_givers) USING (id)"
    hold(sql, "rank_shares", f"SELECT url, degree, {_SHARE} AS share FROM {ranked}")
    for table in ("rank_edges", "rank_givers", "rank_now"):
        sql.execute(f"DROP TABLE {table}")
    inflow = value(sql, "SELECT coalesce(sum(share * degree), 0) FROM rank_shares")
    average = jump + inflow / max(1, value(sql, f"SELECT count(*) FROM {_URLS}"))
    flows = f"""
        SELECT target AS url, share FROM {_LINKS} JOIN rank_shares ON url = source
        UNION ALL SELECT url, {jump} FROM {_URLS}
    """
    hold(sql, "rank_flow", f"SELECT url, sum(share) / {average} AS score FROM ({flows}) GROUP BY url")


def _number_the_givers(sql: Connection) -> int:
    """Fill `rank_givers`, and `rank_edges` with the links among them by their row ids. Count the givers."""
    degrees = f"SELECT source AS url, count(*)::INTEGER AS degree FROM {_LINKS} GROUP BY source"
    count = hold(sql, "rank_givers", f"FROM ({degrees}) ANTI JOIN excluded USING (url)")
    hold(
        sql,
        "rank_edges",
        """
        SELECT giver.rowid::INTEGER AS source, taker.rowid::INTEGER AS target
        FROM links
        JOIN rank_givers AS taker ON taker.url = links.target
        JOIN rank_givers AS giver ON giver.url = links.source
        WHERE accepted
        """,
    )
    return count
