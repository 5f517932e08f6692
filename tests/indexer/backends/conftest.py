"""Every test in this folder runs on every backend."""

from contextlib import closing

import pytest

from crawler.config.load import load_config
from indexer.backends import open_backend
from indexer.search import Searcher


@pytest.fixture(scope="session", params=["embedded"])
def new_backend(request, tmp_path_factory):
    """A function that opens a backend with no index yet."""
    return lambda: open_backend(tmp_path_factory.mktemp("crawl") / "index", load_config())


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
