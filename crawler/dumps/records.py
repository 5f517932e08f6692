"""Write a segment's chosen records to one file, in tasks if there are many."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

from crawler.config import Config
from crawler.dumps.formats import append_piece
from crawler.records import Record
from crawler.store import files
from crawler.store.record_lookup import Notes, read_noted
from crawler.store.segment import Part
from crawler.store.sql import connect
from crawler.tasks import run_tasks

#: Takes a record's number in the file, its note and the record. It must be picklable.
Encoder = Callable[[int, dict[str, object] | None, Record], bytes]
_Batch = list[tuple[Part, Notes]]

#: Fewer take less time than starting a process.
_RECORDS_PER_TASK = 2_000


def append_records(
    config: Config, chosen: Iterable[tuple[Part, Notes]], file: Path, encode: Encoder, *, with_parses: bool
) -> int:
    """Append the records in order, and return their number."""
    total = 0
    with files.scratch(file.parent) as scratch:
        arguments = ((first, batch, scratch, encode, with_parses) for first, batch in _batches(chosen))
        with closing(run_tasks(config, _write_piece, arguments, local=True)) as results:
            for piece, count in results:
                append_piece(piece, file)
                total += count
    return total


def _batches(chosen: Iterable[tuple[Part, Notes]]) -> Iterator[tuple[int, _Batch]]:
    """Yield each batch with the number of records before it."""
    batch: _Batch = []
    first = end = 0
    for part, notes in chosen:
        batch.append((Part(part.segment.absolute(), part.name), notes))
        end += len(notes)
        if end - first >= _RECORDS_PER_TASK:
            yield first, batch
            first, batch = end, []
    if batch:
        yield first, batch


def _write_piece(
    config: Config, first: int, batch: _Batch, folder: Path, encode: Encoder, with_parses: bool
) -> tuple[Path, int]:
    piece, count = folder / files.unique_name(), 0
    with connect(config, for_task=True) as sql, piece.open("wb") as file:
        for part, notes in batch:
            for note, record in read_noted(sql, part, notes, with_parses=with_parses):
                file.write(encode(first + count, note, record))
                count += 1
    return piece, count
