"""Every test in this folder runs on every backend."""

from contextlib import ExitStack, closing

import pytest

from crawler.config.load import load_config
from indexer.backends import open_backend
from indexer.search import Searcher
from tests.support.indexes import index_server, scratch_index  # noqa: F401


@pytest.fixture(scope="module", params=["embedded", "server"])
def new_backend(request, tmp_path_factory):
    """A function that opens a backend with no index yet."""
    with ExitStack() as stack:
        server = request.getfixturevalue("index_server") if request.param != "embedded" else None

        def open_new():
            url = stack.enter_context(scratch_index(server)) if server else ""
            return open_backend(
                tmp_path_factory.mktemp("crawl") / "index", load_config(None, {"INDEX_URL": url})
            )

        yield open_new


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
