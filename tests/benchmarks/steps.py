"""The step commands, whole, on generated URLs under `.test`, which are never fetched.

A tenth of the URLs are pages with fifty links each, in a segment that is written directly in SQL.
"""

import json
from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from crawler import clock
from crawler.config.load import load_config
from crawler.store import files
from crawler.store.segment import PART_TABLES, Part, PartManifest, Segment, SegmentManifest
from crawler.store.sql import connect, literal, temp_table, write_parquet
from crawler.urls.rules import Rules
from tests.benchmarks.measure import measure
from tests.support.programs import BIN

LINKS_PER_PAGE = 50
PAGES_PER_PART = 2000
URLS_PER_HOST = 50

#: Name -> arguments, in the order in which they must run.
COMMANDS = {
    "inject": "inject db seeds.txt",
    "generate": "generate db lists -topN {top_n}",
    "stats": "readdb db -stats",
    "updatedb, all pages": "updatedb db -dir all",
    "invertlinks": "invertlinks linkdb -dir all",
    "updatedb, 1,000 pages": "updatedb db -dir few",
    "updatedb, 1,000 changed pages": "updatedb db -dir changed",
    "generate, later": "generate db lists -topN {top_n}",
    "generate, 10 a host": "generate db lists -topN {top_n} -D generate.max.per.host=10",
    "generate, all": "generate db lists",
    "stats, later": "readdb db -stats",
    "readdb -url": "readdb db -url http://www.host0.test/",
    "readdb -topN": "readdb db -topN 1000 best",
    "readdb -dump": "readdb db -dump db.dump",
    "readlinkdb -url": "readlinkdb linkdb -url http://www.host0.test/",
    "readlinkdb -dump": "readlinkdb linkdb -dump linkdb.dump",
    "readseg -list": "readseg -list -dir all",
    "freegen": "freegen seeds.txt free",
    "linkrank": "linkrank db",
    "mergedb": "mergedb merged.db db db",
    "mergedb -filter": "mergedb filtered.db db -filter -normalize",
    "mergelinkdb": "mergelinkdb merged.linkdb linkdb linkdb",
    "mergesegs": "mergesegs merged all few -slice 100000",
    "index": "index index db linkdb all few changed",
    "dedup": "dedup index",
    "merge": "merge merged.index index",
}

# Nutch 0.9 on two cores, at a million URLs, and the share of its time that is our goal.
NUTCH_SECONDS = {"inject": (14.6, 1 / 4), "generate": (15.5, 1 / 10), "stats": (7.6, 1 / 10)}


def make_inputs(folder, count):
    with connect(load_config()) as sql:
        sql.execute(f"""
            CREATE MACRO address(n) AS
            'http://www.host' || (hash(n // {URLS_PER_HOST}) % {count}) || '.test/section' || (n % 7)
                || '/page-' || hex(hash(n) >> 32) || '-' || (n % {URLS_PER_HOST}) || '.html'
        """)
        seeds = literal(folder / "seeds.txt")
        sql.execute(f"COPY (SELECT address(range) FROM range({count})) TO {seeds} (HEADER false)")
        make_segment(sql, folder / "all", range(0, count, 10), count)
        for name in ("few", "changed"):
            make_segment(sql, folder / name, range(1, count, count // 1000), count)


def make_segment(sql, folder, numbers, count):
    draft = Segment.draft(folder, SegmentManifest(rules=Rules(), crawl="benchmark"))
    segment = draft.publish(draft.next_name())
    # Three links in five stay near the page. The others favour a few popular URLs, as on the web.
    target = f"""if(k % 5 < 3, (n + k) % {count},
        (pow((hash(n * {LINKS_PER_PAGE} + k) % 1000003) / 1000003, 3) * {count - 1})::BIGINT)"""
    for start in range(0, len(numbers), PAGES_PER_PART):
        some, part = numbers[start : start + PAGES_PER_PART], Part(segment.path, files.unique_name())
        values = {
            "url": "address(n)",
            "outcome": "'success'",
            "segment": literal(segment.name),
            "part": literal(part.name),
            "digest": f"md5('{folder.name}' || n)",
            "title": "'Page ' || n",
            "text": "'The text of page ' || n",
            "content_type": "'text/html'",
            "language": "'en'",
            "targets": f"[address({target}) FOR k IN range(1, {LINKS_PER_PAGE + 1})]",
            "anchors": f"['link number ' || k FOR k IN range({LINKS_PER_PAGE})]",
            "counts": f"[1 FOR k IN range({LINKS_PER_PAGE})]",
            **dict.fromkeys(("metadata", "alternates"), "MAP {}"),
            **dict.fromkeys(("fetched_at", "parsed_at"), clock.now()),
            **{"depth": 1, "score": 1, "http_status": 200, "size": 1000},
        }
        temp_table(sql, "numbers", f"FROM range({some.start}, {some.stop}, {some.step}) AS numbers (n)")
        for table, columns in PART_TABLES.items():
            cells = (f"({values.get(name, empty(kind))})::{kind} AS {name}" for name, kind in columns.items())
            write_parquet(sql, f"SELECT {', '.join(cells)} FROM numbers", part.table(table))
        part.warc.touch()
        sizes = {str(file.relative_to(segment.path)): file.stat().st_size for file in part.files()}
        files.write_manifest(part.manifest, PartManifest(records=len(some), sizes=sizes))


def empty(kind):
    return "[]" if kind.endswith("[]") else "''" if kind == "VARCHAR" else 0


def run_at(folder, count, names):
    """A folder that is kept remembers which commands have run, so that a long run can be made in pieces."""
    folder.mkdir(parents=True, exist_ok=True)
    record = folder / "results.json"
    if not record.exists():
        make_inputs(folder, count)
        record.write_text("{}")
    results = json.loads(record.read_text())
    title = f"{count:,} URLs, {count // 10 * LINKS_PER_PAGE:,} links"
    print(f"\n{title:<38}{'wall s':>9}{'CPU s':>9}{'MB':>7}{'MB of one process':>19}")
    for name in names:
        if name not in results:
            took = measure(
                [BIN / "cobnut", *COMMANDS[name].format(top_n=min(50_000, count // 20)).split()], folder
            )
            results[name] = took.seconds, took.cpu_seconds, took.megabytes, took.largest_megabytes
            record.write_text(json.dumps(results))
        seconds, cpu_seconds, megabytes, largest = results[name]
        line = f"  {name:<36}{seconds:>9.2f}{cpu_seconds:>9.2f}{megabytes:>7.0f}{largest:>19.0f}"
        if name in NUTCH_SECONDS and count == 10**6:
            theirs, goal = NUTCH_SECONDS[name]
            line += f"   {seconds / theirs:.2f} of Nutch's recorded {theirs} s (goal: {goal:.2f})"
        if name == "inject":
            line += f"   crawldb: {sum(file.stat().st_size for file in folder.glob('db/*')) / 1e6:.0f} MB"
        print(line, flush=True)
    return results


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, nargs="+", default=[10**6, 10**7])
    parser.add_argument("--quick", action="store_const", const=[10**4, 10**5], dest="urls")
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=list(COMMANDS), metavar="NAME")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="work here, and carry on from an earlier run"
    )
    args = parser.parse_args()
    with ExitStack() as stack:
        folder = args.keep or Path(stack.enter_context(TemporaryDirectory()))
        results = [run_at(folder / str(count), count, args.only) for count in args.urls]
    if len(results) > 1:
        print(f"\nWall time with {args.urls[-1] / args.urls[0]:g} times the URLs")
        for name in args.only:
            print(f"  {name:<36}{results[-1][name][0] / results[0][name][0]:>8.1f}x")


if __name__ == "__main__":
    main()
