"""OPIC, Nutch's score: a page shares the score that it had when its level began among its links."""

from crawler.store.crawldb import MAX_SCORE, SCORE
from crawler.store.sql import Connection, hold

#: What a link brings its target.
SHARE = f"(cash::DOUBLE * fraction)::{SCORE}"

_LONGEST_REDIRECT_CHAIN = 10


def fractions(links: str) -> str:
    """Return the accepted links, each with its `fraction` of its source's cash."""
    return f"""
        SELECT source, target, cost, count / total AS fraction
        FROM {links}
        JOIN (SELECT source, sum(count) AS total FROM {links} WHERE accepted GROUP BY source) USING (source)
        WHERE accepted
    """


def shares(edges: str, givers: str) -> str:
    """Return `(url, score)` for the targets of `givers(url, cash)`. `edges` holds `fractions`."""
    return f"""
        SELECT target AS url, least(sum({SHARE}), {MAX_SCORE})::{SCORE} AS score
        FROM {edges} JOIN {givers} AS givers ON givers.url = source
        GROUP BY target
    """


def with_redirected_cash(edges: str, givers: str) -> str:
    """Return `givers`, with the cash that reaches them through redirects from each other."""
    return f"""
        WITH RECURSIVE
            redirects AS MATERIALIZED (
                SELECT source, target FROM {edges} SEMI JOIN {givers} AS givers ON givers.url = target
                WHERE cost = 0 AND fraction = 1
            ),
            flow (url, cash, hops) AS (
                SELECT url, cash, 0 FROM {givers}
                UNION ALL
                SELECT target, cash, hops + 1 FROM flow JOIN redirects ON source = url
                WHERE hops < {_LONGEST_REDIRECT_CHAIN}
            )
        SELECT url, least(sum(cash), {MAX_SCORE})::{SCORE} AS cash FROM flow GROUP BY url
    """


class Opic:
    """Gives the scores that fetching level by level would, in whatever order the pages really came."""

    def score(self, sql: Connection) -> str:
        hold(
            sql,
            "opic_pages",
            "SELECT url, depth FROM urls SEMI JOIN pages USING (url) ANTI JOIN excluded USING (url)",
        )
        hold(sql, "opic_inflow", "SELECT url, seed_score AS score FROM urls WHERE seed_score IS NOT NULL")
        hold(
            sql,
            "opic_edges",
            f"SELECT edges.*, depth FROM ({fractions('links')}) AS edges JOIN opic_pages ON url = source",
        )
        sql.execute(f"CREATE OR REPLACE TEMP TABLE opic_cash (url VARCHAR, cash {SCORE})")
        for (depth,) in sql.execute("SELECT DISTINCT depth FROM opic_edges ORDER BY depth").fetchall():
            edges = f"(FROM opic_edges WHERE depth = {depth})"
            level = f"""
                SELECT url, least(coalesce(sum(score), 0), {MAX_SCORE})::{SCORE} AS cash
                FROM opic_pages LEFT JOIN opic_inflow USING (url) WHERE depth = {depth} GROUP BY url
            """
            hold(sql, "opic_level", level)
            hold(sql, "opic_givers", with_redirected_cash(edges, "opic_level"))
            sql.execute(f"INSERT INTO opic_inflow {shares(edges, 'opic_givers')}")
            sql.execute("INSERT INTO opic_cash FROM opic_givers")
        sql.execute("DROP TABLE opic_edges")
        return """
            SELECT url, score, cash
            FROM (SELECT url, sum(score) AS score FROM opic_inflow GROUP BY url)
            LEFT JOIN opic_cash USING (url)
        """
