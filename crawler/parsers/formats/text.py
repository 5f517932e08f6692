"""Plain text."""

from crawler.parsers.fields import decode
from crawler.parsers.links import Links
from crawler.records import Content, Parse


class TextParser:
    def parse(self, content: Content, links: Links) -> Parse:
        text = decode(content)
        links.find_in(text)
        return Parse(text=text)
