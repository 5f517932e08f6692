"""Remember where a crawl's categories are defined, so that a sync started in another folder keeps them."""

import os
from pathlib import Path

from crawler.config import Config
from crawler.errors import InputError
from crawler.store import files
from indexer.documents.builder import DocumentBuilder
from indexer.documents.categories import category_files
from indexer.sync.target import Target


def builder_for(target: Target, config: Config) -> DocumentBuilder:
    return DocumentBuilder.from_settings({**config, "CONF_DIR": str(_conf(target, config))})


def remember_conf(target: Target, config: Config) -> None:
    conf, note = _conf(target, config), _note(target)
    if not category_files(conf):
        note.unlink(missing_ok=True)
    elif not note.is_file() or note.read_bytes() != bytes(conf):
        draft = files.draft_of(note)
        draft.write_bytes(bytes(conf))
        files.publish(draft, note)


def _conf(target: Target, config: Config) -> Path:
    conf, note = Path(config["CONF_DIR"]).absolute(), _note(target)
    if category_files(conf) or not note.is_file():
        return conf
    remembered = Path(os.fsdecode(note.read_bytes()))
    if not remembered.is_dir():
        raise InputError(
            f"This crawl's categories were defined in {remembered}, which is gone. "
            f"Put it back, name another folder with --conf, or delete {note} to do without them."
        )
    return remembered


def _note(target: Target) -> Path:
    return target.notes / "categories"
