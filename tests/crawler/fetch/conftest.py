import pytest

from tests.support.fetching import Session


@pytest.fixture
def session():
    """Start a run, as `fetch = session(seed, SETTING=value)`. Then `fetch(url)` gives a `Result`."""
    sessions = []

    def start(*seeds, **options):
        sessions.append(Session(*seeds, **options))
        return sessions[-1]

    yield start
    for started in sessions:
        started.close()
