"""Find the embedded indexes that `dedup` and `merge` are given."""

from collections.abc import Sequence
from pathlib import Path

from crawler.errors import InputError
from crawler.store.crawldb import CrawlDb
from crawler.store.segment import Segment, segments_in
from indexer.backends.base import Backend
from indexer.backends.embedded import EmbeddedBackend
from indexer.backends.embedded.folder import holds_index


def open_indexes(paths: Sequence[Path]) -> list[Backend]:
    """An index that is named twice is opened once, or it would be a duplicate of itself."""
    folders = dict.fromkeys(folder.resolve() for path in paths for folder in _indexes_at(path))
    return [EmbeddedBackend(folder) for folder in folders]


def _indexes_at(path: Path) -> list[Path]:
    """A path is an index, a folder of indexes, or a part of a crawl, which stands for the crawl's index."""
    if holds_index(path):
        return [path]
    if Segment.exists(path):
        folder = path.absolute().parent.parent
    elif CrawlDb.exists(path) or segments_in(path):
        folder = path.absolute().parent
    else:
        folder = path
    if folder != path or (path / "segments").is_dir():
        # Where a crawl has both, `index` is `indexes` merged. Taken together, each would empty the other.
        found = [place for place in (folder / "index", folder / "indexes") if holds_index(place)][:1]
    else:
        found = sorted(filter(holds_index, path.iterdir())) if path.is_dir() else []
    if not found:
        raise InputError(f"There is no index in {folder}. Make one with `cobnut index`.")
    return found
