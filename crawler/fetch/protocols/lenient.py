"""Accept the malformed responses that browsers accept.

aiohttp's parser rejects a repeated Content-Length, a line that is not a header, and bytes after the body,
and has no option to allow them. So each response's head is repaired before the parser sees it.
"""

import re
from typing import Any

from aiohttp.client_proto import ResponseHandler
from aiohttp.http import HttpProcessingError

#: The maximum size of a response's status line and headers, as in Chromium.
MAX_HEAD = 256 * 1024

_END_OF_HEAD = re.compile(rb"\n\r?\n")
_STATUS = re.compile(rb"HTTP/\d\.\d +(\d{3})(?!\d)")
_NAME = rb"[!#$%&'*+.^_`|~\w-]++"
# A line that starts with white space continues the one before it.
_CONTINUATION = re.compile(rb"\r?\n[ \t]++")
_SPACE_BEFORE_COLON = re.compile(rb"(\n%b)[ \t]++:" % _NAME)
_NOT_A_HEADER = re.compile(rb"\n(?!%b:)[^\n]*+" % _NAME)
_FRAMING = re.compile(rb"\n(content-length|transfer-encoding):([^\n]*+)", re.IGNORECASE)
_WITHOUT_BODY = (b"204", b"304")


class LenientProtocol(ResponseHandler):
    _head: bytes | None = None  # the part of the head received so far; None once the body has begun
    _body_left: int | None = None  # None unless the length is known
    _has_surplus = False

    def set_response_params(self, **params: Any) -> None:
        """aiohttp calls this before each request."""
        self._head, self._body_left = b"", None
        super().set_response_params(**params)

    def data_received(self, data: bytes) -> None:
        if self._head is not None and data:
            data = self._read_heads(self._head, data)
        elif self._body_left is not None:
            data = self._read_body(data)
        super().data_received(data)
        if self._has_surplus and self.transport and self._payload and self._payload.is_eof():
            self.transport.close()  # It may be back among the idle connections already.

    def _read_heads(self, earlier: bytes, data: bytes) -> bytes:
        """Return the bytes that are ready for the parser. Interim responses, such as 103, are skipped."""
        data, searched = (earlier + data).lstrip(), max(0, len(earlier) - 2)
        while end := _END_OF_HEAD.search(data, searched, MAX_HEAD):
            if not (status := _STATUS.match(data)):
                return self._refuse()
            head, data, searched = data[: end.start()], data[end.end() :], 0
            if not status[1].startswith(b"1"):
                head, length = _repaired(head)
                self._head, self._body_left = None, 0 if status[1] in _WITHOUT_BODY else length
                return head + self._read_body(data)
        self._head = data
        return self._refuse() if len(data) >= MAX_HEAD or not b"HTTP/".startswith(data[:5]) else b""

    def _read_body(self, data: bytes) -> bytes:
        if self._body_left is not None:
            if len(data) > self._body_left:
                # Close the connection, so that further bytes are not mistaken for the next response.
                self._has_surplus = True
                self.force_close()
                data = data[: self._body_left]
            self._body_left -= len(data)
        return data

    def _refuse(self) -> bytes:
        self._head, self._body_left = None, 0
        self.set_exception(HttpProcessingError())
        return b""


def _repaired(head: bytes) -> tuple[bytes, int | None]:
    """Return the head with its closing blank line, and the body's length if the head gives one."""
    if _NOT_A_HEADER.search(head):
        head = _NOT_A_HEADER.sub(b"", _SPACE_BEFORE_COLON.sub(rb"\1:", _CONTINUATION.sub(b" ", head)))
    if not (framing := _FRAMING.findall(head)):
        return head + b"\n\r\n", None
    if len(framing) == 1 and framing[0][0].lower() == b"content-length" and _is_length(framing[0][1].strip()):
        return head + b"\n\r\n", int(framing[0][1])
    values = {word.strip().lower() for _, value in framing for word in value.split(b",")}
    lengths = sorted({int(value) for value in values if _is_length(value)})
    head = _FRAMING.sub(b"", head) + b"\n"
    if b"chunked" in values:
        return head + b"Transfer-Encoding: chunked\r\n\r\n", None
    # Lengths that differ are all passed on, so the parser refuses the response, as browsers do.
    head += b"".join(b"Content-Length: %d\r\n" % length for length in lengths)
    return head + b"\r\n", lengths[0] if lengths else None


def _is_length(value: bytes) -> bool:
    return value.isdigit() and len(value) < 20
