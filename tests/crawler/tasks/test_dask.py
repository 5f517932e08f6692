"""Tasks on a real Dask scheduler and workers."""

import re
import shutil
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import dask
import pytest
import trustme

from crawler.config.load import defaults, load_config
from crawler.errors import CobnutError, InputError
from crawler.tasks import run_tasks, slots, with_checked_workers
from crawler.tasks.dask_setup import SENT_SETTINGS
from crawler.tasks.probes import Probe
from tests.support import tasks
from tests.support.dask import DaskCluster, kill
from tests.support.programs import ROOT, free_port
from tests.support.tasks import eventually, has_ended

INDEX = "http://127.0.0.1:9/pages"  # never contacted
PLUGIN = "class Filter:\n    def accepts(self, url):\n        return {}\n"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with DaskCluster(tmp_path_factory.mktemp("dask")) as cluster:
        (conf := cluster.folder / "good/conf").mkdir(parents=True)
        (conf / "cobnut.toml").write_text(f'INDEX_URL = "{INDEX}"\nPROXY_URL = "http://own@127.0.0.1:9"')
        nanny = ("--memory-limit", "300MB")
        cluster.add_worker("good", threads=2, env={"ELASTICSEARCH_API_KEY": "workers-key"}, options=nanny)
        yield cluster


@pytest.fixture
def cluster(shared):
    yield shared
    for name in shared.workers.keys() - {"good"}:
        shared.remove_worker(name)


@pytest.fixture
def config(cluster, tmp_path):
    return defaults() | {"DASK_ADDRESS": cluster.address, "CONF_DIR": str(tmp_path / "conf")}


@pytest.fixture
def impatient():
    with dask.config.set({"distributed.comm.timeouts.connect": "2s"}):
        yield


def in_background(config, function, arguments):
    return ThreadPoolExecutor(1).submit(lambda: list(run_tasks(config, function, arguments)))


def test_tasks_run_on_the_worker_and_leave_nothing_behind(config, cluster, tmp_path, caplog):
    from distributed import Client

    config = with_checked_workers(config, [tmp_path / "new/crawl"])
    assert slots(config) == 2
    assert list(run_tasks(config, tasks.echo, [(n,) for n in range(20)])) == list(range(20))
    assert next(run_tasks(config, tasks.surroundings, [("-",)] * 2))[0] == Path.cwd()
    assert all(run_tasks(config, tasks.nested, [(), ()]))
    list(run_tasks(config, tasks.warn, [("careful",)] * 2))
    assert caplog.messages == ["careful"]
    with pytest.raises(InputError, match="wrong seed"):
        list(run_tasks(config, tasks.fail, [("input",)] * 2))
    assert not list(tmp_path.iterdir())
    with Client(cluster.address, set_as_default=False) as client:
        eventually(lambda: not any(client.has_what().values()))


def test_a_task_may_use_more_memory_than_dask_allows_its_worker(config, cluster):
    assert list(run_tasks(config, tasks.use_memory, [(400,), (1,)])) == [400, 1]
    assert "memory budget" not in cluster.log("good")


def test_closing_the_results_ends_the_running_tasks(config, tmp_path):
    (done := tmp_path / "done").mkdir()
    (done / "go").touch()
    results = run_tasks(config, tasks.wait_for, [(done, 0), (tmp_path, 1), (tmp_path, 2)])
    next(results)
    running = tasks.waiting_processes(tmp_path, 2)
    results.close()
    assert all(map(has_ended, running))


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_tasks_end_with_their_coordinator(cluster, tmp_path, stop, status):
    assert tasks.stopped_script(tmp_path, stop, cluster.address) == (status, b"")


def test_no_secret_reaches_the_scheduler(cluster, tmp_path, monkeypatch):
    seen = bytearray()

    def forward(source, target):
        with source, suppress(OSError):
            while data := source.recv(65536):
                seen.extend(data)
                target.sendall(data)

    def relay(listener):
        with suppress(OSError):
            while True:
                ends = listener.accept()[0], socket.create_connection(("127.0.0.1", cluster.port))
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=forward, args=pair, daemon=True).start()

    monkeypatch.setenv("ELASTICSEARCH_API_KEY", "hush-key")
    login = {"type": "form", "label": "staff", "user": "hush-user", "fields": {"pin": "hush-pin"}}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay, args=(listener,), daemon=True).start()
        config = defaults() | {
            "DASK_ADDRESS": f"127.0.0.1:{listener.getsockname()[1]}",
            "AGENT_NAME": "plainly-sent",
            "INDEX_URL": "http://me:hush@127.0.0.1:9/pages",
            "REDIS_URL": "redis://:hush@127.0.0.1:9",
            "REDIS_PARAMS": {"password": "hush"},
            "PROXY_URL": "http://me:hush@127.0.0.1:9",
            "DEFAULT_REQUEST_HEADERS": {"X-Team": "hush"},
            "LOGINS": {"https://wiki.test": login},
            "MY_SERVICE": "hush",
        }
        config = with_checked_workers(config, [tmp_path])
        found = list(run_tasks(config, tasks.setting, [("LOGINS",), ("PROXY_URL",), ("MY_SERVICE",)]))
    assert found == [{"https://wiki.test": {"label": "staff"}}, "http://own@127.0.0.1:9", None]
    assert b"plainly-sent" in seen and b"hush" not in seen and b"workers-key" not in seen


@pytest.mark.parametrize(
    ("index", "key"),
    [
        ("http://127.0.0.1:9/other", "workers-key"),
        ("http://127.0.0.1:10/pages", None),
        ("https://127.0.0.1:9/pages", None),
        ("http://127.0.0.1:9/proxy/pages", None),
    ],
)
def test_a_workers_login_is_only_for_its_own_index_server(config, monkeypatch, index, key):
    config |= {"INDEX_URL": index}
    found = run_tasks(config, tasks.surroundings, [("ELASTICSEARCH_API_KEY",)] * 2)
    assert {value for _, value in found} == {key}
    monkeypatch.setenv("ELASTICSEARCH_API_KEY", "coordinators-key")
    if key:
        with_checked_workers(config, [], indexes=True)
    else:
        with pytest.raises(CobnutError, match=rf"\(good\): its login is not meant for {index}"):
            with_checked_workers(config, [], indexes=True)


def test_each_unfit_worker_is_named_with_its_faults(config, cluster, tmp_path, monkeypatch):
    for package in ("crawler", "indexer", "settings"):
        shutil.copytree(ROOT / package, tmp_path / "newer" / package)
    with (tmp_path / "newer/crawler/store/files.py").open("a") as code:
        code.write("FORMAT += 1\n")
    (tmp_path / "older/crawler/tasks").mkdir(parents=True)
    (tmp_path / "older/crawler/__init__.py").touch()
    # An editable install would supply any module that is merely missing.
    (tmp_path / "older/crawler/tasks/__init__.py").write_text("raise ImportError('no tasks')")
    for name in ("newer", "older"):
        cluster.add_worker(name, env={"PYTHONPATH": str(tmp_path / name)})

    for folder, answer, number in (("conf", True, 1), ("edited", False, 2)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "own_filter.py").write_text(PLUGIN.format(answer))
        (tmp_path / folder / "regex-normalize.xml").write_text(f"<regex-normalize/>{' ' * number}")
        toml = f'MY_LIMIT = {number}\nMY_TOKEN = "{number}"\n[URL_FILTERS]\n"own_filter.Filter" = 1\n'
        (tmp_path / folder / "cobnut.toml").write_text(toml)
    (tmp_path / "edited/crawl-urltype-news.txt").write_text("+.")
    edited = {"PYTHONPATH": f"{ROOT}:{tmp_path / 'edited'}", "COBNUT_CONF": str(tmp_path / "edited")}
    cluster.add_worker("edited", env=edited)
    cluster.add_worker("same", env={"PYTHONPATH": f"{ROOT}:{tmp_path / 'conf'}"})
    monkeypatch.syspath_prepend(tmp_path / "conf")

    with pytest.raises(CobnutError) as raised:
        with_checked_workers(load_config(tmp_path / "conf", {"DASK_ADDRESS": cluster.address}), [tmp_path])
    faults = dict(re.findall(r"tcp://127.0.0.1:\d+ \((\w+)\): (.+)", str(raised.value)))
    assert faults.keys() == {"newer", "older", "edited", "good"}
    assert re.match(r"it has Cobnut \S+ \(code \w+\), not ", faults["newer"])
    assert faults["older"].startswith("it has no Cobnut, or another version")
    assert faults["good"].startswith("Cannot load the plugin own_filter.Filter")
    assert faults["edited"] == (
        "it has the rule file crawl-urltype-news.txt, which the coordinator lacks; it differs in the plugin "
        "own_filter.Filter, the rule file regex-normalize.xml, the setting MY_LIMIT."
    )


@pytest.mark.skipif(sys.platform != "linux", reason="/proc")
def test_a_worker_that_has_another_folder_at_that_path_is_named(config, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CobnutError, match=r"\(good\): it does not see the coordinator's /proc/self/cwd"):
        with_checked_workers(config, [Path("/proc/self/cwd")])  # each process's own working folder


def test_a_probe_that_cannot_be_written_is_a_fault(tmp_path):
    (tmp_path / "probe/taken").mkdir(parents=True)  # Permissions would not stop root.
    (tmp_path / "probe/coordinator").touch()
    probe = Probe(tmp_path, "probe")
    assert probe.fault("taken").startswith(f"it cannot write in {tmp_path}")
    assert not probe.shows("mark") and probe.fault("mark") is None and probe.shows("mark")


def test_a_worker_that_joins_later_is_checked(config, cluster, tmp_path):
    results = in_background(config, tasks.wait_for, [(tmp_path, n) for n in range(40)])
    tasks.waiting_processes(tmp_path, 2)
    (conf := cluster.folder / "late/conf").mkdir(parents=True)
    (conf / "crawl-urlfilter.txt").write_text("-.")
    cluster.add_worker("late")
    (tmp_path / "go").touch()
    with pytest.raises(CobnutError, match=r"\(late\): it has the rule file crawl-urlfilter.txt"):
        results.result(60)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_the_task_of_a_stopped_worker_runs_on_another(config, cluster, tmp_path, stop):
    doomed = cluster.add_worker("doomed")
    results = in_background(config, tasks.wait_for, [(tmp_path, n) for n in range(6)])
    running = tasks.waiting_processes(tmp_path, 3)
    doomed.send_signal(stop)
    eventually(lambda: any(map(has_ended, running)))
    (tmp_path / "go").touch()
    assert results.result(60) == list(range(6))
    kill(cluster.workers.pop("doomed"))


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGSTOP])
def test_a_lost_scheduler_is_an_error_and_a_new_one_works(tmp_path, impatient, capfd, stop):
    with DaskCluster(tmp_path) as cluster:
        config = defaults() | {"DASK_ADDRESS": cluster.address}
        cluster.add_worker("first")
        results = in_background(config, tasks.wait_for, [(tmp_path, n) for n in range(3)])
        [running] = tasks.waiting_processes(tmp_path, 1)
        cluster.scheduler.send_signal(stop)
        with pytest.raises(CobnutError, match="Lost the Dask scheduler"):
            results.result(60)
        kill(cluster.scheduler)
        eventually(lambda: has_ended(running))
        if stop == signal.SIGKILL:
            cluster.remove_worker("first")
            cluster.start_scheduler()
            with pytest.raises(CobnutError, match="has had no workers for 2 s"):
                slots(config)
            cluster.add_worker("second")
            assert list(run_tasks(config, tasks.echo, [(1,), (2,)])) == [1, 2]
    assert "Traceback" not in capfd.readouterr().err


def test_tls_uses_dasks_own_settings(tmp_path, cobnut):
    authority, env = trustme.CA(), {"DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True"}
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    env["DASK_DISTRIBUTED__COMM__TLS__CA_FILE"] = str(tmp_path / "ca.pem")
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / role)
        env[f"DASK_DISTRIBUTED__COMM__TLS__{role}__CERT"] = str(tmp_path / role)
    with DaskCluster(tmp_path, env=env, protocol="tls") as cluster:
        cluster.add_worker("secure")
        inject = ("inject", "db", "http://a.test/", "--dask", cluster.address)
        cobnut.env["DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT"] = "2s"
        assert "TLS needs distributed.comm.tls.ca-file" in cobnut(*inject, status=1).stderr
        trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
        cobnut.env |= env | {"DASK_DISTRIBUTED__COMM__TLS__CA_FILE": str(tmp_path / "other.pem")}
        assert "Cannot connect" in cobnut(*inject, status=1).stderr
        assert not (tmp_path / "db").exists()
        cobnut.env |= env | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "30s"}
        assert cobnut.json(*inject)["injected"] == 1


def test_a_wrong_address_stops_a_command_before_it_writes(cobnut, serve, tmp_path):
    cobnut.env["DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT"] = "1s"
    inject = ("inject", "db", "http://a.test/", "--dask")
    error = cobnut(*inject, "tcp://me:hush@127.0.0.1:9", status=2).stderr
    assert "must look like" in error and "hush" not in error
    web_server = serve({}).url("/").replace("http", "tcp").rstrip("/")
    for address in (f"tcp://127.0.0.1:{free_port()}", web_server):
        [line] = cobnut(*inject, address, status=1).stderr.splitlines()
        assert line.startswith(f"cobnut: Cannot connect to the Dask scheduler at {address}")
    assert not list(tmp_path.iterdir())


def test_dask_is_not_installed(monkeypatch):
    monkeypatch.delitem(sys.modules, "crawler.tasks.dask_runner", raising=False)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match="Dask is not installed"):
        with_checked_workers(defaults() | {"DASK_ADDRESS": "127.0.0.1:9"}, [])


def test_every_setting_that_a_step_reads_is_sent():
    packages = ("crawler/store", "crawler/steps", "crawler/urls", "crawler/dumps", "indexer/documents")
    files = [
        file for it in (*packages, "indexer/sync", "indexer/backends") for file in (ROOT / it).rglob("*.py")
    ]
    read = {name for file in files for name in re.findall(r'config\["(\w+)"\]', file.read_text())}
    assert "PARTITION_SIZE" in read
    assert read - SENT_SETTINGS - {"DASK_ADDRESS", "TASK_PROCESSES"} == set()
