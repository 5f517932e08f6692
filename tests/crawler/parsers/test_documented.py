import re
import tomllib

from crawler.config.load import defaults
from tests.support.programs import ROOT

MANUAL = (ROOT / "docs" / "formats.md").read_text()


def test_the_example_parser_works(parse, tmp_path, monkeypatch):
    code, table = re.search(r"```python\n(.*?)```\s+```toml\n(.*?)```", MANUAL, re.DOTALL).groups()
    (tmp_path / "shortcuts.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    result = parse("[Desktop Entry]\nName=Wiki\nURL=/wiki", "application/x-desktop", **tomllib.loads(table))
    assert (result.title, result.targets) == ("Wiki", ["http://a.test/wiki"])


def test_the_limits_are_the_defaults():
    limits = {
        name: int(value.replace(",", "")) for name, value in re.findall(r"\| `(\w+)` \| ([\d,]+)", MANUAL)
    }
    assert len(limits) == 8
    assert limits.items() <= defaults().items()
