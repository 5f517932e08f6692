"""The conf folder and index of a crawl's last run, so that a command in another folder does not lose them."""

import os
from pathlib import Path

from crawler.config import Config
from crawler.config.load import load_config
from crawler.errors import InputError
from crawler.store import files
from settings.urls import CONF_DIR

_NAME = "configured.json"


class Remembered(files.Manifest, kw_only=True):
    conf: str = ""
    #: One that the command line named. Otherwise the conf folder decides, as it is then.
    index: str = ""


def recall(crawl: Path) -> Remembered:
    """Another user's note is not followed: a conf folder can run programs, and an index gets credentials."""
    path = crawl / _NAME
    is_ours = os.path.isfile(path) and path.stat().st_uid == os.geteuid()  # noqa: PTH113 (it never raises)
    return files.read_manifest(path, Remembered) if is_ours else Remembered()


def conf_of(crawl: Path) -> Path | None:
    """Return the crawl's own conf folder, if there is no ./conf to take its place."""
    conf = "" if Path(CONF_DIR).is_dir() else recall(crawl).conf
    return Path(conf) if conf and Path(conf).is_dir() else None


def check_not_lost(crawl: Path, config: Config, *, repeats: bool) -> None:
    """Raise `InputError` if a run would go without the last one's logins, delays or index."""
    path, conf = crawl / _NAME, Path(config["CONF_DIR"])
    last = files.read_manifest(path, Remembered) if path.is_file() else Remembered()
    # Whoever deletes ./conf and crawls again in the same place means it.
    if last.conf not in ("", str(conf)) and not conf.is_dir():
        cause = "by another user" if Path(last.conf).is_dir() else "and that folder is gone"
        raise InputError(
            f"{crawl} was last crawled with the settings in {last.conf}, {cause}. "
            "Name them with --conf, or name an empty folder to do without."
        )
    if repeats and last.index and not config["INDEX_URL"]:
        raise InputError(
            f"{crawl} was last indexed into {last.index}, by another user. Name it with --index."
        )


def remember(crawl: Path, config: Config) -> None:
    conf, index = Path(config["CONF_DIR"]), config["INDEX_URL"]
    index_of_conf = load_config(overrides={"CONF_DIR": str(conf)})["INDEX_URL"]
    may_hold_secret = "@" in index or "?" in index
    note = Remembered(
        conf=str(conf) if any(conf.glob("*")) else "",
        index="" if index == index_of_conf or may_hold_secret else index,
    )
    if note == Remembered():
        (crawl / _NAME).unlink(missing_ok=True)
    else:
        files.write_manifest(crawl / _NAME, note)
