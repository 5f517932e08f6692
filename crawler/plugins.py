"""Load the components that settings name."""

from pkgutil import resolve_name
from typing import Any

from crawler.config import Config


def build(path: str, config: Config) -> Any:
    """Make the component at an import path, through its `from_settings(config)` if it has one."""
    factory = resolve_name(path)
    return factory.from_settings(config) if hasattr(factory, "from_settings") else factory()


def enabled(setting: str, config: Config) -> list[str]:
    """Return the import paths in a `{path: priority}` setting, lowest first. `None` turns one off."""
    priorities = {path: priority for path, priority in config[setting].items() if priority is not None}
    return sorted(priorities, key=priorities.__getitem__)


def build_all(setting: str, config: Config) -> list[Any]:
    return [build(path, config) for path in enabled(setting, config)]
