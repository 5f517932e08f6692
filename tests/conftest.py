import pytest
from hypothesis import HealthCheck, settings

from tests.support.programs import Program
from tests.support.site import Site

pytest_plugins = ["tests.support.indexes"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture
def serve():
    """Start sites, as `serve({"/": page("Home")})`. They stop with the test."""
    sites = []

    def start(pages=None, **options):
        sites.append(Site(pages, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.stop()


@pytest.fixture
def cobnut(tmp_path):
    return Program("cobnut", tmp_path)


@pytest.fixture
def scrapy(tmp_path):
    return Program("scrapy", tmp_path)
