"""The tags of MP3 files, with tinytag."""

from io import BytesIO

from tinytag import TinyTag

from crawler.parsers.fields import timestamp
from crawler.parsers.links import Links
from crawler.records import Content, Parse


class AudioParser:
    def parse(self, content: Content, links: Links) -> Parse:
        tags = TinyTag.get(file_obj=BytesIO(content.body), duration=False)
        values = [tags.title, tags.artist, tags.album, tags.albumartist, tags.composer, tags.genre, tags.year]
        values += [tags.comment, *tags.other.get("lyrics", ())]
        text = "\n".join(filter(None, dict.fromkeys(values)))
        links.find_in("\n".join([text, *tags.other.get("url", ())]))
        return Parse(
            title=tags.title or "",
            text=text,
            date=timestamp(tags.year or ""),
            metadata={
                "author": tags.artist or "",
                "album": tags.album or "",
                "description": tags.comment or "",
            },
        )
