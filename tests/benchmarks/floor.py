"""The CPU time of the bare libraries on a crawl's pages: what no crawler built on them can go below."""

import asyncio
import hashlib
import tempfile
import time

import aiohttp
import tantivy
import uvloop
from isal import isal_zlib
from selectolax.lexbor import LexborHTMLParser

_AT_ONCE = 32


def floor(urls):
    """Return CPU seconds by kind of work. Scrapy's engine, links' resolving and all storage are left out."""
    seconds = {}

    def timed(name, work):
        began = time.process_time()
        result = work()
        seconds[name] = time.process_time() - began
        return result

    bodies = timed("aiohttp", lambda: uvloop.run(_download(urls)))
    timed("MD5", lambda: [hashlib.md5(body).digest() for body in bodies])
    timed("gzip", lambda: [len(isal_zlib.compress(body, 1)) for body in bodies])
    texts = timed("lexbor", lambda: [_parse(body) for body in bodies])
    timed("Tantivy", lambda: _index(texts))
    return seconds


async def _download(urls):
    remaining, bodies = iter(urls), []

    async def work(session):
        for url in remaining:
            async with session.get(url, allow_redirects=False) as response:
                bodies.append(await response.read())

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(work(session) for _ in range(_AT_ONCE)))
    return bodies


def _parse(body):
    tree = LexborHTMLParser(body)
    for link in tree.css("a[href]"):
        link.attrs["href"], link.text()
    return tree.body.text(separator=" ") if tree.body else ""


def _index(texts):
    schema = tantivy.SchemaBuilder().add_text_field("text", stored=True).build()
    with tempfile.TemporaryDirectory() as folder:
        writer = tantivy.Index(schema, path=folder).writer()
        for text in texts:
            writer.add_document(tantivy.Document(text=text))
        writer.commit()
        writer.wait_merging_threads()
