"""The step commands in one process, in several, and on Dask: their times, and whether the results are equal.

Each Dask worker has one thread and is pinned to a core. The scheduler and the command are not pinned.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from argparse import ArgumentParser
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import psutil

from crawler.config.load import load_config
from crawler.store.crawldb import CrawlDb
from crawler.store.linkdb import LinkDb
from crawler.store.segment import fetchlist_rows, part_rows, parts_of, segments_in
from crawler.store.sql import connect
from indexer.backends import open_backend
from tests.benchmarks.measure import measure
from tests.benchmarks.steps import COMMANDS, make_inputs
from tests.support.dask import DaskCluster, kill
from tests.support.programs import BIN, Program

STEPS = [
    *("inject", "generate", "updatedb, all pages", "invertlinks", "updatedb, 1,000 pages"),
    *("updatedb, 1,000 changed pages", "readdb -dump", "linkrank", "mergedb", "mergelinkdb", "mergesegs"),
    "index",
]
#: Name -> TASK_PROCESSES and the number of Dask workers. `killed` loses both in each step that has tasks.
MODES = {"one": (1, 0), "several": (0, 0), "dask1": (1, 1), "dask2": (1, 2), "killed": (1, 2)}
INPUTS = ("seeds.txt", "all", "few", "changed")


class Workers:
    def __init__(self, cluster, count):
        self.cluster, self.cores = cluster, sorted(os.sched_getaffinity(0))[:count]
        self.replace_dead()

    def replace_dead(self):
        if self.cluster.scheduler.poll() is not None:
            for worker in self.cluster.workers.values():
                kill(worker)
            self.cluster.start_scheduler()
        for core in self.cores:
            worker = self.cluster.workers.get(f"core{core}")
            if worker is None or worker.poll() is not None:
                self.cluster.add_worker(f"core{core}", core=core)

    def families(self, since):
        """Yield each live worker's process, with the children that it started after a time."""
        for worker in list(self.cluster.workers.values()):
            with suppress(psutil.Error):
                process = psutil.Process(worker.pid)
                yield process, [child for child in process.children() if child.create_time() > since - 1]

    def busy(self, since):
        """Return a worker that is running SQL for a command that began at that time, or None."""
        for worker, children in self.families(since):
            for child in children:
                with suppress(psutil.Error, OSError):
                    maps = Path(f"/proc/{child.pid}/maps").read_text()
                    if "_duckdb" in maps and child.status() == psutil.STATUS_RUNNING:
                        return worker
        return None

    def megabytes(self, since):
        """Return the highest memory so far of any worker plus its task process."""
        peaks = [
            _peak(worker) + max(map(_peak, children), default=0) for worker, children in self.families(since)
        ]
        return max(peaks, default=0) / 1e6


def _peak(process):
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    return 0


@contextmanager
def repeating(action, *, after=0.0):
    """Call `action` twenty times a second, until it returns true or the block ends."""
    ended = threading.Event()

    def repeat():
        ended.wait(after)
        while not ended.is_set() and not action():
            ended.wait(0.05)

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def run_timed(arguments, folder, workers):
    began, peaks = time.time(), [0]
    with repeating(lambda: peaks.append(workers.megabytes(began)) if workers else True):
        took = measure([BIN / "cobnut", *arguments], folder)
    return {"seconds": took.seconds, "megabytes": max(peaks) if workers else took.largest_megabytes}


def run_with_kills(arguments, folder, workers, after):
    """Kill the scheduler in mid-step. Then run the step again, and kill a worker."""
    killed = []
    for victim in ("scheduler", "worker"):
        began = time.time()

        def strike(victim=victim, began=began):
            if worker := workers.busy(began):
                (workers.cluster.scheduler if victim == "scheduler" else worker).kill()
                killed.append(victim)
            return worker

        with repeating(strike, after=after):
            command = Program("cobnut", folder).start(*arguments, stdout=subprocess.DEVNULL)
            errors = command.communicate()[1]
        workers.replace_dead()
        if command.returncode == 0:
            return {"killed": killed}
        if victim == "worker" or "Dask scheduler" not in errors or "Traceback" in errors:
            sys.exit(f"{arguments} failed after killing {killed}:\n{errors}")
    return None


def digests(folder):
    """Digest each result in a folder, whatever its files and their order. Clock times are left out."""
    config, found = load_config(), {}

    def of_rows(sql, relation):
        rows = f"(SELECT COLUMNS(lambda name: name != 'injected_at') FROM {relation})"
        return str(sql.execute(f"SELECT count(*), sum(hash(it)) FROM {rows} AS it").fetchall()[0])

    for name, kind in {
        "db": CrawlDb,
        "merged.db": CrawlDb,
        "linkdb": LinkDb,
        "merged.linkdb": LinkDb,
    }.items():
        if kind.exists(folder / name):
            with connect(config) as sql:
                kind(folder / name, sql)
                found |= {f"{name}: {table.name}": of_rows(sql, table.name) for table in kind.TABLES}
    with connect(config) as sql:
        for number, segment in enumerate(segments_in(folder / "lists")):
            found[f"fetchlist {number}"] = of_rows(sql, f"(SELECT url FROM {fetchlist_rows([segment])})")
        if parts := parts_of(segments_in(folder / "merged")):
            found["merged segments"] = of_rows(
                sql, f"(SELECT url, digest FROM {part_rows(parts, 'crawl_fetch')})"
            )
    if (folder / "index").exists():
        with closing(open_backend(folder / "index", config)) as index:
            hashes = (hashlib.md5(msgspec.msgpack.encode(it)).digest() for it in index.documents())
            found["index"] = str(sum(map(int.from_bytes, hashes)))
    return found


def run_mode(folder, mode, args, results, save):
    """A folder that is kept remembers which commands have run, so that a long run can be made in pieces."""
    work, done = folder / mode, results.setdefault(mode, {})
    if not (steps := [step for step in args.only if step not in done]) and "digests" in done:
        return
    if not work.exists():
        work.mkdir()
        subprocess.run(["cp", "-al", *(folder / name for name in INPUTS), work], check=True)
    processes, count = MODES[mode]
    size = args.partition_size or min(load_config()["PARTITION_SIZE"], args.urls // 10)
    options = [
        f"--set={it}" for it in (f"TASK_PROCESSES={processes}", f"PARTITION_SIZE={size}", "CRAWL_ID=b")
    ]
    with ExitStack() as stack:
        workers = None
        if count:
            cluster = stack.enter_context(DaskCluster(stack.enter_context(TemporaryDirectory())))
            workers, options = Workers(cluster, count), [*options, "--dask", cluster.address]
        for step in steps:
            arguments = [*COMMANDS[step].format(top_n=min(50_000, args.urls // 20)).split(), *options]
            if mode == "killed":
                usual = results.get("dask2", {}).get(step, {}).get("seconds", 0)
                done[step] = run_with_kills(arguments, work, workers, after=usual / 3)
            else:
                done[step] = run_timed(arguments, work, workers)
            done.pop("digests", None)
            save()
            print(f"{mode}: {step}: {done[step]}", file=sys.stderr, flush=True)
    done["digests"] = digests(work)
    save()
    if not args.keep:
        shutil.rmtree(work)


def report(results, steps):
    timed = [mode for mode in results if mode != "killed"]
    seconds = {step: {mode: results[mode][step]["seconds"] for mode in timed} for step in steps}
    seconds["all"] = {mode: sum(seconds[step][mode] for step in steps) for mode in timed}
    on_dask = [mode for mode in timed if MODES[mode][1]]
    print(_line("wall s", timed, "dask1/dask2", "worker MB", "killed"))
    for step, times in seconds.items():
        speed_up = f"{times['dask1'] / times['dask2']:.2f}" if len(on_dask) == 2 else ""
        some = steps if step == "all" else [step]
        peak = max((results[mode][it]["megabytes"] for mode in on_dask for it in some), default=0)
        killed = ", ".join(results.get("killed", {}).get(step, {}).get("killed", ()))
        print(_line(step, [f"{it:.1f}" for it in times.values()], speed_up, f"{peak:.0f}", killed))
    first, *others = (done["digests"] for done in results.values())
    differing = sorted({name for other in others for name, _ in first.items() ^ other.items()})
    if differing:
        sys.exit(f"These results differ between {', '.join(results)}: {', '.join(differing)}")
    print(f"All {len(first)} digests are equal in {', '.join(results)}.")


def _line(step, times, speed_up, megabytes, killed):
    return f"{step:<31}{''.join(f'{it:>9}' for it in times)}{speed_up:>13}{megabytes:>11}  {killed}"


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=10**7)
    parser.add_argument("--quick", action="store_const", const=10**5, dest="urls")
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=STEPS, metavar="NAME")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=list(MODES))
    parser.add_argument("--partition-size", type=int, help="default: the setting's, or a tenth of the URLs")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="work here, and carry on from an earlier run"
    )
    args = parser.parse_args()
    with ExitStack() as stack:
        folder = (args.keep or Path(stack.enter_context(TemporaryDirectory()))).absolute() / str(args.urls)
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / INPUTS[-1]).exists():
            make_inputs(folder, args.urls)
        record = folder / "dask.json"
        results = json.loads(record.read_text()) if record.exists() else {}
        for mode in args.modes:
            run_mode(folder, mode, args, results, lambda: record.write_text(json.dumps(results)))
    report({mode: results[mode] for mode in args.modes}, args.only)


if __name__ == "__main__":
    main()
