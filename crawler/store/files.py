"""Durable files, manifests, and the grace that readers get before a superseded file goes."""

import fcntl
import os
import time
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from crawler import clock
from crawler.errors import CobnutError, InputError

FORMAT = 1

#: Readers take no lock, so a file stays this long after the last manifest that named it.
GRACE = 3600 * clock.SECOND

_LOCK_TRIES, _LOCK_PAUSE = 10, 0.02


class Manifest(msgspec.Struct, kw_only=True):
    format: int = FORMAT


AnyManifest = TypeVar("AnyManifest", bound=Manifest)


def unique_name() -> str:
    """Names sort by time, and never clash between machines."""
    return f"{clock.now():014x}-{os.urandom(4).hex()}"


def sync(path: Path) -> None:
    """Force a file, or a folder's list of names, to the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the folder's only writer. The lock dies with the process."""
    with (folder / "lock").open("w") as lock:
        # `status` holds the lock for an instant, to see whether a writer lives.
        for _ in range(_LOCK_TRIES):
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                time.sleep(_LOCK_PAUSE)
        else:
            raise CobnutError(
                f"Another process is writing to {folder}. Wait for it to end, or use another folder."
            )
        yield


def draft_of(path: Path) -> Path:
    """Where to write what `publish` will then put at `path`. Listings pass over its hidden name."""
    return path.with_name(f".{unique_name()}.draft")


def publish(draft: Path, path: Path) -> None:
    sync(draft)
    draft.replace(path)
    sync(path.parent)


def write_manifest(path: Path, manifest: Manifest) -> None:
    draft = draft_of(path)
    draft.write_bytes(msgspec.json.encode(manifest))
    publish(draft, path)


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
    """Start the grace of a file that is about to be superseded."""
    moment = clock.now() * 1000
    os.utime(path, ns=(moment, moment))


def sweep(folder: Path, keep: Container[str]) -> None:
    """Delete the files in `folder` that are not named in `keep` and whose grace is over."""
    limit = (clock.now() - GRACE) * 1000
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name not in keep and entry.is_file() and entry.stat().st_mtime_ns < limit:
                Path(entry.path).unlink()
