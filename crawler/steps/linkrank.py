"""PageRank over the accepted links, out of core. A URL's score is its rank times the number of URLs."""

from crawler.store.sql import Connection, hold, value

_DAMPING = 0.85
#: The share of all rank that may still move in the last round.
_TOLERANCE = 1e-4
_MOST_ROUNDS = 100
#: Ranks travel as whole numbers of this many to the average, so that no sum depends on its order.
_UNIT = 10**8


class LinkRank:
    """Only pages with links pass rank on, and in a crawl they are few. So the rounds run on them alone.

    The rank of the other URLs is spread evenly, like the random jump, which only scales the result.
    """

    def score(self, sql: Connection) -> str:
        _number_the_graph(sql)
        count = hold(
            sql, "rank_now", f"SELECT source AS id, degree, {_UNIT}::BIGINT AS rank FROM rank_givers"
        )
        hold(sql, "rank_inner", "FROM rank_edges SEMI JOIN rank_givers ON target = rank_givers.source")
        jump = _UNIT
        for _ in range(_MOST_ROUNDS if count else 0):
            hold(sql, "rank_flow", _flow("rank_inner"))
            jump = _UNIT - int(value(sql, "SELECT coalesce(sum(flow), 0) FROM rank_flow")) // count
            hold(
                sql,
                "rank_now",
                f"""SELECT id, degree, rank AS was, coalesce(flow, 0) + {jump} AS rank
                FROM rank_now LEFT JOIN rank_flow USING (id)""",
            )
            if value(sql, "SELECT avg(abs(rank - was)) FROM rank_now") < _TOLERANCE * _UNIT:
                break
        hold(sql, "rank_flow", _flow("rank_edges"))
        for table in ("rank_edges", "rank_inner", "rank_givers", "rank_now"):
            sql.execute(f"DROP TABLE {table}")
        inflow = value(sql, "SELECT coalesce(sum(flow), 0) FROM rank_flow")
        average = jump + inflow / max(1, value(sql, "SELECT count(*) FROM rank_urls"))
        return f"""
            SELECT url, (coalesce(flow, 0) + {jump}) / {average} AS score, NULL AS cash
            FROM rank_urls LEFT JOIN rank_flow ON id = rank_urls.rowid
        """


def _number_the_graph(sql: Connection) -> None:
    hold(sql, "rank_urls", "SELECT url FROM urls ANTI JOIN excluded USING (url)")
    hold(
        sql,
        "rank_edges",
        """
        SELECT giver.rowid::INTEGER AS source, taker.rowid::INTEGER AS target
        FROM links
        JOIN rank_urls AS giver ON giver.url = links.source
        JOIN rank_urls AS taker ON taker.url = links.target
        WHERE accepted
        """,
    )
    hold(sql, "rank_givers", "SELECT source, count(*)::INTEGER AS degree FROM rank_edges GROUP BY source")


def _flow(edges: str) -> str:
    return f"""
        SELECT target AS id, sum(share)::BIGINT AS flow
        FROM {edges}
        JOIN (SELECT id, ({_DAMPING}::DOUBLE * rank / degree)::BIGINT AS share FROM rank_now) ON id = source
        GROUP BY target
    """
