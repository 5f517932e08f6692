import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from crawler.config.load import load_config
from crawler.config.plugins import build_all
from crawler.errors import InputError
from tests.support.programs import ROOT
from tests.support.site import page

CARD = "BEGIN:VCARD\nFN:Help desk\nNOTE:Printers and passwords\nURL:http://help.test\nEND:VCARD\n"


@pytest.fixture(scope="module")
def example_site_packages(tmp_path_factory):
    """The docs' example, built as a wheel and unpacked into a scratch folder."""
    scratch = tmp_path_factory.mktemp("example")
    source = shutil.copytree(ROOT / "docs" / "example-plugin", scratch / "source")
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(scratch / "installed")
    return scratch / "installed"


@pytest.fixture
def with_example(cobnut, example_site_packages):
    cobnut.env["PYTHONPATH"] += f"{os.pathsep}{example_site_packages}"
    return cobnut


def test_an_installed_plugin_is_listed_beside_the_built_in_ones(with_example):
    sources = {plugin["id"]: plugin["source"] for plugin in with_example.json("plugin")}
    assert sources["shallow"] == sources["text/vcard"] == "package cobnut-example-plugin"
    assert sources["text/html"] == sources["ParameterRemover"] == "built in"


def test_an_installed_plugin_decides_until_it_is_turned_off(with_example):
    check = ("filterchecker", "http://a.test/1/2/3/4/page")
    assert "rejected by ShallowPaths" in with_example(*check).stdout
    assert with_example(*check, "-s", "SHALLOW_MAX_FOLDERS=4").stdout.startswith("+")
    assert with_example(*check, "-s", 'URL_FILTERS={"cobnut_example.ShallowPaths": false}').stdout[0] == "+"


def test_the_summary_names_a_plugin_that_may_have_rejected_links(with_example, serve):
    site = serve({"/": page("Home", links=["/1/2/3/4/page"])})
    summary = with_example("crawl", site.url(), "-delay", 0).stdout
    assert f"or by ShallowPaths ({site.url('/1/2/3/4/page')})" in summary


def test_running_one_plugin(with_example, tmp_path):
    (tmp_path / "desk.vcf").write_text(CARD)
    assert with_example("plugin", "shallow", "http://a.test/1/").stdout == "+http://a.test/1/\n"
    assert with_example("plugin", "text/vcard", "desk.vcf").stdout.split("\n")[:2] == [
        "Title: Help desk",
        "Link: http://help.test/",
    ]
    assert "no plugin" in with_example("plugin", "absent", status=2).stderr


class Tool:
    def main(self, arguments):
        print(*arguments)
        return 3


class Broken:
    @classmethod
    def from_settings(cls, config):
        return config["ITS_OWN"]


def test_a_plugin_with_a_main_gets_its_arguments(cobnut):
    assert cobnut("plugin", f"{__name__}.Tool", "--", "--loud", "x", status=3).stdout == "--loud x\n"


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("absent.Filter", "Cannot load the plugin absent.Filter"),
        (f"{__name__}.Broken", "Cannot start .*ITS_OWN"),
        (f"{__name__}.Tool", "no method `accepts`"),
    ],
)
def test_a_faulty_plugin_is_named(path, cause):
    with pytest.raises(InputError, match=cause):
        build_all("URL_FILTERS", load_config(overrides={"URL_FILTERS": {path: 1}}))
