"""A crawl made from records, with the real store and steps but no network, for tests of the indexer."""

from contextlib import closing, contextmanager
from hashlib import md5

from crawler import clock
from crawler.config.load import load_config
from crawler.records import Fetch, Outcome, Parse, Record
from crawler.steps.invertlinks import invertlinks
from crawler.steps.updatedb import updatedb
from crawler.store.crawldb import CrawlDb
from crawler.store.layout import CrawlDir
from crawler.store.linkdb import LinkDb
from crawler.store.part_writer import filled_parts
from crawler.store.segment import Segment, SegmentManifest
from crawler.store.sql import connect
from indexer.backends import open_backend
from indexer.sync.plan import Plan
from indexer.sync.run import sync
from indexer.sync.source import Source
from indexer.sync.target import open_target

SITE = "http://a.test"


def url(path):
    return SITE + path if path.startswith("/") else path


def fetched(path, text=None, *, links=(), canonical="", access="", digest=None, **parse):
    """Pages with the same text are duplicates. Links are (path, anchor) pairs."""
    text = f"text of {path}" if text is None else text
    digest = md5(text.encode()).hexdigest() if digest is None else digest
    now = clock.now()
    return Record(
        Fetch(url(path), Outcome.SUCCESS, now, score=1.0, size=len(text), digest=digest, access=access),
        parse=Parse(
            text=text,
            canonical=url(canonical),
            targets=[url(target) for target, _ in links],
            anchors=[anchor for _, anchor in links],
            counts=[1] * len(links),
            **{"content_type": "text/html", "language": "en", **parse},
        ),
        parsed_at=now,
    )


def ended(path, outcome, to=""):
    return Record(Fetch(url(path), Outcome(outcome), clock.now(), redirect=url(to), reason=outcome))


class MadeCrawl:
    def __init__(self, path, *, id="made", **settings):
        self.dir, self.id, self.settings = CrawlDir(path), id, settings
        self.conf = path.parent / "conf"
        self.conf.mkdir(parents=True, exist_ok=True)

    def config(self, **settings):
        return load_config(self.conf, self.settings | settings)

    def add(self, *records, invert=True):
        """Store records as a new segment, and apply it to the crawldb."""
        config = self.config()
        with connect(config) as sql, CrawlDb.writing(self.dir.crawldb, sql, create=True) as db:
            db.manifest.id = self.id
            draft = Segment.draft(self.dir.segments, SegmentManifest(rules=db.manifest.rules))
            segment = draft.publish(draft.next_name())
            for writer in filled_parts(segment.path, records):
                writer.commit()
            updatedb(db, segment, config)
            db.commit()
            if invert:
                with LinkDb.writing(self.dir.linkdb, sql, create=True) as linkdb:
                    invertlinks(linkdb, [segment], config)
        return segment

    def sync(self, *, rebuild=False, midway=False, **settings):
        config = self.config(**settings)
        with open_target(self.dir, config) as target, target.lock(), connect(config) as sql:
            return sync(Source.open(sql, self.dir), target, config, rebuild=rebuild, midway=midway)

    @contextmanager
    def plan(self, **settings):
        config = self.config(**settings)
        with (
            open_target(self.dir, config) as target,
            connect(config) as sql,
            Plan(Source.open(sql, self.dir), target, config) as plan,
        ):
            yield plan.work_out()

    def verdicts(self, *paths):
        with self.plan() as plan:
            return {path: plan.verdict(url(path)) for path in paths}

    def documents(self, folder=None):
        """Return this crawl's documents by path."""
        with closing(open_backend(folder or self.dir.index, self.config())) as backend:
            return {it.url.removeprefix(SITE): it for it in backend.documents() if it.crawl == self.id}


class DropSecrets:
    """An indexing filter. It drops by URL or by text, and fails or misbehaves where a page says so."""

    seen = []

    def filter(self, document, page):
        self.seen.append(page.url)
        if "explode" in page.text:
            raise LookupError("no such department")
        if "mistype" in page.text:
            document.fields["count"] = 3
        return None if "secret" in page.url + page.text else document


DROP_SECRETS = {"INDEXING_FILTERS": {"tests.support.crawls.DropSecrets": 500}}
