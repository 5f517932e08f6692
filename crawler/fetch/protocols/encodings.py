"""Undo a Content-Encoding. aiohttp can too, but takes a gzip or Brotli body that was cut short for whole."""

from collections.abc import Callable
from io import BytesIO

import brotli
from isal import igzip, isal_zlib

from crawler.fetch.visit import TransportError

ACCEPTED = "gzip, deflate, br"


def decompress(body: bytes, encoding: str, limit: int) -> bytes:
    """Stop at about `limit` bytes. Servers put stray words in this header, so unknown ones change nothing."""
    decoder = _DECODERS.get(encoding.strip().lower())
    try:
        return decoder(body, limit) if decoder and body else body
    except EOFError:
        raise TransportError("the compressed response is cut short") from None
    except (OSError, isal_zlib.error, brotli.error):  # type: ignore[misc]  # isal types it as an instance
        raise TransportError("the response cannot be decompressed", retries=0) from None


def _gzip(body: bytes, limit: int) -> bytes:
    pieces, size = [], 0
    with igzip.GzipFile(fileobj=BytesIO(body)) as members:
        # One read of `limit` bytes would reserve them all.
        while size < limit and (piece := members.read(1 << 17)):
            pieces.append(piece)
            size += len(piece)
    return b"".join(pieces)


def _deflate(body: bytes, limit: int) -> bytes:
    has_header = body[0] & 0xF == 8  # Some servers leave it out.
    stream = isal_zlib.decompressobj(isal_zlib.MAX_WBITS if has_header else -isal_zlib.MAX_WBITS)
    return _checked(stream.decompress(body, limit), limit, ended=stream.eof)


def _brotli(body: bytes, limit: int) -> bytes:
    stream = brotli.Decompressor()
    return _checked(stream.process(body, output_buffer_limit=limit), limit, ended=stream.is_finished())


def _checked(output: bytes, limit: int, *, ended: bool) -> bytes:
    if not ended and len(output) < limit:
        raise EOFError
    return output


_DECODERS: dict[str, Callable[[bytes, int], bytes]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
}
