import re

from crawler.config.load import defaults, load_config
from crawler.urls.rules import choose_rules


def test_init_changes_nothing_and_overwrites_nothing(cobnut, tmp_path):
    cobnut("init")
    conf = tmp_path / "conf"
    config = load_config(conf)
    assert config == load_config() | {"CONF_DIR": str(conf)}
    assert not choose_rules(None, config=config).filter_path

    for file in conf.iterdir():
        file.write_text(re.sub(r"(?m)^#(?=\S)", "", file.read_text()))
    assert cobnut("init").stdout.count("Kept") == 2
    assert set(load_config(conf)) == set(defaults())
    urls = [f"https://www.example.com/{path}" for path in ("a", "a.png", "archive/a")]
    assert [each["accepted"] for each in cobnut.json("filterchecker", *urls)] == [True, False, False]


def test_filterchecker_names_the_deciding_rule(cobnut, tmp_path):
    (tmp_path / "rules.txt").write_text("-/hr/\n+a\\.test\n")
    (tmp_path / "urls.txt").write_text("HTTP://a.test\nhttp://a.test/hr/\nhttp://b.test/\nhttp://[x\n")
    with (tmp_path / "urls.txt").open() as urls:
        lines = (
            cobnut.start("filterchecker", "-filter", "rules.txt", stdin=urls).communicate()[0].splitlines()
        )
    expected = [
        r"\+http://a.test/\t.*line 2",
        r"-http://a.test/hr/\t.*`-/hr/`.*rules.txt, line 1",
        r"-http://b.test/\tno rule",
        r"-http://\[x\t.*not a valid URL",
    ]
    assert all(re.match(pattern, line) for pattern, line in zip(expected, lines, strict=True))


def test_filterchecker_checks_a_seeds_scope(cobnut):
    [verdict] = cobnut.json("filterchecker", "--seed", "http://a.test/", "http://b.test/")
    assert "scope host" in verdict["reason"]
