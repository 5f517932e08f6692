"""The access label that a login gives to the pages of its origin."""

from crawler.urls.parts import host_of


def origin_label(origin: str, configured: object = None) -> str:
    """The default is the host name. An empty label makes the pages public."""
    return host_of(origin) if configured is None else str(configured)
