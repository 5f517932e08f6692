"""Filter seed lists of any length, and load them into SQL. Long ones are parsed by several tasks."""

import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

import msgspec

from crawler.config import Config
from crawler.errors import InputError
from crawler.seeds.reader import Seed, SeedBatch, in_batches
from crawler.steps import Warn
from crawler.store import files
from crawler.store.sql import (
    Connection,
    TempTable,
    connect,
    scan,
    temp_table,
    temp_table_from_lists,
    value,
    write_parquet,
)
from crawler.tasks import run_tasks
from crawler.urls.normalize import Normalizer
from crawler.urls.parts import WEB_SCHEMES, origin_of
from crawler.urls.policy import UrlPolicy
from crawler.urls.roots import outermost, root_of
from crawler.urls.rules import Rules, Scope, with_injected

_MOST_WARNINGS = 20
_NO_SEED = "The seed lists hold no URL."
_as_json = msgspec.json.Encoder(order="sorted").encode
_DETAILS = {
    "line": "BIGINT",
    "seed_score": "DOUBLE",
    "seed_interval": "BIGINT",
    "seed_fixed": "BOOLEAN",
    "metadata": "VARCHAR",
}
# An injected seed may use a private address only if it is written as an IP address or `localhost`.
_LITERAL_ORIGIN = r"^https?://(?:[0-9.]+|\[[^/]*\]|localhost)(?::[0-9]+)?/"
#: Small enough that a list of one partition's size keeps several cores busy.
_PORTIONS_PER_PARTITION = 4


@dataclass(slots=True)
class _SeedFilter:
    any_passed: bool = False
    rejected: int = 0
    warnings: list[str] = field(default_factory=list)

    def apply(self, batch: SeedBatch, policy: UrlPolicy) -> SeedBatch:
        urls, accepts = batch.urls, policy.accepts
        for position in [position for position, url in enumerate(urls) if url and not accepts(url)]:
            self.rejected += 1
            if self.rejected <= _MOST_WARNINGS:
                seed = batch.seed_at(position)
                why = policy.rejection(seed.url)
                self.warnings.append(f"{seed.where}: the seed {seed.url} is left out: {why}.")
            urls[position] = None
            batch.detailed.pop(position, None)
        self.any_passed |= any(urls)
        return batch

    def include(self, later: "_SeedFilter") -> None:
        self.any_passed |= later.any_passed
        self.rejected += later.rejected
        self.warnings = [*self.warnings, *later.warnings][:_MOST_WARNINGS]

    def finish(self, warn: Warn) -> None:
        warnings = self.warnings
        if self.rejected > _MOST_WARNINGS:
            warnings.append(f"In all, {self.rejected:,} seeds are left out.")
        if not self.any_passed:
            raise InputError("\n".join(["No seed remains.", *warnings]) if warnings else _NO_SEED)
        for warning in warnings:
            warn(warning)


def accepted_seeds(seeds: Iterable[Seed], policy: UrlPolicy, warn: Warn) -> Iterator[Seed]:
    """Yield the seeds that the rules accept. Warn about the others, and raise if none is accepted."""
    seed_filter = _SeedFilter()
    for batch in in_batches(seeds):
        yield from seed_filter.apply(batch, policy)
    seed_filter.finish(warn)


def load_seeds(
    sql: Connection, batches: Iterable[SeedBatch], rules: Rules, config: Config, warn: Warn
) -> tuple[TempTable, Rules]:
    """Return the accepted seeds, and the rules widened to include them."""
    seeds, rules, seed_filter = _load(sql, batches, rules, config)
    seed_filter.finish(warn)
    return seeds, rules


def load_in_portions(
    sql: Connection, batches: Iterable[SeedBatch], rules: Rules, config: Config, warn: Warn, folder: Path
) -> tuple[list[str], Rules]:
    """Like `load_seeds`, but return relations that may repeat each other's URLs. Tasks write to `folder`."""
    portions = _portions(batches, max(1, config["PARTITION_SIZE"] // _PORTIONS_PER_PARTITION))
    if len(first := list(islice(portions, 2))) < 2:
        seeds, rules = load_seeds(sql, chain(*first), rules, config, warn)
        return [seeds], rules
    given = rules
    # The lines go in files, since a seed may carry a password, and a task must not.
    arguments = ((_spool(it, folder), number, given) for number, it in enumerate(chain(first, portions)))
    relations, seed_filter = [], _SeedFilter()
    for path, widened, filtered in run_tasks(config, _load_portion, arguments):
        relations.append(scan([path], {}))
        seed_filter.include(filtered)
        if widened != given:
            redirects = outermost({*rules.redirects, *widened.redirects})
            rules = replace(with_injected(rules, widened.injected), redirects=redirects)
    seed_filter.finish(warn)
    return relations, rules


def _portions(batches: Iterable[SeedBatch], size: int) -> Iterator[list[SeedBatch]]:
    portion, lines = [], 0
    for batch in batches:
        portion.append(batch)
        if (lines := lines + len(batch)) >= size:
            yield portion
            portion, lines = [], 0
    if portion:
        yield portion


def _spool(portion: list[SeedBatch], folder: Path) -> Path:
    path = folder / files.unique_name()
    path.write_bytes(msgspec.msgpack.encode(portion, enc_hook=os.fsencode))
    return path


def _load_portion(
    config: Config, spooled: Path, number: int, rules: Rules
) -> tuple[Path, Rules, _SeedFilter]:
    decoder = msgspec.msgpack.Decoder(list[SeedBatch], dec_hook=lambda _, name: Path(os.fsdecode(name)))
    path = spooled.with_name(f"{files.unique_name()}.parquet")
    with connect(config, for_task=True) as sql:
        seeds, rules, seed_filter = _load(
            sql, decoder.decode(spooled.read_bytes()), rules, config, number << 32
        )
        write_parquet(sql, f"FROM {seeds}", path)
    return path, rules, seed_filter


def _load(
    sql: Connection, batches: Iterable[SeedBatch], rules: Rules, config: Config, first_line: int = 0
) -> tuple[TempTable, Rules, _SeedFilter]:
    seed_filter, normalizer = _SeedFilter(), Normalizer.from_settings(config)

    def accepted() -> Iterator[SeedBatch]:
        nonlocal rules
        for batch in (it.parsed(normalizer) for it in batches):
            rules = _widened(rules, list(filter(None, batch.urls)))
            yield seed_filter.apply(batch, UrlPolicy(rules, config))

    seeds = seed_table(sql, accepted(), first_line)
    literal_hosts = f"{seeds} WHERE regexp_matches(url, '{_LITERAL_ORIGIN}')"
    origins = sql.execute(f"SELECT DISTINCT regexp_extract(url, '{_LITERAL_ORIGIN}') FROM {literal_hosts}")
    return seeds, with_injected(rules, (origin for (origin,) in origins.fetchall())), seed_filter


def _widened(rules: Rules, urls: Collection[str]) -> Rules:
    """Extend the scope of a crawldb that `crawl` created, so that it includes these seeds."""
    rules = with_injected(rules, [url for url in urls if not url.startswith(WEB_SCHEMES)])
    # Record the seeds even where a filter file alone sets the scope, since a later file may not.
    if rules.scope is Scope.WEB and (rules.scope_given or not rules.roots):
        return rules
    places = {root_of(url) for url in urls if url.startswith(WEB_SCHEMES)}
    if rules.scope is not Scope.PREFIX:
        places = {f"{origin_of(place)}/" for place in places}
    return replace(rules, redirects=outermost(places.union(rules.redirects)))


def seed_table(sql: Connection, batches: Iterable[SeedBatch], lines: int = 0) -> TempTable:
    """Store the seeds, numbering their lines from `lines`. Of a URL's lines, the first wins."""
    table = temp_table(sql, "seed_lines", f"FROM {scan([], {'url': 'VARCHAR', **_DETAILS})}")
    for batch in batches:
        seeds = batch.detailed.values()
        urls = temp_table_from_lists(sql, "seed_urls", {"url": "VARCHAR"}, batch.urls)
        details = temp_table_from_lists(
            sql,
            "seed_details",
            _DETAILS,
            [lines + position for position in batch.detailed],
            [seed.score for seed in seeds],
            [seed.interval for seed in seeds],
            [seed.fixed_interval for seed in seeds],
            [_as_json(seed.metadata).decode() if seed.metadata else None for seed in seeds],
        )
        numbered = f"(SELECT url, {lines} + rowid AS line FROM {urls} WHERE url IS NOT NULL)"
        insert = f"INSERT INTO {table} BY NAME FROM {numbered} LEFT JOIN {details} USING (line)"
        table.rows += value(sql, insert)
        lines += len(batch.urls)
    return without_repeats(sql, table)


def without_repeats(sql: Connection, seeds: TempTable) -> TempTable:
    if value(sql, f"SELECT count(DISTINCT hash(url)) < count(*) FROM {seeds}"):
        first_lines = f"SELECT min(line) FROM {seeds} GROUP BY url"
        seeds.rows -= value(sql, f"DELETE FROM {seeds} WHERE line NOT IN ({first_lines})")
    return seeds
