from tests.support.site import page


def test_a_pasted_address_finds_its_page_and_synonyms_load_in_any_letter_case(serve, cobnut, tmp_path):
    site = serve({"/": page("Home", links=["/nuts/cob"]), "/nuts/cob": page("Cob", "hazelnut")})
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf" / "Synonyms.TXT").write_text("filbert, hazelnut\n")
    cobnut("crawl", site.url(), "-delay", 0)
    wanted = site.url("/nuts/cob")
    for query in (wanted, f"url:{wanted}", "filbert"):
        assert [hit["url"] for hit in cobnut.json("search", query)["hits"]] == [wanted]
