"""Make a crawl's folder from responses with no fetching, and serve it from a thread."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import md5
from http.client import HTTPConnection
from urllib.parse import urlencode

from selectolax.lexbor import LexborHTMLParser

from crawler import clock
from crawler.config.load import load_config
from crawler.parsers.dispatch import Parsers
from crawler.records import Content, Fetch, Outcome, Record
from crawler.seeds.reader import Seed
from crawler.steps.generate import new_segment
from crawler.steps.inject import inject
from crawler.steps.invertlinks import invertlinks
from crawler.steps.updatedb import updatedb
from crawler.store.crawldb import CrawlDb
from crawler.store.layout import CrawlDir
from crawler.store.linkdb import LinkDb
from crawler.store.part_writer import PartWriter
from crawler.store.sql import connect
from indexer.backends import open_backend
from indexer.document import Document
from indexer.extension import Indexer
from indexer.search import Searcher
from indexer.web import server
from indexer.web.access import Access
from indexer.web.app import create_app

MARKUP = "\"'><img src=x onerror=alert(1)><script>alert(2)</script>"


def fetched(url, body, content_type="text/html", **facts):
    body = body.encode() if isinstance(body, str) else body
    fetch = Fetch(url, Outcome.SUCCESS, clock.now(), size=len(body), digest=md5(body).hexdigest(), **facts)
    return Record(fetch, Content(url, body, content_type))


def failed(url, reason, outcome=Outcome.NOT_FOUND, **facts):
    return Record(Fetch(url, outcome, clock.now(), reason=reason, **facts))


def make_crawl(path, records, *, sync=True, **settings):
    """The first record is the seed."""
    config, crawl = load_config(overrides=settings), CrawlDir(path)
    parsers = Parsers(config)
    with (
        connect(config) as sql,
        CrawlDb.writing(crawl.crawldb, sql, create=True) as crawldb,
        LinkDb.writing(crawl.linkdb, sql, create=True) as linkdb,
    ):
        crawldb.manifest.id = "web"
        inject(crawldb, [Seed(records[0].fetch.url)], config)
        segment = new_segment(crawldb, crawl.segments, [])
        writer = PartWriter(segment.path)
        for record in records:
            if record.content:
                record.fetch.content_type = record.content.content_type
                record.parse, record.parsed_at = parsers.parse(record.content), record.fetch.fetched_at
            writer.add(record)
        writer.commit()
        updatedb(crawldb, segment, config)
        crawldb.commit()
        invertlinks(linkdb, [segment], config)
    if sync:
        Indexer(config).sync(crawl)
    return path


def document(url, **fields):
    host = url.partition("//")[2].partition("/")[0].partition(":")[0]
    return Document(url, host, id=md5(url.encode()).hexdigest(), **fields)


def add_documents(path, documents):
    assert not open_backend(CrawlDir(path).index, load_config()).apply(documents, [])


@dataclass
class Answer:
    status: int
    headers: dict
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    def json(self):
        return json.loads(self.body)

    def texts(self, selector):
        return [" ".join(node.text().split()) for node in LexborHTMLParser(self.text).css(selector)]

    def links(self, selector):
        return [node.attrs["href"] for node in LexborHTMLParser(self.text).css(selector)]


@dataclass
class Client:
    port: int
    key: str = ""

    def url(self, path="/"):
        return f"http://127.0.0.1:{self.port}{path}"

    def get(self, path, headers=None, **parameters):
        return self._ask("GET", path, headers, parameters)

    def post(self, path, headers=None, **parameters):
        return self._ask("POST", path, headers, parameters)

    def _ask(self, method, path, headers, parameters):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            query = f"?{urlencode(parameters)}" if parameters else ""
            connection.request(method, f"/{path.lstrip('/')}{query}", headers=headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()

    def id_of(self, query, headers=None):
        return self.get("/api/search", headers, q=query).json()["hits"][0]["id"]


@contextmanager
def web_app(path, *, on_loopback=True, **settings):
    config = load_config(overrides={"WEB_OPERATORS": "everyone"} | settings)
    access = Access(config, on_loopback=on_loopback)
    running = server.make_server(create_app(Searcher.open(path, config), CrawlDir(path), config, access))
    with server.listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=running.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield Client(listener.getsockname()[1], access.key)
        finally:
            running.should_exit = True
            thread.join()
