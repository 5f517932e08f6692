import asyncio
import os
import signal
import subprocess
import sys
import time
import zipfile
from dataclasses import replace

import psutil
import pytest
import uvloop

from crawler.config.load import defaults
from crawler.errors import CobnutError, InputError
from crawler.parsers.pool import LONG_TEXT, ParserPool
from crawler.records import Content
from tests.support.programs import ROOT

UNRULY = {"text/x-order": "tests.crawler.parsers.unruly.Unruly"}


def order(text):
    return Content("http://a.test/", text.encode(), "text/x-order", robots_header="noindex")


def page(html):
    return Content("http://a.test/", html.encode(), "text/html")


def with_pool(work, run=uvloop.run, **settings):
    async def main():
        config = defaults() | {"PARSERS": defaults()["PARSERS"] | UNRULY, "PARSER_PROCESSES": 1} | settings
        pool = ParserPool(config)
        pool.start()
        try:
            return await asyncio.wait_for(work(pool), 120)
        finally:
            await pool.close()

    return run(main())


def parse_all(contents, **options):
    return with_pool(lambda pool: asyncio.gather(*map(pool.parse, contents)), **options)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


@pytest.mark.parametrize("run", [uvloop.run, asyncio.run])
def test_each_page_gets_its_own_result(parse, run):
    pages = [f"<title>{number}</title><a href=b>{'word ' * (number * 50)}</a>" for number in range(200)]
    results = parse_all(map(page, pages), run=run, PARSER_PROCESSES=2)
    # The pool has further parsers, so its key differs.
    assert results == [
        replace(parse(it, url="http://a.test/"), parser_key=results[0].parser_key) for it in pages
    ]


@pytest.mark.parametrize(
    ("fault", "problem"),
    [
        ("hang", "PARSER_TIMEOUT"),
        ("crash", "crashed (Segmentation fault"),
        pytest.param(
            "grow",
            "PARSER_MEMORY_MB",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="a limit of Linux"),
        ),
        ("garble", "malformed"),
        ("halve", "malformed"),
    ],
)
def test_a_fault_costs_exactly_its_page(fault, problem):
    orders = ["one", fault, "two", "three"]
    results = parse_all(map(order, orders), PARSER_TIMEOUT=2 if fault == "hang" else 60)
    failed = results.pop(1)
    assert problem in failed.problem
    assert failed.noindex
    assert [(result.text, result.problem) for result in results] == [("one", ""), ("two", ""), ("three", "")]


@pytest.mark.parametrize("padding", [0, LONG_TEXT], ids=["unexpected", "large"])
def test_pages_do_not_wait_for_a_slow_one(tmp_path, padding):
    async def work(pool):
        slow = asyncio.ensure_future(pool.parse(order(f"wait {tmp_path / 'go'}" + " " * padding)))
        quick = await asyncio.gather(*(pool.parse(order(str(number))) for number in range(100)))
        (tmp_path / "go").touch()
        return [result.text for result in (*quick, await slow, await pool.parse(order("last")))]

    assert with_pool(work) == [*map(str, range(100)), "wait", "last"]


def test_deep_nesting_and_a_million_links_stay_within_the_limits():
    deep = "<title>Deep</title>" + "<div>" * 200_000 + "<a href=b>bottom</a>" + "</div>" * 200_000
    links = "".join(f'<li><a href="/{number}">link</a></li>' for number in range(1_000_000))
    deep, links, after = parse_all(map(page, (deep, links, "<p>after")))
    assert (deep.title, deep.text, deep.targets) == ("Deep", "bottom", ["http://a.test/b"])
    assert "PARSER_MAX_NESTING" in deep.problem
    assert links.problem.startswith("past a limit")
    assert len(links.targets) == defaults()["PARSER_MAX_LINKS"]
    assert after.text == "after"


def test_a_worker_is_light_survives_signals_and_ends_with_the_pool():
    async def work(pool):
        first = await pool.parse(order("modules"))
        for number in (signal.SIGINT, signal.SIGTERM):
            os.kill(int(first.title), number)
        return first, await pool.parse(order("again"))

    first, second = with_pool(work)
    assert not {"scrapy", "twisted", "numpy", "lxml", "pypdfium2", "asyncio"} & set(first.text.split())
    assert second.title == first.title
    assert not is_running(int(first.title))


def test_a_worker_killed_from_outside_costs_nothing():
    async def work(pool):
        os.kill(int((await pool.parse(order("one"))).title), signal.SIGKILL)
        return await pool.parse(order("two"))

    assert with_pool(work).text == "two"


def test_a_cancelled_call_disturbs_no_other():
    async def work(pool):
        await pool.parse(order("warm"))
        calls = [asyncio.ensure_future(pool.parse(order(word))) for word in ("one", "two")]
        await asyncio.sleep(0)
        calls[0].cancel()
        return await calls[1]

    assert with_pool(work).text == "two"


def test_a_worker_that_cannot_start_fails_the_crawl_not_each_page():
    with pytest.raises(CobnutError, match="could not start: exit status 3"):
        parse_all([page("x")], PARSERS={"text/html": "tests.crawler.parsers.unruly.Unbuildable"})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"PARSERS": {"a/b": "no.such.Parser"}}, "no.such.Parser"),
        ({"PARSER_COMMANDS": {"a/b": ["no-such-program"]}}, "was not found"),
        ({"PARSER_COMMANDS": {"a/b": "cat -"}}, "give a list"),
    ],
)
def test_wrong_settings_are_refused_at_once(settings, message):
    with pytest.raises(InputError, match=message):
        ParserPool(defaults() | settings)


def test_a_worker_from_an_egg_dies_with_its_parent_even_when_stuck(tmp_path):
    with zipfile.ZipFile(tmp_path / "job.egg", "w") as egg:
        egg.write(ROOT / "tests/crawler/parsers/unruly.py", "only_in_egg.py")
    (tmp_path / "settings.py").write_text("raise SystemExit('the working folder must not be on the path')")
    pid_file = tmp_path / "pid"
    program = f"""
import asyncio, sys
sys.path[:0] = ["job.egg", {str(ROOT)!r}]
from crawler.config.load import defaults
from crawler.parsers.pool import ParserPool
from crawler.records import Content
pool = ParserPool(defaults() | {{"PARSERS": {{"text/plain": "only_in_egg.Unruly"}}}})
asyncio.run(pool.parse(Content("http://a.test/", b"hang pid", "text/plain")))
"""
    with subprocess.Popen([sys.executable, "-P", "-c", program], cwd=tmp_path) as parent:
        started = eventually(lambda: pid_file.exists() and pid_file.read_text())
        parent.kill()
    assert started
    assert eventually(lambda: not is_running(int(started)))
