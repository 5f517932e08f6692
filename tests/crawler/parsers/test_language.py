import pytest

GERMAN = "Die Haselnuss wächst in fast jedem Boden und trägt nach einigen Jahren die ersten Früchte."
ENGLISH = "The hazel grows in almost any soil, and bears its first nuts when it is a few years old."


@pytest.mark.parametrize(
    ("html", "language"),
    [
        (f'<html lang="pt-BR">{GERMAN}', "pt"),
        (f'<meta http-equiv="Content-Language" content="FR">{GERMAN}', "fr"),
        (f'<html lang="{{{{ lang }}}}">{GERMAN}', "de"),
        (GERMAN * 30, "de"),
        (ENGLISH, "en"),
        ("Le noisetier pousse dans presque tous les sols et donne ses premiers fruits après cinq ans.", "fr"),
        ("ヘーゼルナッツはほとんどの土で育ち、植えてから数年たつと最初の実をつけるようになります。", "ja"),
        (f"{ENGLISH} 개암나무는 거의 모든 흙에서 잘 자라며 심은 뒤 몇 년이 지나면 첫 열매를 맺습니다.", "ko"),
        ("Uses of Class javax.swing.plaf.metal.MetalSliderUI No usage of javax.swing.plaf.metal " * 2, "en"),
        ("Guten Tag", "en"),
        ("0x00 0x01 0x02 1234 5678 9.99 10.01 | 17 | 18 | 19 | 20 | 21", "en"),
    ],
)
def test_language(parse, html, language):
    assert parse(html).language == language


def test_the_header_counts_as_a_declaration(parse):
    assert parse("Hej", "text/plain", headers=b"Server: x\r\nContent-Language: sv-SE\r\n").language == "sv"


def test_the_default_is_for_short_text_only(parse):
    assert [parse(text, DEFAULT_LANGUAGE="de").language for text in ("Hallo", ENGLISH)] == ["de", "en"]
