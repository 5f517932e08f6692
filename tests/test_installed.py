"""The package as users get it: the demo, a wheel, and quick start-up."""

import shutil
import subprocess
import sys

import pytest

from settings.commands import COMMANDS
from tests.support.programs import ROOT, Program
from tests.support.site import page
from tests.support.user_script import PAGES, write_project


def test_the_demo_prints_a_search(tmp_path):
    shown = Program("python", tmp_path)(ROOT / "deploy" / "demo" / "run.py").stdout
    assert "1. Harvest" in shown and "cobnut crawl https://" in shown


def test_a_wheel_holds_every_file_and_runs_the_main_job(serve, tmp_path):
    source, target = tmp_path / "source", tmp_path / "installed"
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "tests", "*.egg-info", "crawl")
    )
    packages = [source / name for name in ("cobnut", "crawler", "indexer", "settings")]
    shipped = [
        file.relative_to(source) for package in packages for file in package.rglob("*") if file.is_file()
    ]
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
        "--no-compile",
    ]
    subprocess.run([*pip, "--target", target, source], check=True)
    assert [file for file in shipped if not (target / file).exists()] == []

    cobnut = Program(target / "bin" / "cobnut", tmp_path)
    cobnut.env["PYTHONPATH"] = str(target)
    cobnut("crawl", serve({"/": page("Home", "hazel")}).url(), "-delay", 0)
    assert cobnut.json("search", "hazel")["total"] == 1

    python = Program("python", project := tmp_path / "project")
    python.env["PYTHONPATH"] = str(target)
    project.mkdir()
    write_project(project, serve(PAGES).url())
    assert python("script.py").stdout == "it worked\n"
    assert python("-c", "import cobnut; print(cobnut.__file__)").stdout.startswith(str(target))


@pytest.mark.parametrize("command", [name for group in COMMANDS.values() for name in group])
def test_help_has_an_example_and_imports_nothing_heavy(cobnut, command):
    cobnut.env["PYTHONPROFILEIMPORTTIME"] = "1"
    result = cobnut(command, "--help")
    assert f"cobnut {command}" in result.stdout.partition("example:")[2]
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert not imported & {"scrapy", "elasticsearch", "starlette", "redis"}
    assert "duckdb" not in imported or command not in ("crawl", "search")
