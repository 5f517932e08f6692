"""What a coordinator and its crew tell each other, framed as the parsers' messages are."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any, TypeVar

import msgspec

from crawler.frontier.base import Job
from crawler.parsers.wire import LENGTH
from crawler.records import Outcome, Task


class Orders(msgspec.Struct):
    job: Job | None = None
    tasks: list[Task] = []
    withdraw: bool = False


class Report(msgspec.Struct):
    #: The URLs whose results are durable, or that were withdrawn.
    done: list[str] = []
    outcomes: dict[Outcome, int] = {}
    is_hungry: bool = False
    error: str = ""


Message = TypeVar("Message")


async def messages(stream: asyncio.StreamReader, kind: type[Message]) -> AsyncIterator[Message]:
    """End when the other process has."""
    decoder: Any = msgspec.msgpack.Decoder(kind)
    try:
        while True:
            [length] = LENGTH.unpack(await stream.readexactly(LENGTH.size))
            yield decoder.decode(await stream.readexactly(length))
    except (asyncio.IncompleteReadError, ConnectionError):
        return
