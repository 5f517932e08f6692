"""In a Dask worker's task process: compare the worker with its coordinator, and build the tasks' config."""

import os
import pickle
import secrets
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from crawler.config import Config
from crawler.config.load import load_config
from crawler.errors import CobnutError
from crawler.tasks.dask_setup import CHAINS, INDEX_LOGIN, Setup, fingerprints, has_index_login
from crawler.tasks.outcome import IN_A_TASK

_CONF_VARIABLE = "COBNUT_CONF"


class UnfitWorkerError(CobnutError):
    """The message lists what is wrong with the worker."""


@dataclass(frozen=True, slots=True)
class _Prepared:
    config: Config
    #: Whether the worker's credentials are meant for the coordinator's index.
    may_log_in: bool
    #: The name of the file that it left in each probe.
    mark: str
    working_folder: Path


def check(_: Config, setup: bytes) -> str:
    """Return the name of the file that was left in each probe, or raise `UnfitWorkerError`."""
    return _prepare(setup).mark


def run_checked(_: Config, setup: bytes, call: bytes) -> Any:
    prepared = _prepare(setup)
    if not prepared.may_log_in:
        for name in INDEX_LOGIN:
            os.environ.pop(name, None)
    if authority := os.environ.get("ELASTICSEARCH_CA_CERTS"):
        os.environ["ELASTICSEARCH_CA_CERTS"] = str(Path(authority).absolute())
    # Relative paths are the coordinator's. If one leads into the shared folder, this folder exists here too.
    with suppress(OSError):
        os.chdir(prepared.working_folder)
    function, arguments = pickle.loads(call)
    return function(prepared.config, *arguments)


@lru_cache(maxsize=4)
def _prepare(pickled: bytes) -> _Prepared:
    setup: Setup = pickle.loads(pickled)
    mark = secrets.token_hex(8)
    faults = [fault for probe in setup.probes if (fault := probe.fault(mark))]
    try:
        config, own_index = _config(setup.settings)
        faults += _differences(fingerprints(config), setup.fingerprints)
    except (CobnutError, OSError) as error:
        raise UnfitWorkerError("; ".join([*faults, str(error).rstrip(".")])) from error
    may_log_in = bool(own_index) and _server(own_index) == _server(config["INDEX_URL"])
    if setup.needs_index_login and not has_index_login():
        faults.append("it has no login for the index; give it the ELASTICSEARCH_ environment variables")
    elif setup.needs_index_login and not may_log_in:
        faults.append(
            f"its login is not meant for {config['INDEX_URL']}; if it is, set INDEX_URL in its own conf "
            f"folder, which is ./conf or ${_CONF_VARIABLE}"
        )
    if faults:
        raise UnfitWorkerError("; ".join(faults))
    return _Prepared(config, may_log_in, mark, setup.working_folder)


def _config(sent: dict[str, Any]) -> tuple[Config, str]:
    """Return the config for tasks, and the index that the worker's own conf folder names."""
    theirs = Path(sent["CONF_DIR"])
    named = os.environ.get(_CONF_VARIABLE)
    has_own = bool(named) or Path("conf").is_dir()
    conf = Path(named or "conf") if has_own else theirs if theirs.is_dir() else None
    own = load_config(conf)
    config = {**own, **sent, **IN_A_TASK, "CONF_DIR": own["CONF_DIR"]}
    for name in CHAINS:
        config[name] = sent[name] | {path: it for path, it in own[name].items() if path not in sent[name]}
    for name in ("URL_FILTER_FILE", "URL_REWRITE_FILE"):
        if sent[name] and Path(sent[name]).is_relative_to(theirs):
            config[name] = str(own["CONF_DIR"] / Path(sent[name]).relative_to(theirs))
    return config, own["INDEX_URL"] if has_own else ""


def _server(index_url: str) -> tuple[object, ...]:
    try:
        url = urlsplit(index_url.strip().rstrip("/").rpartition("/")[0])
        return url.scheme, url.hostname, url.port or (443 if url.scheme == "https" else 80), url.path
    except ValueError:
        return (index_url,)


def _differences(own: dict[str, str], theirs: dict[str, str]) -> list[str]:
    kinds = {
        "it lacks {}": theirs.keys() - own.keys(),
        "it has {}, which the coordinator lacks": own.keys() - theirs.keys(),
        "it differs in {}": {name for name in own.keys() & theirs.keys() if own[name] != theirs[name]},
    }
    return [text.format(", ".join(sorted(names))) for text, names in kinds.items() if names]
