"""The argument parser, which accepts Nutch's spellings too, and the options that commands share."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from textwrap import indent
from typing import Any, NoReturn, TypeVar

from crawler.config import Config
from crawler.errors import Exit
from crawler.terminal import printable
from settings.commands import COMMANDS

Number = TypeVar("Number", int, float)

# A command that was copied from a word processor has long dashes.
_RECOMMENDED_MODEL = "Xenova/all-MiniLM-L6-v2"
_DASHES = ("-", "–", "—")
#: The arguments that name a crawldb or segments.
_CRAWL_PATH_ARGUMENTS = ("db", "crawldb", "paths", "segment", "segments", "inputs")
_CRAWLING_COMMANDS = {"crawl", "worker", "recrawl", *COMMANDS["Step by step"]} - {"kibana"}
_READ_ONLY_COMMANDS = {"search", "serve", *COMMANDS["Inspect and check"]}


class CommandParser(ArgumentParser):
    """Declare an option once, as `--top-n`; `-topN`, `-topn` and `--topN` then work too."""

    #: Treat an unknown `-word` as a positional argument. A space is put before it, so that argparse does.
    dashed_words = False
    #: Accept Nutch's `-filter`, which takes no value, beside `--filter FILE`.
    bare_filter = False

    def __init__(self, name: str, summary: str, example: str) -> None:
        super().__init__(
            prog=f"cobnut {name}",
            description=f"{summary}.",
            epilog=f"example:\n{indent(example, '  ')}",
            formatter_class=RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        self.set_defaults(command=name)

    def parse(self, argv: list[str]) -> Namespace:
        long_options = {_bare(option): option for option in self._option_string_actions if option[1] == "-"}
        end = argv.index("--") if "--" in argv else len(argv)
        respelled = []
        for argument, following in zip(argv[:end], [*argv[1:], "--"], strict=False):
            if (
                self.bare_filter
                and argument == "-filter"
                and (following[:1] == "-" or Path(following).is_dir())
            ):
                continue
            name, equals, value = argument.partition("=")
            if name.startswith(_DASHES) and _bare(name) in long_options:
                argument = long_options[_bare(name)] + equals + value
            elif self.dashed_words and re.fullmatch("-[^-][^=]*", argument):
                argument = argument if argument in self._option_string_actions else f" {argument}"
            respelled.append(argument)
        parse = self.parse_known_args if end < len(argv) else self.parse_known_intermixed_args
        args, extra = parse(respelled + argv[end:])
        if option := next((word.partition("=")[0] for word in extra if word.startswith("-")), None):
            self.error(f"there is no option {option}.{did_you_mean(option.lower(), long_options.values())}")
        if extra:
            self.error(f"`{extra[0]}` is one argument too many")
        return args

    def error(self, message: str) -> NoReturn:
        """Print the error without the usage text, which is long enough to hide it."""
        stop = "" if message.endswith((".", "?")) else "."
        text = f"{self.prog}: {message.removeprefix('argument ')}{stop} See `{self.prog} --help`.\n"
        self.exit(Exit.WRONG_INPUT, printable(text))

    def add_dir(self) -> None:
        self.add_argument(
            "--dir", type=_folder, default=Path("crawl"), help="the crawl's folder (default: crawl)"
        )
        self.set_defaults(has_crawl=True)

    def add_index(self) -> None:
        self.add_argument(
            "--index", metavar="URL", help="http(s)://host:port/name of an Elasticsearch or OpenSearch index"
        )

    def add_semantic(self) -> None:
        self.add_argument(
            "--semantic",
            dest="overrides",
            action="append_const",
            default=[],
            const=("SEMANTIC_MODEL", _RECOMMENDED_MODEL),
            help=f"also search by meaning, with the model {_RECOMMENDED_MODEL}",
        )

    def add_dask(self) -> None:
        self.add_argument(
            "--dask", metavar="ADDRESS", help="run the step's tasks on the workers of this Dask scheduler"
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


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    from difflib import get_close_matches

    return "".join(f" Did you mean `{match}`?" for match in get_close_matches(word, choices, n=1))


def overrides_from(args: Namespace, **from_options: Any) -> dict[str, Any]:
    """Return the settings given with `-s` or by options. Options that are `None` were not given."""
    from_options["DASK_ADDRESS"] = getattr(args, "dask", None)
    return dict(args.overrides) | {name: value for name, value in from_options.items() if value is not None}


def common_arguments(args: Namespace) -> list[str]:
    """Return the arguments that give another command the same crawl, index and settings."""
    given = {"dir": args.dir, "index": args.index, "conf": args.conf}
    options = [f"--{name}={value}" for name, value in given.items() if value is not None]
    return options + [f"--set={name}={value}" for name, value in args.overrides]


def config_from(args: Namespace, **from_options: Any) -> Config:
    from crawler.config.load import load_config

    return with_dask(args, load_config(*recall_for(args, overrides_from(args, **from_options))))


def with_dask(args: Namespace, config: Config) -> Config:
    """Check the Dask workers, if there are to be any. A command that has no `--dask` never uses them."""
    if not config["DASK_ADDRESS"]:
        return config
    is_lookup = "dump" in args and not (args.dump or getattr(args, "top_n", None))
    if "dask" not in args or is_lookup:
        return {**config, "DASK_ADDRESS": ""}
    from crawler.store.choices import crawl_of
    from crawler.tasks import with_checked_workers

    paths = _paths_in(args, *_CRAWL_PATH_ARGUMENTS, "linkdb", "indexes", "output")
    if getattr(args, "dump", None) is True:  # `readseg -dump SEGMENT OUT`. Only this process writes to OUT.
        del paths[1:]
    folders = [crawl_of([path]).path for path in paths]
    if "has_crawl" not in args:
        folders += [crawl_of([path]).path for path in _paths_in(args, "dir")]
    elif not paths:
        folders.append(args.dir)
    return with_checked_workers(config, folders, indexes="index" in args)


def _paths_in(args: Namespace, *names: str) -> list[Path]:
    given = [value for name in names if (value := getattr(args, name, None)) and value is not True]
    return [Path(path) for it in given for path in (it if isinstance(it, list) else [it])]


def recall_for(args: Namespace, overrides: dict[str, Any]) -> tuple[Path | None, dict[str, Any]]:
    """Return the conf folder and the overrides, including those that the command's crawl remembers."""
    from crawler.config.nutch_limits import refuse_unobeyed_limits

    conf, recalled = _recalled(args, overrides)
    if args.command in _CRAWLING_COMMANDS:
        refuse_unobeyed_limits(conf, overrides)
    return conf, recalled


def _recalled(args: Namespace, overrides: dict[str, Any]) -> tuple[Path | None, dict[str, Any]]:
    from crawler.config.load import load_config
    from crawler.store.choices import crawl_of
    from crawler.store.layout import CrawlDir
    from crawler.store.remembered import recall

    paths = _paths_in(args, *_CRAWL_PATH_ARGUMENTS)
    if args.command == "worker":  # The remembered conf folder is on the coordinator's machine.
        return args.conf, overrides
    if paths:
        crawl = crawl_of(paths)
    elif "has_crawl" in args:
        folder = args.dir or load_config(args.conf, overrides)["SEARCH_DIR"] or "crawl"
        crawl = CrawlDir(Path(folder))
    elif part := getattr(args, "dir", None) or getattr(args, "linkdb", None):
        crawl = crawl_of([part])
    else:
        return args.conf, overrides
    return recall(crawl, args.conf, overrides, only_reads=args.command in _READ_ONLY_COMMANDS)


def at_least(least: Number) -> Callable[[str], Number]:
    """Return an argparse type for finite numbers that are at least `least`, and of its type."""

    def number(text: str) -> Number:
        with suppress(ValueError):
            if least <= (value := type(least)(text)) < 2**53:
                return value
        kind, example = ("a whole number", 1000) if isinstance(least, int) else ("a number", least + 0.5)
        raise ArgumentTypeError(f"give {kind} from {least:g} up, such as {example}, not `{text}`")

    return number


def _folder(text: str) -> Path:
    if not text:
        raise ArgumentTypeError("name a folder")  # An unset shell variable must not mean this folder.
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
    return option.lstrip("".join(_DASHES)).replace("-", "").lower()
