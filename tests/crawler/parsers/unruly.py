"""A parser that does what the document says."""

import os
import re
import signal
import sys
import time
from pathlib import Path

from crawler.records import Parse


class Unruly:
    def parse(self, content, links):
        order, _, argument = content.body.decode().strip().partition(" ")
        if order == "hang":  # in C code, where no Python handler or thread can run
            Path(argument or os.devnull).write_text(str(os.getpid()))
            re.match("(a+)+$", "a" * 60 + "b")
        elif order == "wait":
            while not Path(argument).exists():
                time.sleep(0.01)
        elif order == "crash":
            os.kill(os.getpid(), signal.SIGSEGV)
        elif order == "grow":
            bytearray(2 << 30)
        elif order == "garble":
            return Parse(date="today")
        elif order == "halve":
            return Parse(text="\ud800", language="en")
        return Parse(title=str(os.getpid()), text=" ".join(sys.modules) if order == "modules" else order)


class Unbuildable:
    @classmethod
    def from_settings(cls, config):
        os._exit(3)

    def parse(self, content, links):
        return Parse()
