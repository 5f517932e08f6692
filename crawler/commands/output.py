"""Print results to stdout and remarks to stderr, so that text from pages cannot steer the terminal."""

import json
import re
import sys
from typing import Any

# The last two would reverse the rest of the line.
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e]")


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda found: "\ufffd" if found[0] <= "\x9f" else "", text)


def say(text: str = "") -> None:
    print(printable(text))


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def say_json(value: Any) -> None:
    print(json.dumps(value, indent=2, default=str))
