"""The manual's links lead somewhere, and its commands are ones that the program takes."""

import re
import shlex
from importlib import import_module

import pytest

from crawler.commands.options import CommandParser
from settings.commands import COMMAND_ALIASES, COMMANDS
from tests.support.programs import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
MODULES = {name: module for group in COMMANDS.values() for name, (module, _) in group.items()}


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands_in(text):
    """Leave out synopses, and what the shell would first have to work out."""
    for line in re.findall(r"^(?:\$ )?cobnut (.*)", text.replace("\\\n", ""), re.MULTILINE):
        line = re.split(r" +(?:#|\||>|&&) ?", line)[0]
        if not re.search(r"[\[`(]|\.\.\.", line):
            yield shlex.split(line)


def check(name, *arguments):
    command = import_module(MODULES[COMMAND_ALIASES.get(name, name)])
    parser = CommandParser(name, "", "")
    command.add_arguments(parser)
    return parser.parse(list(arguments))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_commands(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_in(target), f"{path}#{anchor}"
    for words in commands_in(page.read_text()):
        assert check(*words), words


@pytest.mark.parametrize("name", MODULES)
def test_examples_in_help(name):
    for words in commands_in(import_module(MODULES[name]).EXAMPLE):
        assert check(*words), words


def test_the_readme_lists_every_guide():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
