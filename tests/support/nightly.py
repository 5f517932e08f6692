"""Run one crawl again and again, on later days, and read what its index holds."""

import os
from contextlib import closing
from hashlib import md5
from pathlib import Path

from crawler.config.load import load_config
from indexer.backends import open_backend
from tests.support.programs import ROOT, Program
from tests.support.site import Reply

_SHIFTED = f"{Path(__file__).with_name('later')}{os.pathsep}{ROOT}"


def with_etag(html):
    """A page that answers 304 to a request that has its ETag."""
    tag = f'"{md5(html.encode()).hexdigest()}"'
    return lambda asked: (
        Reply(status=304) if asked.headers["If-None-Match"] == tag else Reply(html, headers={"ETag": tag})
    )


def disk_use(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


class Nightly:
    def __init__(self, folder, site, index_url=""):
        self.dir, self.site, self.index_url = folder / "crawl", site, index_url
        self.index = ["--index", index_url] if index_url else []
        self.cobnut = Program("cobnut", folder)

    def go_to_day(self, day):
        self.cobnut.env |= {"PYTHONPATH": _SHIFTED, "DAYS_LATER": str(day)}

    def command(self, *args):
        return ["crawl", self.site.url(), "-delay", 0, "-s", "RETRY_TIMES=0", *self.index, *args]

    def crawl(self, *args, status=0):
        """Return the summary. The site then remembers only this run's requests."""
        self.site.asked.clear()
        return self.cobnut.json(*self.command(*args), status=status)

    def why(self, path):
        return self.cobnut("why", self.site.url(path), *self.index).stdout

    def documents(self):
        """Return the index's documents by path."""
        config = load_config(None, {"INDEX_URL": self.index_url})
        with closing(open_backend(self.dir / "index", config)) as backend:
            return {it.url.removeprefix(self.site.url("")): it for it in backend.documents()}
