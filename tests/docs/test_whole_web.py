"""Run the tutorial, and the lines of Nutch's own, as they are typed."""

import os
import re
import subprocess

import pytest

from tests.support.programs import BIN, ROOT
from tests.support.site import page

NUTCH_TUTORIAL = """
mkdir db segments
cobnut admin db -create
cobnut inject db -dmozfile content.rdf.u8 -subset 1
cobnut generate db segments
s1=`ls -d segments/2* | tail -1`
cobnut fetch $s1
cobnut updatedb db $s1
cobnut index $s1
cobnut dedup segments dedup.tmp
cobnut org.apache.nutch.searcher.NutchBean apache
"""


@pytest.fixture
def site(serve):
    return serve({"/": page("Home", "the apache way", ["/a"]), "/a": page("A", "more on apache")})


def run(script, cobnut):
    (cobnut.cwd / "conf").mkdir()
    (cobnut.cwd / "conf/cobnut.toml").write_text("DOWNLOAD_DELAY = 0")
    environment = cobnut.env | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["sh", "-ec", script], cwd=cobnut.cwd, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_our_tutorial(site, cobnut):
    (cobnut.cwd / "urls").mkdir()
    (cobnut.cwd / "urls/seeds.txt").write_text(site.url())
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/whole-web.md").read_text(), re.DOTALL)
    printed = run("".join(blocks), cobnut)
    assert "more on apache" in printed and "status 2 (db_fetched):\t2" in printed
    assert len(list(cobnut.cwd.glob("crawl/segments/*"))) == 1


def test_nutch_s_tutorial(site, cobnut):
    (cobnut.cwd / "content.rdf.u8").write_text(f'<ExternalPage about="{site.url()}"/>')
    assert "Total hits: 1" in run(NUTCH_TUTORIAL, cobnut)
