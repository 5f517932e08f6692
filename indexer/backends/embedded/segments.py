"""Move Tantivy segments from one index to another, so that tasks can index at the same time.

Each task writes a small index of its own. A segment's files are immutable and refer to no other segment, so
a generation adopts them by listing them in its `meta.json`. That is done only in an unpublished generation.
"""

import json
import os
import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from uuid import uuid4

from crawler.config import Config
from crawler.store import files
from indexer.backends.batches import Batches
from indexer.backends.embedded import chunk_index
from indexer.backends.embedded.checksums import file_names, segment_files
from indexer.backends.embedded.writing import Failure, GenerationWriter
from indexer.document import Document

# Fewer would merge the same documents more often. More would lose more work if the process is killed.
_BATCHES_PER_COMMIT = 32
_META, _MANAGED = "meta.json", ".managed.json"


def index_in_tasks(batches: Batches, commit: Callable[[list[Path]], Path]) -> list[Failure]:
    """Pass the indexes that tasks write to `commit`, many at a time. It returns the generation with them."""
    failures: list[Failure] = []
    indexes: list[Path] = []
    with ExitStack() as stack, closing(batches.map(_index_batch, batches.scratch)) as results:
        merger = None
        for index, failed in results:
            indexes.append(index)
            failures += failed
            if len(indexes) == _BATCHES_PER_COMMIT:
                stack.close()
                merger = stack.enter_context(closing(GenerationWriter(commit(indexes))))
                indexes = []
            if merger:
                merger.commit()  # This starts merges, which go on while the next tasks run.
    if indexes:
        commit(indexes)
    return failures


def _index_batch(config: Config, documents: Iterable[Document], scratch: Path) -> tuple[Path, list[Failure]]:
    index = scratch / files.unique_name()
    index.mkdir()
    with closing(GenerationWriter(index, threads=1)) as writer:
        failures = list(writer.put_all(documents))
        writer.commit()
    return index, failures


def adopt(generation: Path, indexes: Sequence[Path], *, replacing: bool) -> Path:
    """Move the documents of `indexes` into a generation, and return it. `replacing` deletes old versions."""
    with closing(GenerationWriter(generation)) as writer:
        for index in indexes if replacing else ():
            writer.delete_those_in(index)
        writer.commit()
    for index in indexes:
        _add_segments(index, generation)
        chunks, all_chunks = index / chunk_index.FOLDER, generation / chunk_index.FOLDER
        if (chunks / _META).exists():
            if (all_chunks / _META).exists():
                _add_segments(chunks, all_chunks)
            else:
                _copy_index(chunks, all_chunks)
        shutil.rmtree(index)
    return generation


def copy_generation(source: Path, target: Path) -> None:
    """Copy a generation's last commit. Writing to either does not change the other."""
    _copy_index(source, target)
    if (source / chunk_index.FOLDER / _META).exists():
        _copy_index(source / chunk_index.FOLDER, target / chunk_index.FOLDER)


def _copy_index(source: Path, target: Path) -> None:
    target.mkdir(exist_ok=True)
    meta = (source / _META).read_bytes()
    names = list(file_names(meta))
    for name in names:
        _share(source / name, target / name)
    _commit(target, meta, names)


def _add_segments(source: Path, target: Path) -> None:
    meta, managed = (json.loads((target / name).read_bytes()) for name in (_META, _MANAGED))
    for segment in json.loads((source / _META).read_bytes())["segments"]:
        # Two indexes that are merged may be copies of one. And their counts of operations are not ours.
        deletes = segment["deletes"] and segment["deletes"] | {"opstamp": 0}
        adopted = segment | {"segment_id": str(uuid4()), "deletes": deletes}
        for old, new in zip(segment_files(segment), segment_files(adopted), strict=True):
            _share(source / old, target / new)
            managed.append(new)
        meta["segments"].append(adopted)
    _commit(target, json.dumps(meta).encode(), managed)


def _commit(index: Path, meta: bytes, managed: list[str]) -> None:
    """Tantivy deletes a file that it no longer needs only if the file is listed as managed."""
    files.write_atomically(index / _MANAGED, json.dumps(managed).encode())
    files.write_atomically(index / _META, meta)


def _share(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # another file system, or one with no hard links
        shutil.copyfile(source, target)
        files.sync(target)
