"""What a large crawldb keeps so that `generate` need not read all of it. It is all disposable."""

import msgspec

from crawler.store.database import DataFile


class Bounds(msgspec.Struct, frozen=True):
    """A shortlist has every URL that is within both bounds, and not in the table `excluded`."""

    #: The URL is due before this time.
    until: int = 2**62
    #: It is at least as good as this score and hash. None: any score.
    cutoff: tuple[float, int] | None = None


class Shortlist(msgspec.Struct, frozen=True):
    """A file of copies of the rows of `url_states` that `generate` is likely to pick."""

    file: str
    checksum: int
    made_at: int
    #: The files of each table that it was made from. They are kept, to show what has changed since.
    basis: dict[str, list[DataFile]]
    #: Everything else that it depends on.
    inputs: str
    bounds: Bounds
    #: With a cutoff, the median score of its due URLs.
    median: float

    def files(self) -> set[str]:
        return {self.file, *(it.file for some in self.basis.values() for it in some)}


class LastTrapCheck(msgspec.Struct, frozen=True):
    #: The folder of segments, by its path from the crawldb.
    segments: str
    #: The settings that it depended on.
    inputs: str
    #: The sizes of these two tables at the time.
    urls: int
    pages: int
    #: How many steps have changed `pages` since.
    updates: int = 0
