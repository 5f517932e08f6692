"""Plain text, which is a sitemap if it is nothing but addresses."""

import re

from crawler.parsers.fields import decode
from crawler.parsers.links import Links
from crawler.records import Content, Parse

_ONLY_URLS = re.compile(r"(?:\s*+https?://\S++[ \t]*+(?:[\r\n]|\Z))++\s*+", re.IGNORECASE)


class TextParser:
    def parse(self, content: Content, links: Links) -> Parse:
        text = decode(content)
        if _ONLY_URLS.fullmatch(text):
            for url in text.split():
                links.add(url, lastmod=0)
            return Parse(is_sitemap=True)
        links.find_in(text)
        return Parse(text=text.replace("\r\n", "\n").strip())
