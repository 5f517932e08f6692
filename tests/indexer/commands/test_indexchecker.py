from tests.support.site import page


def test_it_shows_the_document_or_why_there_is_none(cobnut, serve, tmp_path):
    site = serve(
        {
            "/news/a": page(
                "Harvest", "Early \x1b[31mthis year", head='<meta name="keywords" content="nuts">'
            ),
            "/hidden": page("Hidden", head='<meta name="robots" content="noindex">'),
        }
    )
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf/crawl-urltype-news.txt").write_text("+/news/")
    (tmp_path / "conf/cobnut.toml").write_text("DOWNLOAD_DELAY = 0")

    shown = cobnut("indexchecker", site.url("/news/a")).stdout
    lines = [line.split() for line in shown.splitlines()]
    assert all(
        line in lines for line in (["title:", "Harvest"], ["type:", "news"], ["fields.keywords:", "nuts"])
    )
    assert "\x1b" not in shown
    assert cobnut.json("indexchecker", site.url("/hidden"), status=1)["reason"] == "noindex"
    assert not (tmp_path / "crawl").exists()
