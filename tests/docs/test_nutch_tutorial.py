"""Run the lines of Nutch's own tutorial as they are typed."""

import os
import subprocess

from tests.support.programs import BIN
from tests.support.site import page

TUTORIAL = """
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


def test_nutch_s_tutorial(serve, cobnut, workplace):
    site = serve({"/": page("Home", "the apache way", ["/a"]), "/a": page("A", "more on apache")})
    (workplace / "content.rdf.u8").write_text(f'<ExternalPage about="{site.url()}"/>')
    environment = cobnut.env | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["sh", "-ec", TUTORIAL], cwd=workplace, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0 and "Total hits: 1" in done.stdout, done.stderr
