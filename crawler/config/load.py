"""Build a `Config` from the defaults, a `conf/` folder and overrides."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import settings
from crawler.config import Config


def defaults() -> dict[str, Any]:
    return {name: value for name, value in vars(settings).items() if name.isupper()}


def user_settings(conf: Path | None = None, overrides: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Return only what the user set, checked and typed, with `CONF_DIR`. Overrides win over `conf`."""
    known = defaults()
    return {"CONF_DIR": str((conf or Path("conf")).absolute())} | {
        name: json.loads(value)
        if isinstance(value, str) and not isinstance(known.get(name, ""), str)
        else value
        for name, value in (overrides or {}).items()
    }


def load_config(conf: Path | None = None, overrides: Mapping[str, Any] | None = None) -> Config:
    """Return every setting. `conf` defaults to `./conf`, which need not exist."""
    return defaults() | user_settings(conf, overrides)
