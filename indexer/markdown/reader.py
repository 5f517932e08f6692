"""Choose the pages that a user may read, and find the responses that were indexed for them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from crawler.config import Config
from crawler.errors import InputError
from crawler.store.layout import CrawlDir
from crawler.store.responses import StoredResponse
from crawler.urls.syntax import BadUrl, standard_form
from indexer.access import Labels, may_see
from indexer.backends.base import Search
from indexer.document import Document
from indexer.documents.responses import indexed_responses
from indexer.markdown.convert import Converter, is_html
from indexer.markdown.page import MarkdownPage
from indexer.query.clauses import Bool, Equals
from indexer.query.plan import access_filter
from indexer.search import Searcher

#: A document, and the response to make its Markdown from. Without one, its text is used.
Source = tuple[Document, StoredResponse | None]

# Finding responses scans the crawl's list of fetches, so it is done for many documents at a time.
_BATCH_DOCUMENTS, _BATCH_CHARACTERS = 2_000, 20_000_000


class PageNotFound(InputError):
    """The page is not in the index, or is hidden from this user. The two must look the same."""


class NoArchive(InputError):
    """The page forbids copies."""


class PageReader:
    """`labels` are the user's access labels, as in `Searcher`."""

    def __init__(self, searcher: Searcher, crawl: CrawlDir, config: Config) -> None:
        self._searcher, self._crawl, self._config = searcher, crawl, config
        #: How many pages `sources` has left out because they forbid copies.
        self.withheld = 0

    def page(self, url: str, *, labels: Labels) -> MarkdownPage:
        """Return one page. The URL's fragment is ignored. Raises `PageNotFound` and `NoArchive`."""
        document = self._document(url, labels)
        if document is None:
            raise PageNotFound("That page is not in the index. Give a URL from a search result.")
        if document.noarchive:
            raise NoArchive("This page asks search engines not to show a copy of it (noarchive).")
        return Converter(self._config).convert(*self._with_responses([document])[0])

    def sources(self, *, labels: Labels) -> Iterator[Source]:
        """Yield every page that the user may read, in bounded memory."""
        batch: list[Document] = []
        size = 0
        for document in self._searcher.reader.documents():
            if not may_see(labels, document.access):
                continue
            if document.noarchive:
                self.withheld += 1
                continue
            batch.append(document)
            size += len(document.content)
            if len(batch) >= _BATCH_DOCUMENTS or size >= _BATCH_CHARACTERS:
                yield from self._with_responses(batch)
                batch, size = [], 0
        yield from self._with_responses(batch)

    def _document(self, url: str, labels: Labels) -> Document | None:
        url = url.strip().partition("#")[0].encode(errors="replace").decode()
        spellings = [url]
        with suppress(BadUrl):
            spellings.append(standard_form(url, ("http:", "https:")))
        query = Bool(must=(Equals("address", tuple(spellings)), *access_filter(labels)))
        found = [it for _, it in self._searcher.reader.search(Search(query)).documents]
        # Prefer the page itself to one that it was folded into.
        best = min(found, key=lambda it: it.url not in spellings, default=None)
        return best and self._searcher.document(best.id, labels=labels)

    def _with_responses(self, documents: Sequence[Document]) -> list[Source]:
        found = indexed_responses(self._crawl, self._config, list(filter(is_html, documents)))
        return [(document, found.get(document.id)) for document in documents]
