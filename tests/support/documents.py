"""Small documents for tests of the index."""

from hashlib import md5
from urllib.parse import urlsplit

from indexer.document import Document


def document(name, content="", *, crawl="one", **fields):
    """`name` is a URL, or a path on example.test."""
    url = name if "://" in name else f"http://example.test/{name}"
    defaults = {"host": urlsplit(url).hostname, "lang": "en", "filetype": "html", "fingerprint": "first"}
    id = md5(f"{crawl} {url}".encode()).hexdigest()
    return Document(url=url, id=id, crawl=crawl, content=content, **(defaults | fields))


def names(results):
    """Return the last part of each hit's URL."""
    return [hit.document.url.rpartition("/")[2] for hit in results.hits]


def zero(file, start, end):
    """Overwrite a file with zeros, between two shares of its length."""
    data = bytearray(file.read_bytes())
    span = slice(int(len(data) * start), int(len(data) * end))
    data[span] = bytes(len(data[span]))
    file.write_bytes(data)
