"""The manual's links lead somewhere, and its settings and the examples in `--help` are ones that we take."""

import re
import shlex
from importlib import import_module

import pytest

from crawler.commands.main import parse_command
from crawler.config.load import defaults, user_settings
from settings.commands import COMMANDS
from tests.docs.pages import PAGES, blocks_in
from tests.support.programs import ROOT

MODULES = {name: module for group in COMMANDS.values() for name, (module, _) in group.items()}


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_settings(page, tmp_path):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_in(target), f"{path}#{anchor}"
    for language, text in blocks_in(page):
        if language == "toml" and "[project." not in text:
            (tmp_path / "cobnut.toml").write_text(text)
            assert user_settings(tmp_path).keys() <= defaults().keys()


@pytest.mark.parametrize("name", MODULES)
def test_examples_in_help(name):
    example = import_module(MODULES[name]).EXAMPLE.replace("\\\n", "")
    for line in re.findall(r"^cobnut (.*)", example, re.MULTILINE):
        line = re.split(r" +(?:#|\||>|&&) ?", line)[0]
        if not re.search(r"[\[`(]|\.\.\.", line):  # a synopsis, or what the shell would first work out
            assert parse_command(shlex.split(line)), line


def test_the_readme_lists_every_guide():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
