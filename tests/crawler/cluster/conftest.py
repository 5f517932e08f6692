import pytest

from tests.support.cluster import Cluster
from tests.support.redis import RedisServer


@pytest.fixture
def redis_server(tmp_path):
    server = RedisServer(tmp_path / "redis")
    yield server
    server.stop()


@pytest.fixture
def cluster(redis_server, tmp_path):
    cluster = Cluster(redis_server, tmp_path)
    yield cluster
    cluster.stop()
