"""The rules that a crawl remembers and that its fetchlists carry."""

from dataclasses import dataclass
from enum import StrEnum


class Scope(StrEnum):
    HOST = "host"
    DOMAIN = "domain"
    PREFIX = "prefix"
    WEB = "web"


@dataclass(frozen=True, slots=True)
class Rules:
    """Plain data, so that a run in another folder, or a worker on another machine, decides alike."""

    scope: Scope = Scope.WEB
    #: The folders of the seeds given to `crawl`, such as "http://a.test/docs/". They set scope and reach.
    roots: tuple[str, ...] = ()
    #: The origins of injected seeds whose host is a literal private or loopback address. They set reach.
    injected: tuple[str, ...] = ()
    #: The filter file's absolute path and its text. With no file, the built-in rules apply.
    filter_path: str = ""
    filter_text: str = ""
