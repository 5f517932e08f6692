"""A web that is computed, not stored. Each host is a loopback address whose pages form a tree."""

import asyncio
import multiprocessing
import resource
import time
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random

import uvloop

from tests.support.programs import free_port

_FAN_OUT = 10
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_TEXT = " ".join("".join(Random(n % 5000).choices(_SYLLABLES, k=3)) for n in range(0, 400_000, 7))


@dataclass(frozen=True)
class Web:
    hosts: int
    pages: int
    #: What the first host is: "slow", "dead" (it never answers) or "huge". Empty: like the others.
    odd: str = ""

    def pages_on(self, host):
        return self.pages * 100 if (host, self.odd) == (0, "huge") else self.pages

    def page(self, host, number, port):
        children = range(number * _FAN_OUT + 1, min((number + 1) * _FAN_OUT + 1, self.pages_on(host)))
        paths = [path_of(other) for other in (0, number // _FAN_OUT, *children)]
        paths.append(home_of((host + number + 1) % self.hosts, port))
        start = (host * 7919 + number * 104_729) % (len(_TEXT) - 1500)
        links = "".join(f'<a href="{path}">see {position}</a> ' for position, path in enumerate(paths))
        return (
            f'<html lang="en"><title>Page {number} of host {host}</title>'
            f"<p>{_TEXT[start : start + 1500]}</p>{links}</html>"
        ).encode()


def address_of(host):
    return f"127.1.{host // 250}.{host % 250 + 1}"


def home_of(host, port):
    return f"http://{address_of(host)}:{port}/"


def path_of(number):
    return f"/page/{number}" if number else "/"


class _Connection(asyncio.Protocol):
    def __init__(self, web, host, port, log):
        self._web, self._host, self._port, self._log, self._request = web, host, port, log, b""

    def connection_made(self, transport):
        self._transport = transport

    def data_received(self, data):
        self._request += data
        if self._request.endswith(b"\r\n\r\n"):
            path, self._request = self._request.split(b" ", 2)[1], b""
            odd = self._web.odd if self._host == 0 else ""
            if odd == "slow":
                asyncio.get_running_loop().call_later(5, self._answer, path)
            elif odd != "dead":
                self._answer(path)

    def _answer(self, path):
        status, body = b"404 Not Found", b""
        if path == b"/" or (path.startswith(b"/page/") and path[6:].isdigit()):
            status, body = b"200 OK", self._web.page(self._host, int(path[6:] or 0), self._port)
            self._log.write(f"{time.time():.3f} {self._host}\n")
        head = b"HTTP/1.1 %b\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n" % (status, len(body))
        if not self._transport.is_closing():
            self._transport.write(head + body)


def _serve(web, port, log_path, ready):
    async def listen():
        loop = asyncio.get_running_loop()
        with log_path.open("w", buffering=1) as log:
            for host in range(web.hosts):
                await loop.create_server(
                    lambda host=host: _Connection(web, host, port, log), address_of(host), port
                )
            ready.set()
            await asyncio.Future()

    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    uvloop.run(listen())


@contextmanager
def serving(web, log_path):
    """Yield each host's home page. The log gets a line of time and host for each page that is served."""
    port, ready = free_port(), multiprocessing.Event()
    server = multiprocessing.Process(target=_serve, args=(web, port, log_path, ready))
    server.start()
    try:
        if not ready.wait(60):
            raise SystemExit("The generated web did not start.")
        yield [home_of(host, port) for host in range(web.hosts)]
    finally:
        server.terminate()
        server.join()
