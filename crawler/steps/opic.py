"""OPIC, Nutch's score. A page's score at the start of its level is its cash, shared among its links."""

from collections import defaultdict

from crawler.steps.link_graph import EDGES, NODES, SENT, SOURCES, number_links, send_links
from crawler.steps.scoring import stage_scores
from crawler.store.crawldb import MAX_SCORE, SCORE
from crawler.store.job import Job
from crawler.store.sql import count_rows, joins_as_written
from crawler.store.task import Dataset, Task
from crawler.store.vector import Vector

#: The score that one link gives its target.
SHARE = f"(cash::DOUBLE * fraction)::{SCORE}"

_LONGEST_REDIRECT_CHAIN = 10

#: The edges that add to a page's cash: those from a lower level, and redirects within its own.
_INNER_EDGES = Dataset("opic_edges")


def fractions(links: str) -> str:
    """Return the accepted links, each with its `fraction` of its source's cash."""
    return f"""
        SELECT source, target, cost, count / total AS fraction
        FROM {links}
        JOIN (SELECT source, sum(count) AS total FROM {links} WHERE accepted GROUP BY source) USING (source)
        WHERE accepted
    """


def shares(edges: str, sources: str) -> str:
    """Return `(url, score)` for the targets of `sources(url, cash)`. `edges` comes from `fractions`."""
    return f"""
        SELECT target AS url, least(sum({SHARE}), {MAX_SCORE})::{SCORE} AS score
        FROM {edges} JOIN {sources} AS sources ON sources.url = source
        GROUP BY target
    """


def with_redirected_cash(edges: str, sources: str) -> str:
    """Return `sources(url, cash)`, adding the cash that they pass to each other through redirects."""
    return f"""
        WITH RECURSIVE
            redirects AS MATERIALIZED (
                SELECT source, target FROM {edges} SEMI JOIN {sources} AS sources ON sources.url = target
                WHERE cost = 0 AND fraction = 1
            ),
            flow (url, cash, hops) AS (
                SELECT url, cash, 0 FROM {sources}
                UNION ALL
                SELECT target, cash, hops + 1 FROM flow JOIN redirects ON source = url
                WHERE hops < {_LONGEST_REDIRECT_CHAIN}
            )
        SELECT url, least(sum(cash), {MAX_SCORE})::{SCORE} AS cash FROM flow GROUP BY url
    """


class Opic:
    """Computes the scores that fetching level by level would give, whatever the actual fetch order."""

    def score_partitions(self, job: Job, cash: Vector) -> None:
        levels = set[int]().union(*job.map(_send_links))
        written, depths, redirects = zip(*job.map(_number_links, cash), strict=True)
        cash.update(written)
        job.drop(SENT)
        positions, with_redirects = defaultdict(list), set[int]().union(*redirects)
        for position, some in enumerate(depths):
            for depth in some & levels:
                positions[depth].append(position)
        for depth, only in sorted(positions.items()):
            cash.update(job.map(_receive, cash, depth, only=only))
            for _ in range(_LONGEST_REDIRECT_CHAIN if depth in with_redirects else 0):
                written, moving = zip(*job.map(_follow_redirects, cash, depth, only=only), strict=True)
                cash.update(written)
                if not any(moving):
                    break
        job.map(_finish, cash)


def _send_links(task: Task) -> set[int]:
    """Return the depths of the pages that have links."""
    totals = "(SELECT source AS url, sum(count)::BIGINT AS total FROM links WHERE accepted GROUP BY source)"
    pages = f"""
        SELECT url, depth, seed_score, total
        FROM urls SEMI JOIN pages USING (url) ANTI JOIN excluded USING (url) LEFT JOIN {totals} USING (url)
    """
    with joins_as_written(task.sql):
        send_links(task, pages, "count / total AS fraction", "cost", "depth AS source_depth")
    return _depths(task, f"{task.read(SOURCES)} WHERE total IS NOT NULL")


def _number_links(task: Task, cash: Vector) -> tuple[dict[int, str], set[int], set[int]]:
    """Return the vector with no cash yet, the depths of the pages, and the depths that have redirects."""
    pages = task.read(SOURCES)
    with joins_as_written(task.sql):
        inner = task.keep(
            _INNER_EDGES,
            f"""SELECT part, source, target, fraction, depth, source_depth = depth AS is_redirect
            FROM {number_links(task)} JOIN {pages} ON id = target
            WHERE source_depth < depth OR source_depth = depth AND cost = 0 AND fraction = 1""",
        )
    columns = f"id, depth, coalesce(seed_score, 0) AS seed_score, 0::{SCORE} AS cash, 0::{SCORE} AS moving"
    written, _ = cash.write(task, f"SELECT {columns} FROM {pages}")
    return written, _depths(task, pages), _depths(task, f"{inner} WHERE is_redirect")


def _depths(task: Task, rows: str) -> set[int]:
    return {depth for (depth,) in task.sql.execute(f"SELECT DISTINCT depth FROM {rows}").fetchall()}


def _receive(task: Task, cash: Vector, depth: int) -> dict[int, str]:
    """Give the pages of a level what the lower levels have passed to them."""
    edges = f"FROM {task.read(_INNER_EDGES)} WHERE depth = {depth} AND NOT is_redirect"
    return _add(task, cash, depth, cash.sum_along(task, edges, "cash", SHARE), "seed_score")[0]


def _follow_redirects(task: Task, cash: Vector, depth: int) -> tuple[dict[int, str], bool]:
    """Pass on what each redirect of a level has just received. Return also whether any cash arrived."""
    edges = f"FROM {task.read(_INNER_EDGES)} WHERE depth = {depth} AND is_redirect"
    written, rows = _add(task, cash, depth, cash.sum_along(task, edges, "moving", "moving"), "0")
    return written, count_rows(task.sql, f"{rows} WHERE moving != 0") > 0


def _add(task: Task, cash: Vector, depth: int, flows: str, extra: str) -> tuple[dict[int, str], str]:
    """Add to the cash of a level's pages. `moving` becomes the amount that was added."""
    added = f"if(depth = {depth}, coalesce(flow, 0) + {extra}, 0)"
    return cash.write(
        task,
        f"""SELECT id, depth, seed_score, {_capped(f"cash + {added}")} AS cash, {_capped(added)} AS moving
        FROM {cash.read(task)} LEFT JOIN {flows} USING (id)""",
    )


def _capped(amount: str) -> str:
    return f"least({amount}, {MAX_SCORE})::{SCORE}"


def _finish(task: Task, cash: Vector) -> None:
    edges = f"SELECT part, source, target, fraction FROM {task.read(EDGES)}"
    with joins_as_written(task.sql):
        flows = cash.sum_along(task, edges, "cash", SHARE)
        received = f"{task.read(NODES)} LEFT JOIN {flows} USING (id) LEFT JOIN {cash.read(task)} USING (id)"
        stage_scores(task, f"SELECT url, flow AS score, cash FROM {received}", base="coalesce(seed_score, 0)")
