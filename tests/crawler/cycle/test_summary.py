"""What the summary says of a second run."""

from tests.support.site import Reply, page


def test_one_page_that_always_fails_does_not_make_its_host_down(serve, cobnut):
    site = serve({"/": page("Home", links=["/a", "/broken"]), "/a": page("A"), "/broken": Reply(status=500)})
    crawl = ("crawl", site.url(), "-delay", 0, "-s", "RETRY_TIMES=0")
    cobnut(*crawl)
    again = cobnut(*crawl, "-adddays", 2)
    assert "HTTP 500" in again.stdout and "--refresh" in again.stdout
    assert "is down" not in again.stderr
