"""Mergelinkdb: each page's links come from the linkdb that saw it last."""

from collections.abc import Callable, Sequence
from pathlib import Path

from crawler.config import Config
from crawler.steps.prune import filter_without_scope, normal_forms, normalized
from crawler.store.database import side_by_side
from crawler.store.job import LINKS_PER_ROW, Job, open_job
from crawler.store.linkdb import LINKDB, SOURCES, LinkDb
from crawler.store.outputs import new_folder
from crawler.store.partitions import Partition, cut
from crawler.store.sql import Connection, connect, joins_as_written, value
from crawler.store.task import Dataset, Task

_WINNERS = Dataset("winning_linkdbs")
_NORMAL_LINKS = Dataset("normal_links")
_NORMAL_SOURCES = Dataset("normal_sources")
#: The links after -normalize and -filter.
_REWRITTEN = Dataset("rewritten_links")
_BUCKETS = Dataset("target_buckets")
_FULL_BUCKETS = Dataset("full_buckets")
_CONTENDERS = Dataset("contending_links")
_CUTOFFS = Dataset("inlink_cutoffs")

#: Links with anchor text come first. A hash breaks ties the same way on every run.
_PLACE = "(hash(source, anchor) >> 1) + if(anchor = '', 1::UBIGINT << 63, 0::UBIGINT)"

#: Returns a relation of the links of a task's sources.
_Links = Callable[[Task], str]


def run_mergelinkdb(
    output: Path, paths: Sequence[Path], config: Config, *, normalize: bool = False, refilter: bool = False
) -> int:
    """Merge linkdbs into a new one, and return how many links it has."""
    with connect(config) as sql:
        inputs = [LinkDb(path, sql) for path in paths]
        with new_folder(output) as draft, LinkDb.writing(draft, sql, create=True) as db:
            with open_job(config, sql, _partitions(sql, inputs, config), also=inputs, folder=db.path) as job:
                job.map(_choose_inputs)
                links: _Links = _merged
                if normalize and any(job.map(_normalize)):
                    job.map(_fold_spellings)
                    links = _rewritten
                job.drop(_NORMAL_LINKS, _NORMAL_SOURCES)
                if refilter:
                    job.map(_filter, links)
                    links = _rewritten
                size = sum(given.size(LINKDB) for given in inputs)
                job.map(_stage_links, links, _cutoffs(job, sql, links, size, config))
                job.replace(db, SOURCES)
                job.replace(db, LINKDB)
            db.manifest.parts.update(*(given.manifest.parts for given in inputs))
            db.commit()
            return db.size(LINKDB)


def _partitions(sql: Connection, inputs: Sequence[LinkDb], config: Config) -> list[Partition]:
    weighted = " UNION ALL ".join(
        f"SELECT source, {1 + it.size(LINKDB) // max(1, it.size(SOURCES))} FROM {it.layers(SOURCES)}"
        for it in inputs
    )
    return cut(sql, weighted, LINKS_PER_ROW * config["PARTITION_SIZE"])


def _choose_inputs(task: Task) -> None:
    sources = side_by_side(task.open_all(LinkDb), SOURCES)
    task.stage(SOURCES, _last_seen(sources))
    newest = "arg_max(input, (seen_at, input)) AS input"
    task.keep(_WINNERS, f"SELECT source, {newest} FROM {sources} GROUP BY source HAVING count(*) > 1")


def _last_seen(sources: str) -> str:
    return f"SELECT source, max(seen_at) AS seen_at FROM {sources} GROUP BY source"


def _merged(task: Task) -> str:
    return f"""(
        SELECT target, source, anchor FROM {side_by_side(task.open_all(LinkDb), LINKDB)} AS given
        ANTI JOIN {task.read(_WINNERS)} AS best ON best.source = given.source AND best.input != given.input
    )"""


def _rewritten(task: Task) -> str:
    return task.read(_REWRITTEN)


def _both_ends(task: Task, links: str) -> str:
    return f"SELECT source FROM {task.read(SOURCES)} UNION ALL SELECT target FROM {links}"


def _normalize(task: Task) -> bool:
    """Send each link to the partition of its source's normal form. Return whether any URL changed."""
    changes = normal_forms(task.sql, _both_ends(task, _merged(task)), task.config)
    links = normalized(normalized(_merged(task), "source", changes), "target", changes)
    task.send(_NORMAL_LINKS, f"FROM {links}", to="source", lazy=True)
    task.send(
        _NORMAL_SOURCES, f"FROM {normalized(task.read(SOURCES), 'source', changes)}", to="source", lazy=True
    )
    return changes.rows > 0


def _fold_spellings(task: Task) -> None:
    task.keep(_REWRITTEN, f"SELECT DISTINCT * FROM {task.read(_NORMAL_LINKS)} WHERE source != target")
    task.stage(SOURCES, _last_seen(task.read(_NORMAL_SOURCES)))


def _filter(task: Task, links: _Links) -> None:
    rejected = f"SELECT url FROM {filter_without_scope(task.sql, _both_ends(task, links(task)), task.config)}"
    task.keep(
        _REWRITTEN, f"FROM {links(task)} WHERE source NOT IN ({rejected}) AND target NOT IN ({rejected})"
    )


def _cutoffs(job: Job, sql: Connection, links: _Links, size: int, config: Config) -> str:
    """Return a relation of the `last_place` that MAX_INLINKS allows each popular `target`, or "" if none is.

    Links are first counted by buckets of targets. Only those in the few buckets over the limit are sent.
    """
    limit = config["MAX_INLINKS"]
    if not 0 < limit < size:
        return ""
    bucket = f"hash(target) % {2 * size // limit + 1}"
    job.map(_count_links, links, bucket)
    totals = f"SELECT bucket, sum(links)::BIGINT AS total FROM {job.read(_BUCKETS)} GROUP BY bucket"
    # One file in the first partition, which every task then reads.
    job.send(_FULL_BUCKETS, f"{totals} HAVING total > {limit}", to="''")
    if not job.count(_FULL_BUCKETS):
        return ""
    contenders = value(sql, f"SELECT sum(total) FROM {job.read(_FULL_BUCKETS)}")
    tasks = min(len(job.partitions), 1 + contenders // config["PARTITION_SIZE"])
    job.map(_send_contenders, links, f"{bucket} IN (SELECT bucket FROM {job.read(_FULL_BUCKETS)})", tasks)
    job.map(_find_cutoffs, limit, only=range(tasks))
    return job.read(_CUTOFFS)


def _count_links(task: Task, links: _Links, bucket: str) -> None:
    with joins_as_written(task.sql):
        task.keep(_BUCKETS, f"SELECT {bucket} AS bucket, count(*) AS links FROM {links(task)} GROUP BY 1")


def _send_contenders(task: Task, links: _Links, condition: str, tasks: int) -> None:
    contenders = f"SELECT target, {_PLACE} AS place FROM {links(task)} WHERE {condition}"
    with joins_as_written(task.sql):
        task.route(_CONTENDERS, contenders, f"hash(target) % {tasks}")


def _find_cutoffs(task: Task, limit: int) -> None:
    task.keep(
        _CUTOFFS,
        f"""SELECT target, place AS last_place FROM {task.read(_CONTENDERS)}
        QUALIFY row_number() OVER (PARTITION BY target ORDER BY place) = {limit}""",
    )


def _stage_links(task: Task, links: _Links, cutoffs: str) -> None:
    capped = f"LEFT JOIN {cutoffs} USING (target) WHERE last_place IS NULL OR {_PLACE} <= last_place"
    with joins_as_written(task.sql):
        task.stage(LINKDB, f"FROM {links(task)} {capped if cutoffs else ''}")
