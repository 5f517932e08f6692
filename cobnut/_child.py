"""The child process of the Python interface. It answers each line of JSON on its standard input."""

import json
import os
import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from crawler.commands.main import parse_command
from crawler.config.load import command_line_settings
from crawler.errors import CobnutError, Exit, InputError

_PAGES_PER_REPLY = 20
_PARENT_CHECK_SECONDS = 1


class Methods:
    def crawl(self, options: dict[str, Any], arguments: dict[str, Any]) -> Any:
        from crawler.commands._spider_args import run_spider

        args = _arguments("crawl", **options)
        spider = run_spider("site", args, arguments | {"dir": args.dir})
        if spider.status is Exit.INTERRUPTED or not spider.summary:
            raise CobnutError("The crawl was stopped. Run it again to carry on.")
        if spider.summary.error:
            raise CobnutError(spider.summary.error)
        return spider.summary

    def open(self, options: dict[str, Any], labels: list[str]) -> None:
        from indexer.commands._reader_args import open_crawl

        self._searcher, self._crawl, self._config = open_crawl(_arguments("mcp", **options))
        self._labels = frozenset(labels)
        self._searcher.count(labels=self._labels)  # fails if there is no index

    def search(self, query: str, **options: Any) -> Any:
        return self._searcher.search(query, labels=self._labels, **options).to_json()

    def page(self, url: str) -> Any:
        from indexer.markdown.reader import NoArchive, PageNotFound, PageReader

        with suppress(PageNotFound, NoArchive):
            return (
                PageReader(self._searcher, self._crawl, self._config).page(url, labels=self._labels).to_json()
            )
        return None

    def start_pages(self) -> None:
        from indexer.markdown.convert import Converter
        from indexer.markdown.reader import PageReader

        converter = Converter(self._config)
        sources = PageReader(self._searcher, self._crawl, self._config).sources(labels=self._labels)
        self._pages: Iterator[Any] = (converter.convert(*source).to_json() for source in sources)

    def next_pages(self) -> Any:
        return list(islice(self._pages, _PAGES_PER_REPLY))


def _arguments(command: str, dir: str, conf: str | None, settings: dict[str, Any]) -> Namespace:
    """Return the arguments of a command, so that settings are read and remembered as the command does it."""
    args = parse_command([command])
    args.dir, args.conf = Path(dir).expanduser(), Path(conf).expanduser() if conf else None
    command_line_settings(settings, "`settings`")  # so that an error names this argument
    args.overrides = list(settings.items())
    if not dir or args.dir.is_file():
        raise InputError(f"dir must name a folder, not {dir!r}.")
    return args


def _interrupt_when_orphaned(parent: int) -> None:
    pause = threading.Event()
    while os.getppid() == parent:
        pause.wait(_PARENT_CHECK_SECONDS)
    os.kill(os.getpid(), signal.SIGINT)


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a plugin prints must not mix with the replies
    threading.Thread(target=_interrupt_when_orphaned, args=(os.getppid(),), daemon=True).start()
    methods = Methods()
    while line := sys.stdin.buffer.readline().strip():
        method, arguments = json.loads(line)
        try:
            reply = "result", getattr(methods, method)(**arguments)
        except (CobnutError, OSError) as error:
            reply = "input" if isinstance(error, InputError) else "failure", str(error)
        replies.write(msgspec.json.encode(reply) + b"\n")
        replies.flush()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, BrokenPipeError):
        main()
