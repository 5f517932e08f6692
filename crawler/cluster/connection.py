"""Reach Redis, keep its password out of every message, and bear with it while it is away."""

import logging
import os
import re
from time import monotonic
from typing import Any
from urllib.parse import urlsplit

import redis
import redis.asyncio
from redis.connection import parse_url

from crawler.config import Config
from crawler.errors import CobnutError, InputError

logger = logging.getLogger(__name__)

#: The crawls that use a Redis, by when their coordinators were last heard.
REGISTER = "cobnut:crawls"

_TIMEOUT = 10.0
_ADDRESS_OPTIONS = frozenset(
    {"host", "port", "path", "db", "username", "password", "connection_class"}
    | {"ssl_ca_certs", "ssl_certfile", "ssl_keyfile", "ssl_cert_reqs", "ssl_check_hostname"}
)


def prefix_of(crawl: str) -> str:
    return f"cobnut:{crawl}:"


class Address:
    """As text, it has no password."""

    def __init__(self, config: Config) -> None:
        self._url: str = config["REDIS_URL"].strip()
        if not _is_valid(self._url):
            raise InputError(
                "The Redis address must look like redis://host:6379/0, or rediss:// for TLS. "
                "Put the password in the environment variable COBNUT_REDIS_PASSWORD."
            )
        self._options: dict[str, Any] = {
            "password": os.environ.get("COBNUT_REDIS_PASSWORD") or None,
            "socket_timeout": _TIMEOUT,
            "socket_connect_timeout": _TIMEOUT,
            "protocol": 2,
        }
        if self._url.startswith("rediss:") and config["TLS_CA_FILE"]:
            self._options["ssl_ca_certs"] = config["TLS_CA_FILE"]

    def __str__(self) -> str:
        parts = urlsplit(self._url)
        user = f"{parts.username}@" if parts.username else ""
        return f"{parts.scheme}://{user}{parts.netloc.rpartition('@')[2]}{parts.path}"

    def client(self) -> redis.Redis:
        return redis.Redis.from_url(self._url, **self._options)

    def async_client(self) -> redis.asyncio.Redis:
        """It never repeats a call by itself, since the script may have run."""
        return redis.asyncio.Redis.from_url(self._url, **self._options)

    def failure(self, error: Exception) -> CobnutError:
        if isinstance(error, redis.AuthenticationError):
            return CobnutError(
                f"Redis at {self} needs a password, or another one. Put it in COBNUT_REDIS_PASSWORD."
            )
        return CobnutError(f"Cannot use Redis at {self}: {str(error).rstrip('.')}.")

    def check(self) -> None:
        try:
            with self.client() as client:
                facts: Any = client.info("memory")
        except redis.RedisError as error:
            raise self.failure(error) from error
        if facts.get("maxmemory") and facts.get("maxmemory_policy", "").startswith("allkeys"):
            raise CobnutError(f"Redis at {self} may evict any key. Set its maxmemory-policy to noeviction.")


def _is_valid(url: str) -> bool:
    """A password with a raw / or # in it would be taken for part of the address, and then be shown."""
    try:
        options, parts = parse_url(url), urlsplit(url)
    except ValueError:
        return False
    names_a_server = parts.scheme == "unix" or bool(parts.hostname and re.fullmatch("/?[0-9]*", parts.path))
    return names_a_server and not parts.fragment and options.keys() <= _ADDRESS_OPTIONS


class Outage:
    """Tells of a Redis that is away once, and gives up when it has been away for too long."""

    def __init__(self, address: Address, patience: float, *, silent: bool = False) -> None:
        self._address, self._patience, self._silent = address, patience, silent
        self._since: float | None = None

    def note(self, error: Exception) -> None:
        failure = self._address.failure(error)
        if isinstance(error, redis.AuthenticationError):
            raise failure from error
        if self._since is None:
            self._since = monotonic()
            if not self._silent:
                logger.warning("%s Waiting up to %g s for it.", failure, self._patience)
        if monotonic() - self._since >= self._patience:
            raise CobnutError(f"{failure} Nothing is lost: run the same command when it is back.") from error

    def end(self) -> None:
        if self._since is not None and not self._silent:
            logger.warning("Redis is back.")
        self._since = None
