"""Coordinators and workers as processes, and what a shared crawl must leave behind."""

import os
import secrets
from itertools import pairwise

from crawler.config.load import load_config
from crawler.store.crawldb import CrawlDb
from crawler.store.sql import connect
from tests.support.programs import Program
from tests.support.redis import wait_until
from tests.support.site import page


class Role:
    """A running command. Each worker has a folder of its own, with no conf/ in it."""

    def __init__(self, program, *args, cwd):
        cwd.mkdir(exist_ok=True)
        self._log = cwd / f"{secrets.token_hex(4)}.log"
        with self._log.open("w") as log:
            self.process = program.start(*args, cwd=cwd, stdout=log, stderr=log)

    @property
    def said(self):
        return self._log.read_text()

    def wait_to_say(self, words):
        wait_until(lambda: words in self.said or self.process.poll() is not None)
        assert words in self.said
        return self

    def end(self, status=0):
        assert self.process.wait(200) == status, self.said
        assert "Traceback" not in self.said, self.said
        return self.said

    def cpu_seconds_at_end(self):
        _, status, usage = os.wait4(self.process.pid, 0)
        assert status == 0, self.said
        return usage.ru_utime + usage.ru_stime


class Cluster:
    def __init__(self, redis, folder):
        self.redis, self.folder, self.url = redis, folder, redis.url
        self.cobnut = Program("cobnut", folder)
        self._roles = []

    def coordinator(self, *args):
        return self._start(*args, cwd=self.folder)

    def worker(self, name, *args):
        """Its requests carry its name in the header X-Worker."""
        header = f'DEFAULT_REQUEST_HEADERS={{"X-Worker": "{name}"}}'
        return self._start("worker", "-s", header, *args, cwd=self.folder / name)

    def waiting_workers(self, *names, options=("--once",)):
        workers = [self.worker(name, *options) for name in names]
        return [worker.wait_to_say("Waiting for a crawl") for worker in workers]

    def stop(self):
        for role in self._roles:
            role.process.kill()
            role.process.wait()

    def _start(self, *args, cwd):
        self._roles.append(Role(self.cobnut, *args, "--redis", self.url, cwd=cwd))
        return self._roles[-1]


def tree(name, size, fan=3):
    """Pages /0 to /size-1, each linking to its children."""
    return {
        f"/{n}": page(
            f"{name} {n}",
            f"hazel {name}{n}",
            [f"/{k}" for k in range(fan * n + 1, min(size, fan * (n + 1) + 1))],
        )
        for n in range(size)
    }


def gaps(site):
    return [later - earlier for earlier, later in pairwise(sorted(asked.at for asked in site.asked))]


def indexed(cobnut, *where):
    hits = cobnut.json("search", "hazel", "--limit", 200, *where)["hits"]
    return sorted(hit["url"] for hit in hits)


def crawldb_rows(crawl):
    with connect(load_config()) as sql:
        CrawlDb(crawl / "crawldb", sql)
        query = "SELECT url, depth, round(score, 9), outcome, digest, reason FROM crawldb ORDER BY url"
        return sql.execute(query).fetchall()
