"""Which URLs a dump or a look-up covers."""

from dataclasses import dataclass
from pathlib import Path

from crawler.config import Config
from crawler.dumps.formats import Format
from crawler.store.crawldb import PAGES, CrawlDb
from crawler.store.job import Job
from crawler.store.sql import Connection, check_pattern, count_rows, literal, temp_table
from crawler.store.task import Dataset, Task
from crawler.store.url_labels import labelled_urls
from crawler.urls.normalize import Normalizer

_HIDDEN = Dataset("hidden")


@dataclass(frozen=True, slots=True)
class DumpOptions:
    format: Format = Format.TEXT
    #: Dump only the URLs in which this pattern is found.
    regex: str = ""
    all_pages: bool = False


@dataclass(frozen=True, slots=True)
class Dump:
    file: Path
    #: The number of records written; of lines, in a linkdb's text format.
    rows: int
    #: Whether URLs that need an access label were left out.
    hides_urls: bool


class DumpFilter:
    """Dumps get shared, so they leave out the URLs that need an access label, unless `all_pages` is set."""

    def __init__(self, sql: Connection, crawldb: Path, options: DumpOptions, also_hide: str = "") -> None:
        """`crawldb` need not exist. `also_hide` is a query of more URLs that need a label."""
        check_pattern(sql, options.regex, "-regex")
        queries = [also_hide] if also_hide and not options.all_pages else []
        if not options.all_pages and CrawlDb.exists(crawldb) and _may_have_labels(CrawlDb(crawldb, sql)):
            queries.append(f"SELECT url FROM {labelled_urls(sql)} WHERE labels != []")
        self._hidden = temp_table(sql, "hidden_urls", " UNION ".join(queries)) if queries else None
        self.hides_urls = self._hidden is not None and self._hidden.rows > 0
        #: The SQL condition that `url` matches the pattern.
        self.matches = f"regexp_matches(url, {literal(options.regex)})" if options.regex else "true"
        #: The SQL condition that `url` is selected.
        self.condition = f"{self.matches} AND {self.allows('url')}"

    def allows(self, column: str) -> str:
        """Return the SQL condition that the URL in a column is not hidden."""
        return f"{column} NOT IN (FROM {self._hidden})" if self.hides_urls else "true"

    def send_hidden(self, job: Job, mentions: str = "") -> None:
        """Give each partition its hidden URLs, for `is_shown`.

        `mentions` is a query of URLs, each with another that its record names.
        """
        if self.hides_urls:
            hidden = f"SELECT url AS place, url FROM {self._hidden}"
            if mentions:
                hidden += f" UNION FROM ({mentions}) AS named (place, url) WHERE NOT {self.allows('url')}"
            job.send(_HIDDEN, hidden, to="place")


def _may_have_labels(db: CrawlDb) -> bool:
    """Every label comes from a login or a stored page. Those are much quicker to check than all URLs."""
    return bool(db.manifest.labels) or count_rows(db.sql, f"{db.layers(PAGES)} WHERE access != ''") > 0


def is_shown(task: Task, column: str) -> str:
    """Return the SQL condition that a URL of the task's partition is not hidden."""
    return f"{column} NOT IN (SELECT url FROM {task.read(_HIDDEN)})" if task.count(_HIDDEN) else "true"


def spellings(url: str, config: Config) -> list[str]:
    """Return a URL as typed and normalised. It may have been stored under older normalisation rules."""
    return [url, Normalizer.from_settings(config).normalize(url) or url]
