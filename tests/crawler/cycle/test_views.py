"""A crawl stops asking for views of pages, and loses no page by it."""

import random

import pytest

from crawler.config.load import load_config
from crawler.steps.views import define_macros
from crawler.store.sql import connect, literal, value
from tests.support.nightly import Nightly
from tests.support.site import Reply, page

NOINDEX = '<meta name="robots" content="noindex">'
HIDDEN = '<meta name="robots" content="noindex,nofollow">'
NAMES = [f"topic-{first}{second}" for first in "abcd" for second in "uvwxyz"]


def text_of(name):
    rng = random.Random(name)
    return " ".join("".join(rng.choices("abcdefghijklmnop", k=6)) for _ in range(60))


def wiki(views):
    """`views` maps a URL template to a function from a page's name to that URL's response."""
    pages = {"/": page("Home", links=[f"/w/{name}" for name in NAMES])}
    for name in NAMES:
        pages[f"/w/{name}"] = page(name, text_of(name), [it.format(name) for it in views])
        pages |= {template.format(name): view(name) for template, view in views.items()}
    return pages


def asked(site, part):
    return sum(part in path for path in site.paths())


@pytest.mark.parametrize(
    ("url", "linked_from", "kind"),
    [
        ("/index.php?title=Tea&action=edit&section=2", "/index.php/Tea",
         "/index.php?title=*&action=edit&section=N"),
        ("/login?next=Help%3AGreen+tea", "/wiki/Help:Green_tea", "/login?next=*"),
        ("/doku.php?id=a:b&do=x", "/doku.php?id=a:b", "/doku.php?id=*&do=x"),
        ("/2026/05/tea/feed/", "/2026/05/tea/", "/N/N/*/feed/"),
        ("/log/a.md?id=0123abc", "/tree/a.md", "/log/*?id=N"),
        ("/doku.php?id=other", "/doku.php?id=tea", None),
        ("/item?id=7", "/shop/", None),
        ("/teapot", "/tea", None),
        ("/wiki/Tea", "/wiki/Category:", None),
        ("/tea/page/2/", "/tea/", None),
        ("/tea?lang=de", "/tea", None),
        ("/de/tea", "/tea", None),
        ("/docs/pt-BR/tea.html", "/docs/en/tea.html", None),
        ("/de/tea?action=edit", "/de/tea", "/de/*?action=edit"),
        ("/2.0/tea", "/1.0/tea", None),
        ("/guide/index.html", "/index.html", None),
        ("/anything", "/", None),
    ],
)  # fmt: skip
def test_only_a_url_that_repeats_its_pages_name_has_a_kind(url, linked_from, kind):
    pair = ", ".join(literal(f"http://a.test{path}") for path in (url, linked_from))
    with connect(load_config()) as sql:
        define_macros(sql)
        found = value(sql, f"SELECT if(is_about({pair}), kind_of({pair}), NULL)")
    assert found == (kind and f"http://a.test{kind}")


def test_views_are_sampled_alike_on_every_run_and_all_are_seen_within_four_weeks(serve, tmp_path):
    pages = wiki(
        {
            "/w/{}?action=edit": lambda name: page(f"Edit {name}", head=HIDDEN),
            "/zeige/{}": lambda name: page(f"Source of {name}", links=["/"], head=HIDDEN),
            "/w/{}?skin=plain": lambda name: page(
                name, "Plain", head=f'<link rel="canonical" href="/w/{name}">'
            ),
        }
    )
    for name in NAMES:
        pages[f"/w/{name}"] = pages[f"/w/{name}"].replace(
            "</body>", f'<a href="/w/{name}?copy=on"></a></body>'
        )
        pages[f"/w/{name}?copy=on"] = pages[f"/w/{name}"]
    site = serve(pages)
    nightly = Nightly(tmp_path, site)
    summary = nightly.crawl()
    assert [asked(site, part) for part in ("action=", "/zeige/", "skin=", "copy=")] == [1, 3, 8, 8]
    [skipped] = summary["reasons"]["skipped"]
    assert skipped["count"] == 4 * len(NAMES) - 20 and "VIEWS_EXEMPT" in skipped["reason"]
    assert set(nightly.documents()) == {"/", *(f"/w/{name}" for name in NAMES)}
    first = set(site.paths())
    unseen = min(path for path in pages.keys() - first if "/zeige/" in path)
    assert "/zeige/* say noindex" in " ".join(nightly.why(unseen).split())

    nightly.crawl("-dir", "again", "-s", "FRONTIER_SIZE=5", "--per-host", 1)
    assert set(site.paths()) == first
    nightly.crawl()
    assert site.paths() == ["/"]

    site.pages[unseen] = page("A real page after all")
    nightly.go_to_day(28)
    nightly.crawl()
    assert first | set(site.paths()) == set(pages)
    assert unseen in nightly.documents()


def test_no_page_is_lost_among_urls_that_look_like_views(serve, tmp_path):
    last = NAMES[-1]
    pages = wiki(
        {
            "/w/{}/details": lambda name: page(
                f"Details of {name}", text_of(name[::-1]), head=f'<link rel="canonical" href="/w/{name}">'
            ),
            "/w/{}/files": lambda name: page("Files", links=[f"/d/{name[::-1]}"], head=NOINDEX),
            "/w/{}/notes": lambda name: page(f"Notes on {name}", head="" if name == last else HIDDEN),
            "/w/{}/owner": lambda name: page("The owner") if name == last else Reply(status=404),
        }
    )  # fmt: skip
    pages |= {f"/d/{name[::-1]}": page(f"File of {name}") for name in NAMES}
    pages[f"/d/{NAMES[0][::-1]}"] = page("A file", links=[f"/w/{last}/notes", "/shop/tea"])
    items = [f"/shop/tea?item={number}" for number in range(30)]
    pages["/shop/tea"] = page("Shop", links=items)
    pages |= {item: page(item, head="" if item == items[17] else HIDDEN) for item in items}
    nightly = Nightly(tmp_path, serve(pages))
    nightly.crawl()
    real = {path for path, body in pages.items() if isinstance(body, str) and "noindex" not in body}
    assert set(nightly.documents()) == real


def test_exempt_views_are_fetched(serve, tmp_path):
    site = serve(wiki({"/w/{}?action=edit": lambda name: page(name, head=HIDDEN)}))
    nightly = Nightly(tmp_path, site)
    nightly.crawl()
    assert nightly.crawl("-s", "VIEWS_EXEMPT=action")["skipped"] == 0
    assert asked(site, "action=") == len(NAMES) - 1
