"""Every test in this folder runs on Tantivy, on a real server, and through Elasticsearch's client."""

from contextlib import ExitStack, closing

import pytest

from crawler.config.load import load_config
from indexer.backends import open_backend
from indexer.search import Searcher
from tests.support.indexes import scratch_index
from tests.support.relay import Relay


@pytest.fixture(scope="module", params=["embedded", "server", "relay"])
def new_backend(request, tmp_path_factory):
    """A function that opens a backend with no index yet."""
    server = None if request.param == "embedded" else request.getfixturevalue("index_server")
    relay = Relay(server) if request.param == "relay" else None
    with ExitStack() as indexes:

        def open_new():
            url = indexes.enter_context(scratch_index(server)) if server else ""
            config = load_config(None, {"INDEX_URL": relay.front(url) if relay else url})
            return open_backend(tmp_path_factory.mktemp("crawl") / "index", config)

        yield open_new
    if relay:
        relay.stop()
        assert relay.faults == []


@pytest.fixture
def backend(new_backend):
    with closing(new_backend()) as backend:
        yield backend


@pytest.fixture(scope="module")
def searcher(request, new_backend):
    """Searches the module's `DOCUMENTS`, which are indexed once."""
    with closing(new_backend()) as backend:
        assert backend.apply(request.module.DOCUMENTS, []) == []
        yield Searcher(backend, load_config())
