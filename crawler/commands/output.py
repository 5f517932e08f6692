"""Print results to stdout and remarks to stderr, so that text from pages cannot steer the terminal."""

import json
import sys
from typing import Any

_CONTROLS = dict.fromkeys({*range(0x20), *range(0x7F, 0xA0)} - {ord("\t"), ord("\n")}, "\ufffd")
_CONTROLS |= dict.fromkeys((0x202D, 0x202E), "")  # They would reverse the rest of the line.


def printable(text: str) -> str:
    return text.translate(_CONTROLS)


def say(text: str = "") -> None:
    print(printable(text))


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def say_json(value: Any) -> None:
    print(json.dumps(value, indent=2, default=str))
