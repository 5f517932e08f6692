"""What all commands share."""

import pytest

from crawler.commands.main import main
from crawler.commands.output import printable


@pytest.mark.parametrize(
    ("folder", "cause"), [("notes", "is a file"), ("notes/x", "is a file"), ("", "name a")]
)
def test_dir_must_be_able_to_be_a_folder(folder, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").touch()
    with pytest.raises(SystemExit, match="2"):
        main(["crawl", "http://a.test/", "-dir", folder])
    assert cause in capsys.readouterr().err


def test_a_page_cannot_steer_the_terminal():
    assert printable("a\x1b[2J\u202eb\n") == "a\ufffd[2Jb\n"


def test_help_before_a_command_shows_that_commands_help(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["help", "crawl"])
    assert "--depth" in capsys.readouterr().out
