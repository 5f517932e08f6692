"""Find the pages that have the same title and nearly the same words."""

from collections.abc import Sequence

from crawler.store.job import Job
from crawler.store.segment import Part, part_rows
from crawler.store.sql import drop_temp_tables, joins_as_written, stream, temp_table, value
from crawler.store.task import Dataset, Task
from indexer.documents.dedup import DOCUMENTS

_EXCEPTED = Dataset("grouped_already")
_NAMES = Dataset("page_names")
_NAMESAKES = Dataset("shared_names")

#: A title that more pages have says nothing about them. This also bounds the pairs to compare.
_MOST_PAGES = 10
#: Near-copies differ in at most this share of their words, and of their length.
_DIFFERENCE = 0.1
_LONGEST = 100_000
#: The characters that are split into words at once. DuckDB cannot spill lists to disk.
_BATCH = 8_000_000
_DATE_OR_TIME = r"\d\d?:\d\d|\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}"


def near_copies(job: Job, excepted: str, parts: Sequence[Part]) -> str:
    """Return a query of `(url, key)`, or "". Pages that differ in a number, dates aside, are records.

    `excepted` has the URLs to leave out.
    """
    sql = job.sql
    job.send(_EXCEPTED, f"SELECT DISTINCT url FROM {excepted}", to="url")
    job.map(_spread_by_name)
    job.map(_keep_namesakes)
    if not job.count(_NAMESAKES):
        return ""
    namesakes = job.read(_NAMESAKES)
    holding = [parts[position] for (position,) in stream(sql, f"SELECT DISTINCT part FROM {namesakes}")]
    stored = f"{part_rows(holding, 'parse_text')} JOIN {namesakes} USING (url, parsed_at)"
    short = f"SELECT url, name, text, strlen(text) AS size FROM {stored} WHERE size <= {_LONGEST}"
    with joins_as_written(sql):
        texts = temp_table(sql, "namesake_texts", short)
    pairs = temp_table(
        sql,
        "alike_in_length",
        f"""
        WITH lengths AS MATERIALIZED (SELECT DISTINCT url, name, size FROM {texts})
        SELECT name, one.url, other.url AS other FROM lengths AS one JOIN lengths AS other USING (name)
        WHERE one.url < other.url
            AND abs(one.size - other.size) <= {_DIFFERENCE} * greatest(one.size, other.size)
        """,
    )
    paired = f"{texts} WHERE url IN (SELECT unnest([url, other]) FROM {pairs})"
    batches = value(sql, f"SELECT sum(size) FROM {paired}") // _BATCH + 1 if pairs.rows else 0
    found = temp_table(sql, "near_copies", f"SELECT url, other FROM {pairs} LIMIT 0")
    for batch in range(batches):
        sql.execute(f"INSERT INTO {found} {_alike(pairs, f'{paired} AND name % {batches} = {batch}')}")
    drop_temp_tables(sql, texts)
    return f"SELECT unnest([url, other]) AS url, url || ' ' || other AS key FROM {found}" if batches else ""


def _spread_by_name(task: Task) -> None:
    names = f"""
        SELECT url, parsed_at, part, hash(title, language, access) AS name
        FROM {task.read(DOCUMENTS)} ANTI JOIN {task.read(_EXCEPTED)} USING (url)
        WHERE title != '' AND has_text
    """
    task.spread(_NAMES, names, by="name", lazy=True)


def _keep_namesakes(task: Task) -> None:
    pages = task.read(_NAMES)
    shared = f"SELECT name FROM {pages} GROUP BY name HAVING count(*) BETWEEN 2 AND {_MOST_PAGES}"
    task.keep(_NAMESAKES, f"FROM {pages} WHERE name IN ({shared})")


def _alike(pairs: str, texts: str) -> str:
    return rf"""
        WITH
            words AS MATERIALIZED (
                SELECT url, list_distinct(string_split(replace(text, chr(10), ' '), ' ')) AS words
                FROM {texts}
            ),
            close AS MATERIALIZED (
                SELECT pair.url, pair.other FROM {pairs} AS pair
                JOIN words AS one ON one.url = pair.url JOIN words AS two ON two.url = pair.other
                WHERE len(one.words) + len(two.words) - 2 * len(list_intersect(one.words, two.words))
                    <= {_DIFFERENCE} * (len(one.words) + len(two.words))
            ),
            numbers AS MATERIALIZED (
                SELECT url, list_sort({_numbers("words")}) AS numbers
                FROM words WHERE url IN (SELECT unnest([url, other]) FROM close)
            )
        SELECT close.* FROM close
        JOIN numbers AS one ON one.url = close.url JOIN numbers AS two ON two.url = close.other
        WHERE one.numbers = two.numbers
    """


def _numbers(words: str) -> str:
    return (
        rf"[it FOR it IN {words} IF regexp_matches(it, '\d') AND NOT regexp_matches(it, '{_DATE_OR_TIME}')]"
    )
