"""`make cluster`: start the roles of compose.yaml as local processes, crawl the demo site, and search it."""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
import urllib3

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from deploy.demo.run import COBNUT, demo_site, show
from tests.support.dask import DaskCluster
from tests.support.indexes import scratch_index
from tests.support.opensearch import running
from tests.support.programs import free_port
from tests.support.redis import RedisServer, wait_until
from tests.support.scrapyd import DEPLOY, running_scrapyd

WORKERS = 2


def index_option(stack: ExitStack) -> list[str]:
    try:
        return ["--index", stack.enter_context(scratch_index(stack.enter_context(running())))]
    except pytest.skip.Exception as missing:
        print(f"{missing}, so the embedded index takes its place.")
        return []


def start_dask(stack: ExitStack, folder: Path, index: list[str]) -> DaskCluster:
    (conf := folder / "conf").mkdir(parents=True)
    (conf / "cobnut.toml").write_text(f'INDEX_URL = "{index[-1]}"' if index else "")
    dask = stack.enter_context(DaskCluster(folder, env={"COBNUT_CONF": str(conf)}))
    for number in range(WORKERS):
        dask.add_worker(f"worker{number}")
    print(f"Dask is at {dask.address}, with {WORKERS} workers.")
    return dask


def search_through_the_app(stack: ExitStack, index: list[str], scratch: str) -> None:
    port = free_port()
    app = stack.enter_context(subprocess.Popen([COBNUT, "serve", "--port", str(port), *index], cwd=scratch))
    stack.callback(app.terminate)
    url = f"http://127.0.0.1:{port}/api/search?q=harvest&limit=3"
    answer = urllib3.request(
        "GET", url, retries=urllib3.Retry(120, backoff_factor=0.1, backoff_max=0.5)
    ).json()
    print(f"\nGET {url}", *(f"  {hit['title']}  {hit['url']}" for hit in answer["hits"]), sep="\n")


def main() -> None:
    if not shutil.which("redis-server"):
        sys.exit("This needs Redis: apt-get install redis-server")
    sys.stdout.reconfigure(line_buffering=True)
    os.environ["COBNUT_REDIS_PASSWORD"] = password = secrets.token_hex(16)
    with ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory())
        home, index = stack.enter_context(demo_site()), index_option(stack)
        redis = RedisServer(Path(scratch, "redis"), password=password)
        stack.callback(redis.stop)
        scrapyd = stack.enter_context(running_scrapyd(Path(scratch, "scrapyd"), dict(os.environ)))
        print(f"Redis is at {redis.url}, and scrapyd at {scrapyd.url}.")

        schedule = [sys.executable, DEPLOY / "schedule_workers.py", "127.0.0.1", "--port", str(scrapyd.port)]
        schedule += ["--jobs", str(WORKERS), "--redis", redis.url]
        subprocess.run(schedule, env=os.environ | scrapyd.login, check=True)
        wait_until(lambda: len(redis.client.client_list()) > WORKERS)

        dask = start_dask(stack, Path(scratch, "dask"), index)
        shared = ("--redis", redis.url, "--dask", dask.address, "-s", "CLUSTER_COORDINATOR_FETCHES=false")
        small_partitions = ("-s", "PARTITION_SIZE=8")  # or so small a site would give Dask nothing to do
        show("crawl", home, "-delay", "0.1", *shared, *small_partitions, *index, cwd=scratch)
        search_through_the_app(stack, index, scratch)


if __name__ == "__main__":
    main()
