"""The backend for `http(s)://host:port/name`."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Self

from crawler.config import Config
from indexer.backends.base import Held, Rejected
from indexer.backends.elastic import health_mapping, mapping
from indexer.backends.elastic.address import split_index_url
from indexer.backends.elastic.alias import Alias, Layout
from indexer.backends.elastic.analyzers import analysis
from indexer.backends.elastic.bulk import Bulk
from indexer.backends.elastic.public import PUBLIC_HEALTH, PUBLIC_PAGES, health_name
from indexer.backends.elastic.reading import ElasticReader
from indexer.backends.elastic.server import Json, Server, ServerConnection
from indexer.backends.elastic.writing import ElasticWriter
from indexer.document import Document

if TYPE_CHECKING:
    from crawler.store import sql


class ElasticBackend(ElasticReader):
    """Connects on first use. Writes are retried while the server restarts, but searches fail at once."""

    takes_batches = True

    def __init__(self, pages: Alias, health: Alias | None, bulk: Bulk) -> None:
        super().__init__(pages.hurried())
        self._writer = ElasticWriter(pages, bulk, self._send_batch)
        self._health, self._bulk = health, bulk

    @classmethod
    def from_settings(cls, config: Config) -> Self:
        address, name = split_index_url(config["INDEX_URL"])
        connection = ServerConnection(address, config["ELASTICSEARCH_TIMEOUT"])
        server = Server(connection, config["ELASTICSEARCH_RETRY_SECONDS"])
        shards = config["ELASTICSEARCH_SHARDS"]

        def settings() -> Json:
            # A query that names no field would otherwise run on every language's stems.
            fields = ["title", "headings", "anchor", "content", "search.url", "search.meta"]
            similarity = {"flat": {"type": "BM25", "k1": 0, "b": 0}}
            return {"analysis": analysis(), "similarity": similarity, "query.default_field": fields}

        pages = Layout("pages", mapping.FORMAT, mapping.properties, settings, PUBLIC_PAGES, shards)
        health = Layout(
            "crawl health", health_mapping.FORMAT, health_mapping.properties, dict, PUBLIC_HEALTH, shards
        )
        return cls(
            Alias(server, name, pages),
            Alias(server, health_name(name), health) if config["ELASTICSEARCH_HEALTH"] else None,
            Bulk(server, config["ELASTICSEARCH_BULK_BYTES"], config["ELASTICSEARCH_BULK_THREADS"]),
        )

    def check(self) -> None:
        self._alias.current()  # No long retries, so that a wrong address fails at once.
        if self._health:
            self._health.current()
        self._writer.check()
        if self._health:
            self._health.ensure()

    def close(self) -> None:
        self._bulk.server.connection.close()

    def held(self, crawl: str | None) -> Iterator[Held]:
        return self._writer.held(crawl)

    def apply(self, documents: Iterable[Document], deletions: Iterable[str]) -> list[Rejected]:
        return self._writer.apply(documents, deletions)

    def rebuild(self, crawl: str, documents: Iterable[Document]) -> list[Rejected]:
        return self._writer.rebuild(crawl, documents)

    @classmethod
    def _send_batch(cls, config: Config, documents: Iterable[Document], old: str, new: str) -> list[Rejected]:
        """Run in a task, which connects with the credentials of the machine that it is on."""
        with closing(cls.from_settings(config)) as backend:
            return backend._writer.replace(old, new, documents)

    def write_health(self, crawl: str, connection: "sql.Connection") -> None:
        """Implements `indexer.sync.target.HealthWriter`."""
        if self._health:
            from indexer.backends.elastic.health import write_health

            write_health(self._health, self._bulk, crawl, connection)
