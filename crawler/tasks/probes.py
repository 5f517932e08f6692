"""Prove that a worker shares the coordinator's folders, by reading and writing files in them."""

import os
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

_PREFIX = ".dask-probe-"
_STALE_SECONDS = 7 * 86_400


@dataclass(frozen=True, slots=True)
class Probe:
    folder: Path
    #: The name of a new folder in it. Empty if it is read-only, as the input of a dump may be.
    name: str

    def fault(self, mark: str) -> str | None:
        """On a worker: leave a file called `mark`, or say what prevents that."""
        place = self.folder / self.name
        try:
            if self.name:
                (place / "coordinator").read_bytes()
            else:
                next(place.iterdir(), None)
        except OSError as error:
            return (
                f"it does not see the coordinator's {self.folder} ({error.strerror}); mount it at that path"
            )
        try:
            if self.name:
                (place / mark).write_text(mark)
        except OSError as error:
            return f"it cannot write in {self.folder} ({error.strerror}); run it as the coordinator's user"
        return None

    def shows(self, mark: str) -> bool:
        """On the coordinator: whether the worker's file can be read here."""
        return not self.name or os.access(self.folder / self.name / mark, os.R_OK)


@contextmanager
def placed_in(folders: Iterable[Path]) -> Iterator[tuple[Probe, ...]]:
    """Put a probe in each folder or, if it does not exist yet, in its nearest parent."""
    existing = {next(it for it in (folder, *folder.parents) if it.is_dir()) for folder in folders}
    with ExitStack() as stack:
        yield tuple(_place(folder, stack) for folder in sorted(existing))


def _place(folder: Path, stack: ExitStack) -> Probe:
    for old in folder.glob(f"{_PREFIX}*"):  # left by a coordinator that was killed
        with suppress(OSError):
            if old.stat().st_mtime < time.time() - _STALE_SECONDS:
                shutil.rmtree(old)
    if not os.access(folder, os.W_OK):
        return Probe(folder, "")
    place = folder / f"{_PREFIX}{secrets.token_hex(8)}"
    place.mkdir()
    stack.callback(shutil.rmtree, place, ignore_errors=True)
    (place / "coordinator").write_text("Cobnut checks with this that Dask workers share the folder.\n")
    return Probe(folder, place.name)
