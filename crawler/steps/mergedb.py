"""Mergedb: for each URL the newest record wins, and metadata is combined."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from crawler.config import Config
from crawler.steps import Warn
from crawler.steps.prune import drop_rejected, renormalize
from crawler.store.choices import crawl_of
from crawler.store.crawldb import EXCLUDED, LASTMODS, LINKS, PAGES, RUNS, URLS, CrawlDb
from crawler.store.database import side_by_side
from crawler.store.job import LINKS_PER_ROW, open_job
from crawler.store.outputs import new_folder
from crawler.store.partitions import Partition, cut
from crawler.store.remembered import inherit, logins_of
from crawler.store.removals import inherit_removals
from crawler.store.sql import Connection, TempTable, connect, count_rows, drop_temp_tables, temp_table
from crawler.store.table import Table
from crawler.store.task import Task
from crawler.urls.roots import outermost
from crawler.urls.rules import Rules, Scope, choose_rules, with_injected

_NARROWEST_FIRST = [Scope.PREFIX, Scope.HOST, Scope.DOMAIN, Scope.WEB]


def run_mergedb(
    output: Path,
    paths: Sequence[Path],
    config: Config,
    warn: Warn,
    *,
    conf: Path | None = None,
    normalize: bool = False,
    refilter: bool = False,
) -> int:
    """Merge crawldbs into a new one, and return its size. `conf` overrides the inputs' own conf folders."""
    with connect(config) as sql:
        inputs = [CrawlDb(path, sql) for path in paths]
        rules = _merged_rules([it.manifest.rules for it in inputs], config, warn, refilter=refilter)
        crawls = [crawl_of([it.path]) for it in inputs]
        logins = logins_of(crawls, conf) | config["LOGINS"]
        with new_folder(output) as draft, CrawlDb.writing(draft, sql, create=True) as db:
            _merge_tables(db, inputs, config)
            _merge_manifests(db, inputs, rules)
            drop_temp_tables(sql)
            if normalize:
                renormalize(db, config, keep_visited=False)
            if refilter:
                drop_rejected(db, config, keep_visited=False)
            db.commit()
            count = count_rows(sql, "urls")
    inherit(crawl_of([output]), crawls[0], {**config, "LOGINS": logins})
    inherit_removals(crawl_of([output]), crawls)
    return count


def _merged_rules(given: Sequence[Rules], config: Config, warn: Warn, *, refilter: bool) -> Rules:
    """Return rules that cover all the crawls. `refilter` reads the filter file again."""
    rules = replace(
        given[0],
        scope=max((it.scope for it in given), key=_NARROWEST_FIRST.index),
        scope_given=all(it.scope_given for it in given),
        roots=outermost(root for it in given for root in it.roots),
        redirects=outermost(root for it in given for root in it.redirects),
    )
    rules = with_injected(rules, (place for it in given for place in it.injected))
    if len({it.filter_text for it in given}) == 1:
        return choose_rules(rules, config=config) if refilter else rules
    # The filter files differ, so none is kept. That must not open the whole web to a crawl of a few sites.
    by_file = all(it.roots and (it.filter_path or it.scope is not Scope.WEB) for it in given)
    scope = Scope.HOST if by_file and rules.scope is Scope.WEB else rules.scope
    rules = choose_rules(replace(rules, scope=scope, filter_path="", filter_text=""), config=config)
    now = rules.filter_path or f"the scope `{scope}`; put rules for all in conf/crawl-urlfilter.txt"
    warn(f"The crawldbs have different filter files. The merged one follows {now}.")
    return rules


def _merge_tables(db: CrawlDb, inputs: Sequence[CrawlDb], config: Config) -> None:
    with open_job(config, db.sql, _partitions(db.sql, inputs, config), also=inputs, folder=db.path) as job:
        job.map(_merge_partition)
        for table in (URLS, PAGES, LINKS, EXCLUDED, LASTMODS):
            job.replace(db, table)
    db.replace(RUNS, _newest(inputs, RUNS, "finished_at"))


def _partitions(sql: Connection, inputs: Sequence[CrawlDb], config: Config) -> list[Partition]:
    """A page stands for its links, since those are too many to read here."""
    weighted = " UNION ALL ".join(
        f"""SELECT url, 1 FROM {it.layers(URLS)} UNION ALL
        SELECT url, {it.size(LINKS) // LINKS_PER_ROW // max(1, it.size(PAGES))} FROM {it.layers(PAGES)}"""
        for it in inputs
    )
    # The tables are merged one after the other, so twice the usual number of rows fits.
    return cut(sql, weighted, 2 * config["PARTITION_SIZE"])


def _merge_partition(task: Task) -> None:
    inputs = task.open_all(CrawlDb)
    urls, winners = _merged_urls(task.sql, inputs)
    task.stage(URLS, urls)
    for table in (PAGES, LINKS, EXCLUDED):
        task.stage(
            table,
            f"""SELECT given.* FROM {side_by_side(inputs, table)} AS given
            ANTI JOIN {winners} AS best ON best.url = given.{table.key} AND best.input != given.input""",
        )
    task.stage(LASTMODS, _newest(inputs, LASTMODS, "lastmod"))


def _newest(inputs: Sequence[CrawlDb], table: Table, time: str) -> str:
    return f"""
        FROM {side_by_side(inputs, table)}
        QUALIFY row_number() OVER (PARTITION BY {table.key} ORDER BY {time} DESC, input DESC) = 1
    """


def _merged_urls(sql: Connection, inputs: Sequence[CrawlDb]) -> tuple[str, TempTable]:
    """Return a query of the merged rows, and which `input` has the best state of each `url` that has one."""
    urls, pages, excluded = (side_by_side(inputs, table) for table in (URLS, PAGES, EXCLUDED))
    # Most URLs are in one input only, and pass straight through.
    shared = temp_table(sql, "shared_urls", f"SELECT url FROM {urls} GROUP BY url HAVING count(*) > 1")
    # A failure, deferral or 304 in a crawldb that has no content for the URL loses to any other result.
    informed = "parsed_at IS NOT NULL OR outcome NOT IN ('failed', 'deferred', 'not_modified')"
    columns = f"url, input, {informed} AS informed, attempted_at, revision"
    attempts = temp_table(sql, "input_attempts", f"SELECT {columns} FROM {pages}")
    newest_first = "informed DESC, attempted_at DESC, revision DESC, injected_at DESC, input DESC"
    candidates = temp_table(
        sql,
        "merge_candidates",
        f"""SELECT *, row_number() OVER (PARTITION BY url ORDER BY {newest_first}) = 1 AS won
        FROM {urls} SEMI JOIN {shared} USING (url) LEFT JOIN {attempts} USING (url, input)""",
    )
    has_state = f"url IN (SELECT url FROM {attempts} UNION ALL SELECT url FROM {excluded})"
    winners = temp_table(
        sql, "winning_inputs", f"SELECT url, input FROM {candidates} WHERE won AND {has_state}"
    )
    alone = f"SELECT * EXCLUDE (input) FROM {urls} ANTI JOIN {shared} USING (url)"
    return f"{_combined(f'FROM {candidates}')} UNION ALL {alone}", winners


def _combined(rows: str) -> str:
    """Scores are not added, or a crawldb that is merged with its own copy would double them."""
    merges = dict(URLS.merges) | {
        "score": "any_value(score) FILTER (won)",
        "cash": "any_value(cash) FILTER (won)",
        "metadata": """list_reduce(
            list_transform(
                list_sort(list((won, injected_at, metadata)) FILTER (metadata IS NOT NULL)),
                lambda entry: entry[3]
            ),
            lambda older, newer: json_merge_patch(older, newer)::VARCHAR
        )""",
    }
    return replace(URLS, merges=merges).combined(rows)


def _merge_manifests(db: CrawlDb, inputs: Sequence[CrawlDb], rules: Rules) -> None:
    manifest, first = db.manifest, inputs[0].manifest
    manifest.id, manifest.rules = first.id, rules
    # Under any other rules, the next step that writes filters every URL again.
    if all((it.manifest.rules, it.manifest.policy) == (rules, first.policy) for it in inputs):
        manifest.policy = first.policy
    for given in inputs:
        manifest.parts |= given.manifest.parts
        manifest.fetch_intervals |= given.manifest.fetch_intervals
        manifest.labels |= given.manifest.labels
        manifest.scorer = manifest.scorer or given.manifest.scorer
        manifest.scores_stale |= given.manifest.scores_stale
        for key, generated_at in given.manifest.fetchlists.items():
            manifest.fetchlists[db.segment_key(given.path.resolve() / key)] = generated_at
