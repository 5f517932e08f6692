"""PageRank over the accepted links. A URL's score is its rank times the number of URLs."""

from pathlib import Path

from crawler.config import Config
from crawler.errors import InputError
from crawler.steps.apply_settings import apply_settings, changing_crawldb
from crawler.steps.link_graph import EDGES, NODES, SENT, SOURCES, number_links, send_links
from crawler.steps.scoring import rescore, stage_scores
from crawler.store.crawldb import PAGES, CrawlDb
from crawler.store.job import Job
from crawler.store.sql import count_rows, joins_as_written, value
from crawler.store.task import Dataset, Task
from crawler.store.vector import Vector

_DAMPING = 0.85
#: Iteration stops when less than this share of the total rank moves.
_TOLERANCE = 1e-4
_MOST_ROUNDS = 100
#: Ranks are integers, scaled so that the average is this, so that sums do not depend on their order.
_UNIT = 10**8

_INNER_EDGES = Dataset("rank_edges")
_DEAD_LINKS = Dataset("rank_dead_links")
_FLOWS = Dataset("rank_flows")


def run_linkrank(path: Path, config: Config, *, reset: bool = False) -> int:
    """Make PageRank the crawldb's scorer, or with `reset` go back to SCORER. Return the number of URLs."""
    with changing_crawldb(path, config) as db:
        if db.is_empty(PAGES):
            raise InputError(f"{db.path} knows no links yet. Run `cobnut fetch` and `cobnut updatedb` first.")
        apply_settings(db, config)
        db.manifest.scorer = "" if reset else "crawler.steps.linkrank.LinkRank"
        return rescore(db, config)


class LinkRank:
    """Iterates only over the pages that have outlinks, which in a crawl are a small share of the URLs.

    The rank of the other URLs is spread evenly, like the random jump, which only scales the result.
    """

    def score_partitions(self, job: Job, ranks: Vector) -> None:
        job.map(_send_links)
        urls = sum(job.map(_number_links))
        job.drop(SENT)
        sources, jump = job.count(SOURCES), _UNIT
        written, moved, outflow = zip(*job.map(_start, ranks), strict=True)
        ranks.update(written)
        job.drop(_DEAD_LINKS)
        for _ in range(_MOST_ROUNDS if sources else 0):
            jump = _UNIT - sum(job.map(_gather, ranks)) // sources
            written, moved, outflow = zip(*job.map(_advance, ranks, jump), strict=True)
            ranks.update(written)
            if sum(moved) < _TOLERANCE * _UNIT * sources:
                break
        job.map(_finish, ranks, jump, jump + sum(outflow) / max(1, urls))


def _send_links(task: Task) -> None:
    degrees = "SELECT source AS url, count(*)::INTEGER AS degree FROM links WHERE accepted GROUP BY source"
    with joins_as_written(task.sql):
        send_links(task, f"FROM ({degrees}) ANTI JOIN excluded USING (url)")


def _number_links(task: Task) -> int:
    """Tell each source how many of its links lead to excluded URLs. Return the number of other URLs."""
    with joins_as_written(task.sql):
        edges = number_links(task)
        task.keep(_INNER_EDGES, f"FROM {edges} WHERE target < {task.count(SOURCES)}")
        excluded = f"(SELECT id FROM {task.read(NODES)} SEMI JOIN excluded USING (url))"
        dead = f"SELECT part, source AS id, count(*) AS dead FROM {edges} SEMI JOIN {excluded} ON id = target"
        task.route(_DEAD_LINKS, f"{dead} GROUP BY ALL", "part")
        return task.count(NODES) - count_rows(task.sql, excluded)


def _start(task: Task, ranks: Vector) -> tuple[dict[int, str], int, int]:
    dead = f"(SELECT id, sum(dead) AS dead FROM {task.read(_DEAD_LINKS)} GROUP BY id)"
    columns = f"id, (degree - coalesce(dead, 0))::INTEGER AS degree, {_UNIT} AS was, {_UNIT} AS rank"
    return _write(task, ranks, f"SELECT {columns} FROM {task.read(SOURCES)} LEFT JOIN {dead} USING (id)")


def _gather(task: Task, ranks: Vector) -> int:
    """Sum the shares that this partition's sources receive, and return their total."""
    with joins_as_written(task.sql):
        flows = ranks.sum_along(task, f"FROM {task.read(_INNER_EDGES)}", "share", "share")
        kept = task.keep(_FLOWS, f"SELECT id, flow::BIGINT AS flow FROM {flows}")
    return int(value(task.sql, f"SELECT coalesce(sum(flow), 0) FROM {kept}"))


def _advance(task: Task, ranks: Vector, jump: int) -> tuple[dict[int, str], int, int]:
    """`jump` is the rank that the random jump gives each URL."""
    columns = f"id, degree, rank AS was, coalesce(flow, 0) + {jump} AS rank"
    rows = f"SELECT {columns} FROM {ranks.read(task)} LEFT JOIN {task.read(_FLOWS)} USING (id)"
    return _write(task, ranks, rows)


def _write(task: Task, ranks: Vector, rows: str) -> tuple[dict[int, str], int, int]:
    """Return what was written, how much rank has moved, and how much all the links will carry."""
    share = f"if(degree > 0, {_DAMPING}::DOUBLE * rank / degree, 0)::BIGINT"
    written, new = ranks.write(task, f"SELECT *, {share} AS share FROM ({rows})")
    totals = f"SELECT coalesce(sum(abs(rank - was)), 0), coalesce(sum(share * degree), 0) FROM {new}"
    [(moved, outflow)] = task.sql.execute(totals).fetchall()
    return written, moved, outflow


def _finish(task: Task, ranks: Vector, jump: int, average: float) -> None:
    """Score every URL, with one more round over all the links."""
    task.open(CrawlDb)
    with joins_as_written(task.sql):
        flows = ranks.sum_along(task, f"FROM {task.read(EDGES)}", "share", "share")
        stage_scores(
            task,
            f"""SELECT url, (coalesce(flow, 0) + {jump}) / {average} AS score, NULL AS cash
            FROM {task.read(NODES)} ANTI JOIN excluded USING (url) LEFT JOIN {flows} USING (id)""",
        )
