"""Detect damaged index files. Tantivy writes a checksum at the end of each file, but never checks it."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from zlib import crc32

_KINDS = ("fast", "fieldnorm", "idx", "pos", "store", "term")
_CHUNK = 2**20
# A file ends in a JSON footer, then the footer's length and a magic number, of four bytes each.
_TRAILER = 8


class Checksums:
    """Index files are immutable, so each is verified only once."""

    def __init__(self) -> None:
        self._intact: set[Path] = set()

    def verify(self, commits: Mapping[Path, bytes]) -> bool:
        """Return whether all files are intact. `commits` maps each folder to its `meta.json`'s content."""
        files = {folder / name for folder, meta in commits.items() for name in file_names(meta)}
        self._intact = {file for file in files if file in self._intact or _is_intact(file)}
        return self._intact == files


def is_from_tantivy(error: BaseException) -> bool:
    """Recognise Tantivy's errors. A Rust panic is a `BaseException` whose class cannot be imported."""
    return isinstance(error, ValueError) or type(error).__name__ == "PanicException"


def file_names(meta: bytes) -> Iterator[str]:
    """Yield the files of the commit that a `meta.json` describes."""
    for segment in json.loads(meta)["segments"] if meta else ():
        yield from segment_files(segment)


def segment_files(segment: Mapping[str, Any]) -> Iterator[str]:
    name = segment["segment_id"].replace("-", "")
    yield from (f"{name}.{kind}" for kind in _KINDS)
    if segment["deletes"]:
        yield f"{name}.{segment['deletes']['opstamp']}.del"


def _is_intact(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            end = file.seek(max(0, file.seek(0, os.SEEK_END) - _TRAILER))
            size = max(0, end - int.from_bytes(file.read(4), "little"))
            file.seek(0)
            checksum = 0
            for start in range(0, size, _CHUNK):
                checksum = crc32(file.read(min(_CHUNK, size - start)), checksum)
            return f'"crc":{checksum}}}'.encode() in file.read(_CHUNK)
    except FileNotFoundError:
        return True  # a concurrent merge deleted it; Tantivy itself reports files that are really missing
