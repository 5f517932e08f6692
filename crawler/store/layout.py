"""Where a crawl keeps its parts. This imports nothing heavy, so that `search` can use it."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class CrawlDir:
    path: Path

    @property
    def crawldb(self) -> Path:
        """Nutch's whole-web tutorial calls it `db`."""
        short = self.path / "db"
        return short if (short / "manifest.json").is_file() else self.path / "crawldb"

    @property
    def linkdb(self) -> Path:
        return self.path / "linkdb"

    @property
    def segments(self) -> Path:
        return self.path / "segments"

    @property
    def index(self) -> Path:
        return self.path / "index"

    @property
    def held(self) -> Path:
        """Has a file for each index that holds deletions back. Nothing is reclaimed meanwhile."""
        return self.path / "held"
