"""Follow redirects or canonical links to their ends, in SQL, however long the chains are."""

from crawler.store.sql import Connection, hold, value


def follow(sql: Connection, name: str, edges: str) -> None:
    """Keep, as the table `name`, each `url` of the edges with the `target` at the end of its chain.

    `edges` has `url`, `target` and `rank`, a tuple that ends in the URL. A cycle ends at its least rank,
    and that URL gets no row.
    """
    count = hold(sql, name, f"SELECT url, target, rank FROM ({edges})")
    unfinished = f"SELECT count(*) FROM {name} AS step SEMI JOIN {name} AS next ON next.url = step.target"
    # Each round doubles the steps that a row stands for, and keeps the least rank met on the way.
    for _ in range(count.bit_length()):
        if not value(sql, unfinished):
            return
        hold(
            sql,
            name,
            f"""SELECT step.url, coalesce(next.target, step.target) AS target,
                least(step.rank, next.rank) AS rank
            FROM {name} AS step LEFT JOIN {name} AS next ON next.url = step.target""",
        )
    if count:
        # A target that still has a row lies on a cycle, and that row has been all round it.
        hold(
            sql,
            name,
            f"""SELECT step.url, coalesce(next.rank.url, step.target) AS target
            FROM {name} AS step LEFT JOIN {name} AS next ON next.url = step.target
            WHERE step.url <> coalesce(next.rank.url, step.target)""",
        )
