import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from jupyter_client.manager import start_new_kernel

import cobnut
from tests.support.markdown import FLEETING, GUIDE, PAYROLL, make_small_crawl
from tests.support.programs import Program
from tests.support.site import page
from tests.support.user_script import PAGES, write_project


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    return make_small_crawl(tmp_path_factory.mktemp("interface") / "crawl")


def test_a_notebook_crawls_twice_beside_modules_with_our_names(serve, tmp_path):
    script = write_project(tmp_path, serve(PAGES).url())
    env = Program("python", tmp_path).env | {"IPYTHONDIR": str(tmp_path / "ipython")}
    manager, kernel = start_new_kernel(cwd=str(tmp_path), env=env)
    try:
        # A kernel puts its folder after the standard library, and so after the tests' PYTHONPATH.
        first = "import asyncio, sys; asyncio.get_running_loop(); sys.path.insert(0, '')"
        reply = kernel.execute_interactive(f"{first}\n{script}", timeout=200)["content"]
        assert reply["status"] == "ok", reply.get("evalue")
    finally:
        kernel.stop_channels()
        manager.shutdown_kernel(now=True)


def test_labels_and_noarchive_hold(crawl):
    with cobnut.open(crawl) as public, cobnut.open(crawl, labels="staff") as staff:
        assert (public.search("salaries").total, staff.search("salaries").total) == (0, 1)
        assert public.page(PAYROLL) is None and staff.page(PAYROLL).title == "Payroll"
        assert staff.page(FLEETING) is None
        assert not {PAYROLL, FLEETING} & {it.url for it in public.pages()}


def test_threads_share_an_index_and_closing_ends_its_process(crawl):
    before = set(psutil.Process().children())
    with cobnut.open(crawl) as index, ThreadPoolExecutor(4) as threads:
        found = threads.map(index.search, ["suckers", "mayflies"] * 20)
        assert [results.hits[0].url for results in found] == [GUIDE, FLEETING] * 20
        (child,) = set(psutil.Process().children()) - before
    assert not child.is_running()
    with pytest.raises(cobnut.CobnutError, match="closed"):
        index.search("hazel")


def test_wrong_input_raises_a_plain_error(crawl, tmp_path):
    class Local:
        pass

    with pytest.raises(cobnut.CobnutError, match="index"):
        cobnut.open(tmp_path / "nothing")
    with pytest.raises(cobnut.InputError, match="depth"):
        cobnut.crawl("http://127.0.0.1:1/", tmp_path / "crawl", depth=0)
    with pytest.raises(cobnut.InputError, match=r"^`settings`.*DOWNLOAD_DELAY"):
        cobnut.crawl("http://127.0.0.1:1/", tmp_path / "crawl", settings={"DOWNLOAD_DELAY": "soon"})
    with pytest.raises(cobnut.InputError, match="top level of a module"):
        cobnut.crawl("http://127.0.0.1:1/", tmp_path / "crawl", settings={"URL_FILTERS": {Local: 1}})
    with cobnut.open(crawl) as index:
        for options in ({"sort": "best"}, {"limit": "3"}, {"limit": -1}):
            with pytest.raises(cobnut.InputError):
                index.search("hazel", **options)
        assert index.search("suckers \udcff").total == 1


def test_an_interrupted_crawl_stops_and_can_carry_on(serve, tmp_path):
    reached = threading.Event()
    site = serve({"/": page("Home", "hazel", [f"/{n}" for n in range(40)])})
    site.fallback = lambda asked: (asked.path == "/1" and reached.set()) or page(asked.path, asked.path)
    call = f"cobnut.crawl({site.url()!r}, delay=0.5)"
    # A shell that runs the tests in the background makes them ignore SIGINT.
    heed = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    code = f"{heed}\nimport cobnut\ntry: {call}\nexcept KeyboardInterrupt: print('stopped')"
    with Program("python", tmp_path).start("-c", code) as script:
        assert reached.wait(100)
        script.send_signal(signal.SIGINT)
        output, errors = script.communicate(timeout=100)
    assert output == "stopped\n" and "Traceback" not in errors
    assert cobnut.crawl(dir=tmp_path / "crawl", delay=0).indexed == 41
