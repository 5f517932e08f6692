from contextlib import ExitStack, closing

import pytest

from crawler.config.load import load_config
from indexer.backends.elastic import ElasticBackend
from tests.support.relay import Relay


@pytest.fixture
def open_index():
    """Open backends, as `open_index(url, **settings)`. They close with the test."""
    with ExitStack() as stack:

        def open_one(url, **settings):
            config = load_config(None, {"INDEX_URL": url, "ELASTICSEARCH_RETRY_SECONDS": 30, **settings})
            return stack.enter_context(closing(ElasticBackend.from_settings(config)))

        yield open_one


@pytest.fixture
def maker():
    return "elasticsearch"


@pytest.fixture
def relay(index_server, maker):
    relay = Relay(index_server, maker=maker)
    yield relay
    relay.stop()
    assert relay.faults == []


@pytest.fixture
def relayed_url(relay, server_index_url):
    return relay.front(server_index_url)
