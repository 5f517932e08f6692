"""A short version of `python -m tests.benchmarks.year`."""

from tests.support.year import nights

EVENTS = ["healthy", "kill", "healthy", "outage", "errors", "healthy", "kill", "healthy"]


def test_the_index_follows_a_changing_site_and_old_segments_go(serve, tmp_path, index_url):
    assert len(list(nights(tmp_path, serve(), EVENTS, size=40, index_url=index_url))) == len(EVENTS)
    with_parts = {part.parents[1] for part in tmp_path.glob("crawl/segments/*/parts/*.json")}
    assert len(with_parts) <= 6
