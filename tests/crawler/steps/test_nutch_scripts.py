"""The command lines of Nutch 1.x and of its `bin/crawl`, and the properties that limit a crawl."""

import json
import subprocess
from pathlib import Path

import pytest
from warcio.archiveiterator import ArchiveIterator

from crawler.config.load import load_config
from crawler.config.nutch_limits import refuse_unobeyed_limits
from crawler.errors import InputError
from crawler.records import Content, Outcome
from tests.crawler.config.test_load import site_xml
from tests.support.cluster import indexed
from tests.support.crawls import SITE, ended, fetched
from tests.support.programs import BIN
from tests.support.site import Reply, page, redirect
from tests.support.steps import column, crawldb, write

# The same commands and options as `bin/crawl -i -s urls -sm sitemaps --hostdbgenerate` runs.
SCRIPT = """
set -e
common="-Dmapreduce.job.reduces=2 -Dmapreduce.map.speculative=false -D fetcher.server.delay=0"
cobnut inject $common crawl/crawldb urls
cobnut sitemap $common crawl/crawldb -sitemapUrls sitemaps -threads 50
for round in 1 2; do
    if [ $round = 1 ]; then
        cobnut updatehostdb $common -crawldb crawl/crawldb -hostdb crawl/hostdb
        cobnut sitemap $common crawl/crawldb -hostdb crawl/hostdb -threads 50
    fi
    cobnut generate $common crawl/crawldb crawl/segments -topN 50000 -numFetchers 1 -noFilter \\
        -hostdb crawl/hostdb
    segment=crawl/segments/$(ls crawl/segments | sort -n | tail -n 1)
    cobnut fetch $common -D fetcher.timelimit.mins=180 $segment -noParsing -threads 50
    cobnut parse $common -D mapreduce.task.skip.start.attempts=2 $segment
    cobnut updatedb $common crawl/crawldb $segment
    cobnut invertlinks $common crawl/linkdb $segment -noNormalize -noFilter
    cobnut dedup $common crawl/crawldb -group none
    cobnut index $common crawl/crawldb -linkdb crawl/linkdb $segment -deleteGone -filter -normalize
done
cobnut clean $common crawl/crawldb
"""


def sitemap(*urls, kind="url"):
    root = {"url": "urlset", "sitemap": "sitemapindex"}[kind]
    entries = "".join(f"<{kind}><loc>{url}</loc></{kind}>" for url in urls)
    xml = f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'
    return Reply(xml, content_type="application/xml")


def test_the_lines_of_bin_crawl_index_a_site_and_keep_to_it(serve, cobnut, tmp_path):
    site, other = serve(), serve({"/": "hazel"}, host="127.0.0.2")
    site.pages = {path: page(path, f"hazel {path}") for path in ("/linked", "/listed", "/named")} | {
        "/": page("Home", "hazel", ["/linked", "/away", other.url("/link")]),
        "/away": redirect(other.url("/redirect")),
        "/robots.txt": f"Sitemap: {site.url('/named.xml')}\nSitemap: {other.url('/map.xml')}",
        "/index.xml": sitemap(site.url("/part.xml"), other.url("/part.xml"), kind="sitemap"),
        "/part.xml": sitemap(site.url("/listed"), other.url("/listed")),
        "/named.xml": sitemap(site.url("/named")),
    }
    write(tmp_path / "urls/seeds.txt", site.url())
    write(tmp_path / "sitemaps/list.txt", site.url("/index.xml"))
    write(tmp_path / "conf/nutch-site.xml", site_xml({"db.ignore.external.links": "true", "headings": "h1"}))
    write(tmp_path / "conf/cobnut.toml", 'ALLOWED_NETWORKS = ["127.0.0.2/32"]')
    env = cobnut.env | {"PATH": f"{BIN}:{cobnut.env['PATH']}"}
    ran = subprocess.run(["bash", "-c", SCRIPT], cwd=tmp_path, env=env, capture_output=True, text=True)

    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "Sitemaps read: 2. New URLs: 1." in ran.stdout and "Sitemaps read: 1. New URLs: 1." in ran.stdout
    assert "ignored: headings" in ran.stderr and "mapreduce" not in ran.stderr
    assert indexed(cobnut) == sorted(map(site.url, ("/", "/linked", "/listed", "/named")))
    assert other.asked == []


@pytest.mark.parametrize(("redirects_too", "reached"), [("true", []), ("false", ["/redirect"])])
def test_crawl_ignores_external_links_in_any_scope(serve, cobnut, redirects_too, reached):
    other = serve({"/redirect": page("Other", "hazel")}, host="127.0.0.2")
    # A long chain, since its pages take a faster path than updatedb.
    chain = {f"/{n}": page(n, f"hazel {n}", [f"/{n + 1}", other.url(f"/{n}")]) for n in range(10)}
    site = serve(chain | {"/10": redirect(other.url("/redirect"))})
    cobnut(
        *("crawl", site.url("/0"), "--scope", "web", "-depth", 20, "-delay", 0, "-s", "INDEXER="),
        *("-s", "ALLOWED_NETWORKS=127.0.0.2/32", "-D", "db.ignore.external.links=true"),
        *("-D", f"db.ignore.also.redirects={redirects_too}"),
    )
    assert "/10" in site.paths() and other.paths() == reached


def test_a_step_remembers_the_rule_and_its_mode(steps):
    def linking(path):
        record = fetched(path)
        record.parse.targets = [f"http://{host}{path}" for host in ("www.a.test", "b.test")]
        record.parse.anchors, record.parse.counts = ["", ""], [1, 1]
        record.fetch.url = f"http://a.test{path}"
        return record

    def hosts():
        return {row["host"] for row in crawldb().values()}

    steps("admin db -create -D db.ignore.external.links=true")
    steps.apply(linking("/one"))
    steps("generate db segments -adddays 99")
    assert hosts() == {"a.test"}
    steps("inject db http://a.test/ -D db.ignore.external.links.mode=byDomain")
    assert hosts() == {"a.test", "www.a.test"}
    steps("inject db http://a.test/ -D db.ignore.external.links=false")
    assert hosts() == {"a.test", "www.a.test", "b.test"}
    assert (
        "byHost or byDomain" in steps("inject db http://a.test/ -D db.ignore.external.links.mode=ip", 2).err
    )


@pytest.mark.parametrize(
    "properties",
    [
        {"generate.min.score": "0.5"},
        {"scoring.depth.max": "3"},
        {"db.update.additions.allowed": "false"},
        {"fetcher.queue.mode": "byIP"},
        {"fetcher.server.min.delay": "3", "fetcher.server.delay": "2"},
        {"file.content.limit": "1000"},
        {"generate.count.mode": "ip", "generate.max.count": "5"},
        {"http.filter.ipaddress.exclude": "10.0.0.0/8"},
        {"plugin.includes": "protocol-http|urlfilter-(regex|domain)"},
        {"plugin.includes": "urlfilter-(regex"},
    ],
    ids=min,
)
def test_a_limit_that_cannot_be_obeyed_stops_a_crawl_but_not_a_reader(steps, properties):
    name = next(iter(properties))
    steps("admin db -create")
    with pytest.raises(InputError, match=name):
        refuse_unobeyed_limits(None, properties)
    write("conf/nutch-site.xml", site_xml(properties))
    assert "nutch-site.xml, line 3" in steps("generate db segments", 2).err
    steps("readdb db -stats")


def test_a_limit_is_not_reported_as_ignored(caplog):
    load_config(overrides={"scoring.depth.max": "3", "some.other.property": "1"})
    assert "are ignored: some.other.property" in caplog.text


def test_defaults_and_obeyed_limits_stop_nothing(steps):
    properties = {
        "generate.min.score": "0.0",
        "fetcher.queue.mode": "byHost",
        "fetcher.min.crawl.delay": "${fetcher.server.delay}",
        "fetcher.server.min.delay": "2",
        "fetcher.server.delay": "2",
        "generate.count.mode": "domain",
        "generate.max.count": "5",
        "db.max.outlinks.per.page": "7",
        "plugin.includes": "protocol-http|urlfilter-(regex|validator)|parse-(html|tika)",
        "myProperty": "1",
    }
    write("conf/nutch-site.xml", site_xml(properties))
    steps("admin db -create -D headings=h1,h2")
    config = load_config()
    assert (config["GENERATE_MAX_PER_DOMAIN"], config["GENERATE_MAX_PER_HOST"]) == (5, 0)
    assert config["PARSER_MAX_LINKS"] == 7


def test_generate_makes_several_segments_and_inject_filters_all(steps):
    steps("inject db " + " ".join(f"{SITE}/{n}" for n in range(5)))
    made = steps.json("generate db segments -topN 2 -maxNumSegments 9")
    assert (len(made["segments"]), made["urls"]) == (3, 5)
    write("conf/regex-urlfilter.txt", "-/[0-2]$", "+.")
    steps(f"inject db {SITE}/new -filterNormalizeAll")
    assert column("status").keys() == {"/3", "/4", "/new"}


def test_dedup_group_decides_which_copies_the_index_keeps(steps):
    copies = [fetched("/", "the same words", digest="same") for _ in range(4)]
    for record, place in zip(copies, ("a.test/1", "a.test/2", "www.a.test/", "b.test/"), strict=True):
        record.fetch.url = f"http://{place}"
    steps.apply(*copies)
    for group, kept in (("host", 3), ("domain", 2), ("none", 1)):
        steps(f"dedup db -group {group}")
        assert steps.json("index db")["indexed"] == kept


def test_bare_filter_and_filter_with_a_file(steps):
    segment = steps.apply(fetched("/a"), fetched("/b"))
    for line in (f"-filter db {segment}", f"db -filter {segment}", "db -dir segments -filter"):
        assert steps.json(f"index {line}")["indexed"] == 2
    write("rules.txt", "-/b", "+.")
    for option in ("-filter", "--filter"):
        assert steps.json(f"index db {option} rules.txt --dry-run")["delete"] == 1
    assert "absent.txt" in steps("index db -filter absent.txt", 2).err


def test_counts_and_warc_leave_labelled_pages_out(steps):
    moved = ended("/old", Outcome.REDIRECT_PERM, "/a")
    pages = fetched("/a", "café", links=[("/c", "link")]), fetched("http://wiki.test/b", access="staff")
    for record in pages:
        record.content = Content(record.fetch.url, record.parse.text.encode(), "text/html")
    segment = steps.apply(*pages, moved)
    host = SITE.partition("//")[2]
    assert f"(db_fetched):\t2\n   {host} :\t1\n" in steps("readdb db -stats -sort").out
    steps("domainstats db,db public host 2")
    steps("domainstats db whole tld --all-pages")
    assert Path("public/part-r-00000").read_text() == f"2\tFETCHED\n4\tNOT_FETCHED\n2\t{host}\n"
    assert "2\ttest\n" in Path("whole/part-r-00000").read_text()
    assert "café" in steps(f"readseg -get {segment} {SITE}/a -recode").out

    def exported(out, options):
        steps(f"warc {out} -dir segments {options}")
        with Path(out, "part-00000.warc.gz").open("rb") as file:
            return {
                (it.rec_type, it.rec_headers["WARC-Target-URI"].removeprefix(SITE)): it.raw_stream.read()
                for it in ArchiveIterator(file, check_digests="raise")
            }

    records = exported("one", "-onlySuccessfulResponses -includeParseData -includeParseText")
    assert records.keys() == {("response", "/a"), ("metadata", "/a"), ("conversion", "/a")}
    assert records["conversion", "/a"].decode() == "café"
    assert json.loads(records["metadata", "/a"])["outlinks"][0]["url"] == f"{SITE}/c"
    assert ("response", "http://wiki.test/b") in exported("two", "--all-pages")


def test_the_checkers(serve, cobnut):
    checker = cobnut.start("normalizerchecker", "-stdin", "-scope", "inject", stdin=subprocess.PIPE)
    out, err = checker.communicate("HTTP://A.test:80/x/../b\nnonsense\n")
    assert out == "http://a.test/b\n\n" and "nonsense" in err
    site = serve({"/": redirect("/new"), "/new": page("Landed")})
    assert "Landed" in cobnut("parsechecker", "-followRedirects", "-dumpText", site.url()).stdout
