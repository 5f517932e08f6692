"""Find the stored responses that documents were made from."""

from collections.abc import Sequence

from crawler.config import Config
from crawler.store.layout import CrawlDir
from crawler.store.responses import StoredResponse, find_responses
from crawler.store.segment import parts_of, segments_in
from crawler.store.sql import connect
from indexer.document import Document


def indexed_responses(
    crawl: CrawlDir, config: Config, documents: Sequence[Document]
) -> dict[str, StoredResponse]:
    """Return each document's response by its id, if the crawl still has it. This scans all fetches once."""
    if not documents:
        return {}
    with connect(config) as sql:
        found = find_responses(sql, parts_of(segments_in(crawl.segments)), [it.url for it in documents])
    return {it.id: response for it in documents if (response := _indexed(it, found[it.url]))}


def _indexed(document: Document, responses: list[StoredResponse]) -> StoredResponse | None:
    """The newest response may not be the indexed one: it can be a maintenance page, or need a label.

    Compaction may have deleted the indexed fetch in favour of a later one with the same bytes.
    """
    exact = (it for it in responses if it.fetched_at == document.tstamp)
    same = (
        it for it in responses if it.digest == document.digest != "" and it.access in ("", document.access)
    )
    return next(exact, None) or next(same, None)
