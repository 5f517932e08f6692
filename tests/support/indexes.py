"""Fixtures that run a test on each backend."""

import json
import os
import uuid
from contextlib import contextmanager

import pytest
import urllib3

from indexer.backends.elastic.address import authorization
from tests.support.opensearch import running

BACKENDS = ["embedded", "server"]


def ask(method, url, body=None):
    """Send JSON, or ready-made bytes, straight to the server. Return its answer whatever the status."""
    sent = json.dumps(body) if isinstance(body, dict) else body
    headers = authorization(os.environ) | {"content-type": "application/json"}
    with urllib3.PoolManager(ca_certs=os.environ.get("ELASTICSEARCH_CA_CERTS"), timeout=60) as pool:
        return pool.request(method, url, body=sent, headers=headers).json()


@contextmanager
def scratch_index(server):
    """Yield the URL of an index that does not exist yet. All that begin with its name go afterwards."""
    name = f"test{uuid.uuid4().hex[:12]}"
    try:
        yield f"{server}/{name}"
    finally:
        if indexes := ask("GET", f"{server}/{name}*/_alias"):
            ask("DELETE", f"{server}/{','.join(indexes)}")
        ask("DELETE", f"{server}/_index_template/cobnut-{name}*")


@pytest.fixture(scope="session")
def index_server():
    with running() as url:
        yield url


@pytest.fixture
def server_index_url(index_server):
    with scratch_index(index_server) as url:
        yield url


def _on_each_backend(request):
    if request.param == "embedded":
        yield ""
    else:
        with scratch_index(request.getfixturevalue("index_server")) as url:
            yield url


@pytest.fixture(params=BACKENDS)
def index_url(request):
    """A value for `--index` or INDEX_URL: empty for the embedded index, then a new index on the server."""
    yield from _on_each_backend(request)


@pytest.fixture(params=BACKENDS, scope="module")
def module_index_url(request):
    """Like `index_url`, for a crawl that a module's tests share."""
    yield from _on_each_backend(request)
