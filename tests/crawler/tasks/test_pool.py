import os
import signal
import sys
from zipfile import ZipFile

import pytest

from crawler.config.load import defaults
from crawler.errors import CobnutError, InputError
from crawler.tasks import machine, run_tasks, slots
from crawler.tasks.dask_setup import release
from tests.support import tasks
from tests.support.programs import ROOT, Program
from tests.support.tasks import has_ended

CONFIG = defaults() | {"TASK_PROCESSES": 2}


def test_results_come_in_order_whichever_ends_first():
    arguments = [(n, 0.2 if n == 0 else 0) for n in range(30)] + [(b"x" * 5_000_000,)]
    assert list(run_tasks(CONFIG, tasks.echo, arguments)) == [args[0] for args in arguments]


@pytest.mark.parametrize(
    ("settings", "count"), [({}, 1), ({"TASK_PROCESSES": 1}, 3), ({"URL_FILTERS": {"__main__.Mine": 1}}, 3)]
)
def test_what_runs_in_this_process(settings, count):
    assert list(run_tasks(CONFIG | settings, tasks.pid, [()] * count)) == [os.getpid()] * count


def test_processes_are_reused_and_start_no_pools_of_their_own():
    used = {pid for _ in range(3) for pid in run_tasks(CONFIG, tasks.pid, [()] * 6)}
    assert len(used) <= 2 and os.getpid() not in used
    assert all(run_tasks(CONFIG, tasks.nested, [(), ()]))


def test_look_ahead_is_bounded():
    arguments = iter([(n,) for n in range(100)])
    assert next(run_tasks(CONFIG, tasks.echo, arguments)) == 0
    assert len(list(arguments)) > 80


def test_a_task_has_the_callers_folder_environment_and_settings(tmp_path, monkeypatch):
    list(run_tasks(CONFIG, tasks.pid, [()] * 4))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LATE", "yes")
    assert set(run_tasks(CONFIG, tasks.surroundings, [("LATE",)] * 4)) == {(tmp_path, "yes")}
    config = CONFIG | {"MINE": 7, "CALLBACK": lambda: None}
    assert list(run_tasks(config, tasks.setting, [("MINE",), ("CALLBACK",)])) == [7, None]


@pytest.mark.parametrize(
    ("kind", "error", "text"),
    [
        ("input", InputError, "wrong seed"),
        ("bug", KeyError, "'k'"),
        ("odd", RuntimeError, "TwoPartError: a b"),
    ],
)
def test_errors_arrive_as_themselves(kind, error, text):
    with pytest.raises(error) as raised:
        list(run_tasks(CONFIG, tasks.fail, [(kind,)] * 2))
    assert str(raised.value) == text and "in fail" in raised.value.__notes__[0]


def test_each_warning_is_logged_once(caplog):
    list(run_tasks(CONFIG, tasks.warn, [("100% a",), ("b",), ("b",)]))
    assert caplog.messages == ["100% a", "b"]


def test_a_killed_task_is_run_again_but_not_for_ever(tmp_path):
    results = run_tasks(CONFIG, tasks.die, [(tmp_path / "a", 2), (tmp_path / "b", 99)])
    assert next(results) == "survived"
    with pytest.raises(CobnutError, match="tried 3 times, and its process was killed by signal 9"):
        next(results)
    assert (tmp_path / "b").read_text() == "xxx"


def test_closing_the_results_ends_the_running_tasks(tmp_path):
    (done := tmp_path / "done").mkdir()
    (done / "go").touch()
    results = run_tasks(CONFIG, tasks.wait_for, [(done, 0), *((tmp_path, n) for n in range(5))])
    next(results)
    running = tasks.waiting_processes(tmp_path, 2)
    results.close()
    assert all(map(has_ended, running))
    assert list(run_tasks(CONFIG, tasks.echo, [(1,), (2,)])) == [1, 2]
    assert len(list(tmp_path.glob("*.pid"))) == 2


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_tasks_end_with_a_script_that_has_no_main_guard(tmp_path, stop, status):
    assert tasks.stopped_script(tmp_path, stop) == (status, b"")


def test_tasks_run_from_an_egg_whose_code_has_the_same_digest(tmp_path):
    with ZipFile(tmp_path / "project.egg", "w") as egg:
        for file in (it for name in ("crawler", "indexer", "settings") for it in (ROOT / name).rglob("*.py")):
            egg.write(file, file.relative_to(ROOT))
        egg.writestr("in_egg.py", "import crawler\ndef where(config): return crawler.__file__")
    script = (
        "import sys; sys.path.insert(0, 'project.egg'); import in_egg, settings; from crawler import tasks;"
        "from crawler.tasks.dask_setup import defaults, release;"
        "print(release()[1], *tasks.run_tasks(defaults() | {'TASK_PROCESSES': 2}, in_egg.where, [(), ()]))"
    )
    digest, *files = Program("python", tmp_path)("-c", script).stdout.split()
    assert digest == release()[1]
    assert files == [str(tmp_path / "project.egg/crawler/__init__.py")] * 2


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/b/memory.max": "max"}, 16),
        ("0::/a/b", {"a/cpu.max": "250000 100000", "a/b/cpu.max": "800000 100000"}, 3),
        ("0::/", {"memory.max": str(2 << 30)}, 2),
        ("0::/", {"memory.max": str(1 << 28)}, 1),
        ("3:cpu,cpuacct:/docker/1", {"cpu/cpu.cfs_quota_us": "400", "cpu/cpu.cfs_period_us": "100"}, 4),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, 16),
    ],
)
@pytest.mark.skipif(sys.platform != "linux", reason="control groups")
def test_slots_follow_the_control_group(tmp_path, monkeypatch, membership, files, expected):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16))
    monkeypatch.setattr(os, "sysconf", lambda _: 1 << 20)
    assert slots(defaults()) == expected
