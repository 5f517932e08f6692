"""Markdown, as text with its headings and links."""

import re

from crawler.parsers.fields import timestamp
from crawler.parsers.formats.text import plain_text
from crawler.parsers.links import Links
from crawler.records import Content, Parse

_FRONT_MATTER = re.compile(r"---\n((?:[\w-]+:.*\n|[ \t-].*\n|\n)*?)---\n")
_PROPERTY = re.compile(r"^(title|description|author|keywords|date|lang): *[\"']?(.*?)[\"']?$", re.MULTILINE)
_FENCE = re.compile(r"\n {0,3}(?:```|~~~).*")
_HEADING = re.compile(r"\n(?:#{1,6} +(.+)|(\w.*+)\n(?:==+|--+) *$)", re.MULTILINE)
_IMAGE = re.compile(r"!\[([^\[\]]*+)\]\([^()]*+\)")
_LINK = re.compile(r"""\[([^\[\]]*+)\]\(<?((?:[^\s()<>]|\([^\s()]*+\))++)>?(?: +["'][^()\n]*+)?\)""")
_DEFINITION = re.compile(r"\n {0,3}\[([^\^\[\]\n][^\[\]\n]*+)\]: *<?([^\s<>]++).*")


class MarkdownParser:
    def parse(self, content: Content, links: Links) -> Parse:
        source = plain_text(content)
        properties = {}
        if front := _FRONT_MATTER.match(source):
            properties = dict(_PROPERTY.findall(front[1]))
            source = source[front.end() :]

        def take_link(link: re.Match[str]) -> str:
            links.add(link[2], link[1])
            return link[1]

        def take_definition(definition: re.Match[str]) -> str:
            take_link(definition)
            return ""

        headings = []
        parts = _FENCE.split(f"\n{source}")
        for index in range(0, len(parts), 2):  # the others are code
            parts[index] = _LINK.sub(
                take_link, _IMAGE.sub(r"\1", _DEFINITION.sub(take_definition, parts[index]))
            )
            headings += [
                (hashed or underlined).strip("# ") for hashed, underlined in _HEADING.findall(parts[index])
            ]
        links.find_in("\n".join(parts[::2]))
        return Parse(
            title=properties.pop("title", "") or next(iter(headings), ""),
            headings=headings,
            text="".join(parts).strip(),
            language=properties.pop("lang", ""),
            date=timestamp(properties.pop("date", "")),
            metadata=properties,
        )
