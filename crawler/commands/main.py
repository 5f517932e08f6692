"""The `cobnut` program: pick the command, parse its arguments, and turn errors into messages."""

import atexit
import gc
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

from crawler.commands.options import CommandParser, did_you_mean
from crawler.commands.output import warn
from crawler.errors import CobnutError, Exit, InputError
from settings.commands import COMMAND_ALIASES, COMMANDS

_BY_NAME = {name: command for group in COMMANDS.values() for name, command in group.items()}


def main(argv: Sequence[str] | None = None) -> int:
    atexit.register(gc.freeze)  # The search for cycles at exit would take a sixth of a short command's time.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except CobnutError as error:
        warn(f"cobnut: {error}")
        return error.status
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, closed the pipe. Redirect stdout, or the flush at exit would fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.DONE
    except OSError as error:
        warn(f"cobnut: {error.filename}: {error.strerror}." if error.filename else f"cobnut: {error}")
        return Exit.FAILED
    return status


def _dispatch(argv: list[str]) -> int:
    if len(argv) == 2 and argv[0] == "help":
        argv = [argv[1], "--help"]
    if not argv or argv[0] in ("-h", "-help", "--help", "help"):
        print(_overview())
        return Exit.DONE if argv else Exit.WRONG_INPUT
    if argv[0] in ("-version", "--version"):
        from importlib.metadata import version

        print("cobnut", version("cobnut"))
        return Exit.DONE
    args = parse_command(argv)
    return int(args.run(args))


def parse_command(argv: list[str]) -> Namespace:
    """Return a command's arguments, with its function in `run`."""
    name = COMMAND_ALIASES.get(argv[0], argv[0].lower())
    if name not in _BY_NAME:
        hint = " Options come after the command." if name.startswith("-") else did_you_mean(name, _BY_NAME)
        raise InputError(f"There is no command `{argv[0]}`.{hint} `cobnut --help` lists them.")
    module_name, summary = _BY_NAME[name]
    command = import_module(module_name)
    parser = CommandParser(name, summary, command.EXAMPLE)
    command.add_arguments(parser)
    parser.set_defaults(run=command.run, called_as=argv[0])
    return parser.parse(argv[1:])


def _overview() -> str:
    lines = ["usage: cobnut COMMAND [OPTIONS]", "", "Cobnut crawls sites and makes them searchable."]
    for group, commands in COMMANDS.items():
        lines += ["", f"{group}:", *(f"  {name:<19}{summary}" for name, (_, summary) in commands.items())]
    lines += ["", "example:", "  cobnut crawl https://docs.example.com/ && cobnut search install"]
    return "\n".join(lines)


if __name__ == "__main__":
    sys.exit(main())
