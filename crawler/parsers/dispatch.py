"""Pick the parser for a response, and do what is the same for every format."""

from typing import Self

from crawler.config import Config
from crawler.parsers import fields, sniff
from crawler.parsers.base import Parser, Unreadable
from crawler.parsers.language import Detector, declared_language
from crawler.parsers.links import Links
from crawler.plugins import build
from crawler.records import Content, Parse
from crawler.urls.normalize import Normalizer


class Parsers:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._paths: dict[str, str | None] = config["PARSERS"]
        self._built: dict[str, Parser] = {}
        self._normalizer = Normalizer.from_settings(config)
        self._detector = Detector(default=config["DEFAULT_LANGUAGE"])

    @classmethod
    def from_settings(cls, config: Config) -> Self:
        return cls(config)

    def parse(self, content: Content) -> Parse:
        """Never raises: what went wrong is the `problem` of the result."""
        links = Links(content.url, self._normalizer, limit=self._config["PARSER_MAX_LINKS"])
        kind = sniff.content_type(content)
        try:
            parse = self._parser(kind).parse(content, links) if content.body else Parse()
        except Unreadable as reason:
            parse = Parse(problem=str(reason))
        except Exception as error:
            parse = Parse(problem=f"broken: {fields.one_line(str(error), 200) or type(error).__name__}")
        parse.content_type = kind
        if content.robots_header:
            fields.obey_robots(content.robots_header, parse, links)
        links.write_to(parse)
        fields.bound(parse)
        parse.language = declared_language(parse.language) or self._detector.detect(parse.text)
        return parse

    def _parser(self, kind: str) -> Parser:
        path = self._paths.get(kind, self._paths.get("text/plain") if kind.startswith("text/") else None)
        if not path:
            raise Unreadable(f"no parser for {kind}")
        if path not in self._built:
            self._built[path] = build(path, self._config)
        return self._built[path]
