"""Documents that a backend can have built and written in tasks. See `crawler.tasks`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from indexer.document import Document

Result = TypeVar("Result")


class Batches(ABC):
    """A large sync gives this to `apply` or `rebuild` of a backend whose class sets `takes_batches = True`.

    The backend calls `map` and then writes `rest`. Iterating instead builds every document in this process.
    """

    #: An empty folder that every task can write in. It is deleted afterwards.
    scratch: Path
    #: The documents that no task builds. They may be read only after `map` has finished.
    rest: Iterable[Document]

    @abstractmethod
    def map(self, function: Callable[..., Result], *arguments: Any) -> Generator[Result, None, None]:
        """Yield `function(config, documents, *arguments)` for each batch. A task may run twice."""

    @abstractmethod
    def __iter__(self) -> Iterator[Document]: ...
