from crawler.config.values import defaults
from tests.docs.settings_reference import PAGE, TOPICS, documented, render


def test_every_setting_is_defined_once_under_a_comment():
    explained = [name for topic in TOPICS for name, comment in documented(topic)[1].items() if comment]
    assert sorted(explained) == sorted(defaults())


def test_the_reference_matches_the_code():
    assert PAGE.read_text(encoding="utf-8") == render(), "run: python -m tests.docs.settings_reference"
