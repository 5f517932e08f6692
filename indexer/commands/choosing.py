"""Which index a command means."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from crawler.commands.options import config_from
from crawler.config import Config


def config_with_index(args: Namespace, *, may_recall: bool = True, **from_options: Any) -> Config:
    """A crawl that has no index in its folder, and is given none, means the server of its last run."""
    from crawler.config.remembered import recall
    from indexer.backends.embedded.folder import holds_index
    from indexer.search import find_index

    config = config_from(args, INDEX_URL=args.index, **from_options)
    is_named = config["INDEX_URL"] or args.index is not None or "INDEX_URL" in dict(args.overrides)
    if is_named or not may_recall or holds_index(find_index(args.dir, config)):
        return config
    return {**config, "INDEX_URL": recall(Path(args.dir or config["SEARCH_DIR"] or "crawl")).index}
