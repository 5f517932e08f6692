"""Options as Nutch users and others spell them, and the options that commands share."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable
from pathlib import Path
from textwrap import indent
from typing import Any, TypeVar

from crawler.config import Config

Number = TypeVar("Number", int, float)


class CommandParser(ArgumentParser):
    """Declare an option once, as `--top-n`; `-topN`, `-topn` and `--topN` then work too."""

    #: Take an unknown `-word` as a positional argument, with a space before it.
    dashed_words = False

    def __init__(self, name: str, summary: str, example: str) -> None:
        super().__init__(
            prog=f"cobnut {name}",
            description=f"{summary}.",
            epilog=f"example:\n{indent(example, '  ')}",
            formatter_class=RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )

    def parse(self, argv: list[str]) -> Namespace:
        long_options = {_bare(option): option for option in self._option_string_actions if option[1] == "-"}
        end = argv.index("--") if "--" in argv else len(argv)
        respelled = []
        for argument in argv[:end]:
            name, equals, value = argument.partition("=")
            if name.startswith("-") and _bare(name) in long_options:
                argument = long_options[_bare(name)] + equals + value
            elif self.dashed_words and re.fullmatch("-[^-][^=]*", argument):
                argument = argument if argument in self._option_string_actions else f" {argument}"
            respelled.append(argument)
        if end < len(argv):
            return self.parse_args(respelled + argv[end:])
        return self.parse_intermixed_args(respelled)

    def add_dir(self) -> None:
        self.add_argument(
            "--dir", type=_folder, default=Path("crawl"), help="the crawl's folder (default: crawl)"
        )

    def add_index(self) -> None:
        self.add_argument(
            "--index", metavar="URL", help="http(s)://host:port/name of an Elasticsearch or OpenSearch index"
        )

    def add_json(self) -> None:
        self.add_argument("--json", action="store_true", help="print the result as JSON")

    def add_settings(self) -> None:
        self.add_argument("--conf", type=Path, metavar="DIR", help="rules and settings (default: ./conf)")
        self.add_argument(
            "-s",
            "-D",
            "--set",
            dest="overrides",
            action="append",
            default=[],
            type=_assignment,
            metavar="NAME=VALUE",
            help="set a setting, or a Nutch property",
        )


def overrides_from(args: Namespace, **from_options: Any) -> dict[str, Any]:
    """Return the `-s` settings and those that options set. An option that was not given is `None`."""
    return dict(args.overrides) | {name: value for name, value in from_options.items() if value is not None}


def config_from(args: Namespace, **from_options: Any) -> Config:
    from crawler.config.load import load_config

    return load_config(args.conf, overrides_from(args, **from_options))


def at_least(least: Number) -> Callable[[str], Number]:
    """An argument type for finite numbers of the same kind as `least`."""

    def number(text: str) -> Number:
        value = type(least)(text)
        if not least <= value < 2**53:
            raise ArgumentTypeError(f"{text} is out of range: the least is {least:g}")
        return value

    return number


def _folder(text: str) -> Path:
    if not text:
        raise ArgumentTypeError("name a folder")  # An unset shell variable must not mean the current one.
    path = Path(text).expanduser()
    if files := [place for place in (path, *path.parents) if place.is_file()]:
        raise ArgumentTypeError(f"{files[0]} is a file; name a folder")
    return path


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


def _bare(option: str) -> str:
    return option.replace("-", "").lower()
