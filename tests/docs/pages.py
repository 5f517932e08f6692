"""The manual's pages, and their fenced blocks."""

import re

from tests.support.programs import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks_in(page):
    """Return each block's language and text."""
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", page.read_text())
