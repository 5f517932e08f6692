"""Choose the index that a command works on."""

from argparse import Namespace
from typing import Any

from crawler.commands.options import overrides_from, recall_for, with_dask
from crawler.config import Config


def config_with_index(args: Namespace, *, use_remembered: bool = True, **from_options: Any) -> Config:
    """Use the index given on the command line or, with `use_remembered`, the crawl's remembered one."""
    from crawler.config.load import command_line_settings, load_config

    given = overrides_from(args, INDEX_URL=args.index, **from_options)
    conf, overrides = recall_for(args, given)
    if not use_remembered and "INDEX_URL" not in dict(command_line_settings(given)):
        overrides.pop("INDEX_URL", None)
    return with_dask(args, load_config(conf, overrides))
