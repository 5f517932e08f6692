"""The title, date, translations and kind of an HTML page."""

from datetime import UTC, datetime

import pytest

PROSE = "Hazel grows in most soils, and bears its first nuts after four or five years."
SITE = '<meta property="og:site_name" content="Acme">'


@pytest.mark.parametrize(
    ("title", "body", "expected"),
    [
        ("security:quotas [Acme Docs]", "<h1>Quotas</h1>", "Quotas"),
        ("Quotas - Acme", "<main><h1>Quotas</h1></main>", "Quotas"),
        ("Acme | Quotas", "<main><h1>Quotas</h1></main>", "Quotas"),
        ("Setup - Mail - Acme", SITE, "Setup - Mail"),
        ("Quotas · Acme", '<a href="/">Acme</a>', "Quotas"),
        ("Acme", f"{SITE}<h1>Quotas</h1>", "Quotas"),
        ("Untitled Document", "<h2>Quotas</h2>", "Quotas"),
        # Nothing shows which part is the site's name:
        ("Quotas - Acme", "<h1>Acme</h1>", "Quotas - Acme"),
        ("Setup - Mail - Acme", "<main><h1>Setup</h1></main>", "Setup - Mail - Acme"),
        ("std::vector", "<h1>Class template</h1>", "std::vector"),
        ("Quotas [draft]", "<h1>Quotas</h1>", "Quotas [draft]"),
    ],
)
def test_a_title_names_the_page_and_not_the_site(parse, title, body, expected):
    assert parse(f"<title>{title}</title>{body}<p>{PROSE}").title == expected


@pytest.mark.parametrize("name", ["", "index.html", "Default.aspx"])
def test_the_home_page_keeps_the_sites_name(parse, name):
    assert parse(f"<title>Acme - Nuts</title>{SITE}", url=f"http://a.test/{name}").title == "Acme - Nuts"


@pytest.mark.parametrize(
    ("html", "day"),
    [
        ('<script type="application/ld+json">{"datePublished": "2024-03-05T10:00Z"}</script>', "2024-03-05"),
        (
            '<meta name="date" content="2020-01-01">'
            '<script type="application/ld+json">[{"dateModified":"March 5, 2024"}]</script>',
            "2024-03-05",
        ),
        ('<meta itemprop="datePublished" content="2024-03-05">', "2024-03-05"),
        ('<time datetime="2024-03-05">Tuesday</time>', "2024-03-05"),
        (
            '<time datetime="2020-01-01"></time><time class="updated" datetime="2024-03-05"></time>',
            "2024-03-05",
        ),
        ("<p>By Ann, March 5th, 2024</p>", "2024-03-05"),
        ("<p>05.03.2024</p>", "2024-03-05"),
        ("<footer>This page was last edited on 5 March 2024, at 10:00.</footer>", "2024-03-05"),
        ("<div>a.txt · Last modified: 2024/03/05 13:13</div>", "2024-03-05"),
        ("<p>The orchard opens on 5 March 2024.</p>", None),
        ("<footer>Copyright 2001-2024</footer>", None),
        ("<p>Updated 31 February 2024</p>", None),
    ],
)
def test_date(parse, html, day):
    date = parse(f"{html}<p>{PROSE}").date
    assert (f"{datetime.fromtimestamp(date / 1e6, UTC):%F}" if date else None) == day


def repeated(pattern):
    return "".join(pattern.format(number, PROSE) for number in range(6))


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (repeated('<li><a href="/{0}">Report {0}</a>'), True),
        (repeated('<article><header><h2><a href="/{0}">Post {0}</a></h2></header>{1}</article>'), True),
        (f'<h2><a href="/post">Post</a></h2>{PROSE}', True),
        (f'<h2><a href="/post">Post</a></h2>{PROSE * 10}', False),
        (repeated('<h2><a href="#{0}">Part {0}</a></h2>{1}'), False),
        (repeated('<h2><a href="http://b.test/{0}">Tool {0}</a></h2>{1}'), False),
        (repeated('<p>{1}</p><p><a href="/{0}">Report {0}</a>'), False),
    ],
    ids=["links", "teasers", "one-teaser", "permalink", "own-sections", "review", "prose"],
)
def test_listing(parse, html, expected):
    assert parse(f"<main><h1>Hazel</h1>{html}</main>").is_listing is expected


def test_translations(parse):
    result = parse(
        '<link rel="alternate" hreflang="pt-BR" href="/pt"><link rel="alternate" hreflang="?" href="/x">'
        '<a rel="alternate" hreflang="de" href="/de">de</a><a hreflang="fr" href="/other">fr</a>'
    )
    assert result.alternates == {"pt-br": "http://a.test/pt", "de": "http://a.test/de"}


@pytest.mark.parametrize(
    ("script", "text", "is_redirect", "is_link"),
    [
        ('location.replace("portal/")', "", True, True),
        ("\n window.location.href = 'portal/';\n", "Redirecting", True, True),
        ('if (old) location = "portal/"', "", False, True),
        ('location.replace("portal/" + location.hash)', "", False, True),
        ('if (location == "portal/") go()', "", False, False),
        ('location.replace("portal/")', PROSE * 5, False, False),
    ],
)
def test_a_script_that_goes_to_another_page(parse, script, text, is_redirect, is_link):
    result = parse(f"<script>{script}</script>{text}")
    target = "http://a.test/dir/portal/"
    assert (result.refresh == target, target in result.targets) == (is_redirect, is_link)


@pytest.mark.parametrize(
    ("html", "withheld"),
    [
        ('<meta name="robots" content="nofollow"><a href="b">x</a>', True),
        ('<a href="b" rel="nofollow">x</a>', True),
        ('<a href="b" rel="nofollow">x</a><a href="c">y</a>', False),
        ("No links", False),
    ],
)
def test_a_parse_tells_that_all_links_were_withheld(parse, html, withheld):
    assert parse(html).nofollow is withheld
