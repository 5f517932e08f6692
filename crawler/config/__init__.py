"""What the user sets: `conf/`, `-s NAME=VALUE` and the files of seeds and rules."""

from collections.abc import Mapping
from typing import Any

#: Settings by name, as plain values of their default's type. It can be had without importing Scrapy.
Config = Mapping[str, Any]

#: A setting's name as written, its value, and where it was written.
Entry = tuple[str, Any, str]
