"""What the summary says of a run's size, and of a second run."""

import pytest

from crawler.cycle.summary import Summary
from tests.support.site import Reply, page


def test_one_page_that_always_fails_does_not_make_its_host_down(serve, cobnut):
    site = serve({"/": page("Home", links=["/a", "/broken"]), "/a": page("A"), "/broken": Reply(status=500)})
    crawl = ("crawl", site.url(), "-delay", 0, "-s", "RETRY_TIMES=0")
    cobnut(*crawl)
    again = cobnut(*crawl, "-adddays", 2)
    assert "HTTP 500" in again.stdout and "--refresh" in again.stdout
    assert "is down" not in again.stderr


@pytest.mark.parametrize(
    ("size", "words"),
    [(0, "Finished"), (40, "Crawled 40 bytes"), (3_700, "Crawled 3.7 kB"), (999_999, "Crawled 1.0 MB")],
)
def test_the_size_is_in_a_unit_that_suits_it(size, words):
    assert Summary(bytes=size, seconds=2).text().startswith(f"{words} in 2.0 s.")
