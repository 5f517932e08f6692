"""Atomic publishing, locks, manifests, and the grace period before a superseded file is deleted."""

import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from crawler import clock
from crawler.errors import CobnutError, InputError

FORMAT = 2

#: Readers take no lock, so a file is kept for this long after a manifest stops listing it.
GRACE = 3600 * clock.SECOND

LOCK = "lock"
_SCRATCH = ".scratch"
_LOCK_TRIES, _LOCK_PAUSE = 10, 0.02


class Manifest(msgspec.Struct, kw_only=True):
    format: int = FORMAT


AnyManifest = TypeVar("AnyManifest", bound=Manifest)


def unique_name() -> str:
    """Return a name that sorts by time and is unique across machines."""
    return f"{clock.now():014x}-{os.urandom(4).hex()}"


def sync(path: Path) -> None:
    """Flush a file, or a folder's entries, to disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def locked(folder: Path, *, name: str = LOCK, wait: bool = False) -> Iterator[None]:
    """Take an exclusive lock on the file `name` in a folder. It is released if the process dies.

    If another process has the lock, block if `wait` is set, and otherwise raise `CobnutError`.
    """
    with (folder / name).open("w") as lock:
        # Retry briefly, since `is_locked` takes the lock for an instant.
        for _ in range(_LOCK_TRIES):
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                break
            except BlockingIOError:
                time.sleep(_LOCK_PAUSE)
        else:
            raise CobnutError(
                f"Another process is writing to {folder}. Wait for it to end, or use another folder."
            )
        yield


def is_locked(folder: Path) -> bool:
    """Return whether a process has the folder's lock. This needs only read access."""
    try:
        with (folder / LOCK).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (FileNotFoundError, NotADirectoryError):
        return False
    except BlockingIOError:
        return True
    return False


@contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    """Yield a new hidden folder, and delete it afterwards. If the process dies, a later one deletes it."""
    if parent.exists() and not os.access(parent, os.W_OK):  # Reading a crawl needs no right to write to it.
        parent = Path(tempfile.gettempdir())
    remove_abandoned_scratch(parent)
    draft = draft_of(parent.absolute() / "scratch")
    draft.mkdir(parents=True)
    with locked(draft):
        folder = draft.rename(draft.with_suffix(_SCRATCH))
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def remove_abandoned_scratch(parent: Path) -> None:
    for folder in parent.glob(f".*{_SCRATCH}"):
        if not is_locked(folder):
            shutil.rmtree(folder, ignore_errors=True)


def draft_of(path: Path) -> Path:
    """Return a hidden temporary name next to `path`, to write to before calling `publish`."""
    return path.with_name(f".{unique_name()}.draft")


def publish(draft: Path, path: Path) -> None:
    """Rename a finished file or folder to `path`, atomically and durably."""
    sync(draft)
    draft.replace(path)
    sync(path.parent)


def write_atomically(path: Path, data: bytes) -> None:
    draft = draft_of(path)
    draft.write_bytes(data)
    publish(draft, path)


def write_manifest(path: Path, manifest: Manifest) -> None:
    write_atomically(path, msgspec.json.encode(manifest))


def read_manifest(path: Path, kind: type[AnyManifest]) -> AnyManifest:
    data = path.read_bytes()
    try:
        version = msgspec.json.decode(data, type=Manifest).format
        if version > FORMAT:
            raise InputError(
                f"{path.parent} has format {version}, and this Cobnut reads up to format {FORMAT}. "
                "Upgrade Cobnut to open it."
            )
        return msgspec.json.decode(data, type=kind)
    except msgspec.DecodeError as error:
        raise CobnutError(f"{path} is damaged: {error}. Restore it from a backup.") from error


def retire(path: Path) -> None:
    """Start the grace period of a file that is about to be superseded."""
    moment = clock.now() * 1000
    os.utime(path, ns=(moment, moment))


def sweep(folder: Path, keep: Container[str]) -> None:
    """Delete the files in `folder` that are not named in `keep` and whose grace period is over."""
    limit = (clock.now() - GRACE) * 1000
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name not in keep and entry.is_file() and entry.stat().st_mtime_ns < limit:
                Path(entry.path).unlink()
