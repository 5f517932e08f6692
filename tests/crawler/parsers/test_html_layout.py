"""turbohtml lays out the text, so these check the cases where it needs our marks."""

import random

import pytest

BLOCKS = (
    *("div", "p", "ul", "ol", "li", "dl", "dt", "dd", "pre", "blockquote", "h2", "center", "section"),
    *("details", "summary", "figure", "fieldset", "legend", "menu", "address", "hgroup", "listing"),
)
INLINE = ("span", "b", "a href=/next", "x-card", "font", "code")


@pytest.mark.parametrize("outer", BLOCKS + INLINE)
def test_a_block_is_apart_from_the_words_around_it(parse, outer):
    for inner in BLOCKS:
        result = parse(f"<{outer}>one<{inner}>two</{inner}>three")
        assert result.text.split() == ["one", "two", "three"], inner
        assert result.anchors in ([], ["one two three"]), inner


def test_lists_quotations_and_tables_get_no_numbers_indents_or_padding(parse):
    html = (
        "<ol><li>a<ul><li>b<blockquote><pre> c\n  d</pre></blockquote></ul></ol>"
        "<table><tr><td>long cell<td>e<tr><td>f<td><p>g<p>h</table>i"
    )
    assert parse(html).text == "a\nb\n c\n  d\nlong cell\te\nf\tg\nh\ni"


def test_a_block_that_is_set_aside_leaves_a_line_break(parse):
    result = parse(f"{'words ' * 20}before<div class=advert>Buy</div>after")
    assert (result.text.split()[-2:], result.aside) == (["before", "after"], "Buy")


def test_any_mixture_of_tags_is_read_and_leaves_no_marks(parse):
    tags = (
        *(*BLOCKS, *INLINE, "table", "tr", "td", "br", "svg", "math", "title", "select", "noscript", "h1"),
        *("main", "nav", "footer", "article", "form", "button", "img alt=picture", "frameset", "label"),
        *("template", "template shadowrootmode=open", "template id=B:1", "div hidden id=S:1"),
        *("div data-nosnippet", "span class=badge", "a href=#top class=skip", "!--googleoff: snippet--"),
    )
    rng = random.Random(1)
    for _ in range(1000):
        chosen = rng.choices(tags, k=6)
        pieces = [*(f"<{tag}>" for tag in chosen), *(f"</{tag.split()[0]}>" for tag in chosen[:3]), "word"]
        html = "".join(rng.choices(pieces, k=25))
        result = parse(html)
        assert not result.problem, html
        assert set("\0\x1d\x1e\x1f").isdisjoint("".join([result.text, result.aside, *result.anchors])), html
