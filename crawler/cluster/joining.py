"""Wait for a crawl that this worker can serve. This blocks, since Scrapy needs its settings to start."""

import logging
from dataclasses import dataclass
from pathlib import Path
from time import monotonic, sleep
from typing import Any

import redis

from crawler.cluster.connection import REGISTER, Outage, RedisAddress, prefix_of
from crawler.cluster.job_spec import JobSpec
from crawler.cluster.part_sink import sink_for
from crawler.cluster.stopping import StopSignal
from crawler.config import Config
from crawler.errors import CobnutError
from crawler.pipelines import PartSink

logger = logging.getLogger(__name__)

_POLL = 0.1


@dataclass(frozen=True, slots=True)
class Membership:
    crawl: str
    spec: JobSpec
    sink: PartSink


def join(
    address: RedisAddress, config: Config, segments: Path | None, scratch: Path, stop: StopSignal
) -> Membership | None:
    """Return None after WORKER_WAIT or a stop signal. Raise if this worker can serve none of the crawls."""
    outage, began = Outage(address, config["REDIS_PATIENCE"]), monotonic()
    is_checked = has_logged = False
    with address.client() as client:
        while not stop.received and not 0 < config["WORKER_WAIT"] < monotonic() - began:
            try:
                if not is_checked:
                    address.check()
                    is_checked = True
                specs = _open_crawls(client)
            except redis.RedisError as error:
                outage.note(error)
            else:
                outage.end()
                if specs:
                    return _first_that_fits(specs, config, segments, scratch)
                if not has_logged:
                    has_logged = True
                    limit = f", for up to {config['WORKER_WAIT']:g} s" if config["WORKER_WAIT"] else ""
                    announce(f"Waiting for a crawl at {address}{limit}.", config)
            sleep(_POLL)
    return None


def announce(news: str, config: Config) -> None:
    """Log routine news. `cobnut worker` shows only warnings, but in a full log a warning would alarm."""
    logger.log(logging.INFO if config["LOG_LEVEL"] in ("DEBUG", "INFO") else logging.WARNING, "%s", news)


def _open_crawls(client: Any) -> dict[str, bytes]:
    """Return the job spec of each crawl with a live coordinator, those with the fewest workers first."""
    now, found = client.time()[0], []
    for name, seen in client.zrange(REGISTER, 0, -1, withscores=True):
        prefix = prefix_of(crawl := name.decode(errors="replace"))
        spec, lease, ended = client.hmget(f"{prefix}crawl", "notice", "lease", "ended")
        if name.isalnum() and spec and ended == b"0" and now - seen < float(lease):
            found.append((client.zcard(f"{prefix}workers"), crawl, spec))
    return {crawl: spec for _, crawl, spec in sorted(found)}


def _first_that_fits(
    specs: dict[str, bytes], config: Config, segments: Path | None, scratch: Path
) -> Membership:
    refusals = []
    for crawl, text in specs.items():
        try:
            spec = JobSpec.loads(text)
            spec.check_plugins(config)
            return Membership(crawl, spec, sink_for(crawl, spec, segments, scratch))
        except CobnutError as error:
            refusals.append(f"Cannot work for the crawl {crawl}: {str(error).rstrip('.')}.")
    raise CobnutError("\n".join(refusals))
