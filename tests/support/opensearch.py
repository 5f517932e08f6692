"""A real OpenSearch on loopback, which all of a test run's processes share."""

import fcntl
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import urllib3
from filelock import FileLock

from tests.support.programs import find_program, free_port, missing

#: Names a running Elasticsearch or OpenSearch, as `http://host:port`, to use instead.
SERVER_VARIABLE = "COBNUT_TEST_SERVER"

_MODULES = ("analysis-common", "lang-painless", "transport-netty4")
_START_SECONDS = 180
# A test run is over before the optimising compiler has paid for itself.
TEST_JAVA = "-Xms512m -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1"


def installation():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    home = Path(os.environ.get("OPENSEARCH_HOME") or cache / "cobnut" / "opensearch")
    return home if (home / "bin" / "opensearch").exists() else missing("OpenSearch (.ci/install-opensearch)")


class OpenSearch:
    """It runs from a copy in `folder`, since it refuses to run as root and writes beside its program."""

    def __init__(self, folder, java=TEST_JAVA):
        self.folder, self._java = folder, java
        self._user = "nobody" if os.geteuid() == 0 else None

    @property
    def url(self):
        return f"http://127.0.0.1:{(self.folder / 'port').read_text()}"

    def start(self):
        java_home = Path(find_program("java")).resolve().parents[1]
        if not self.folder.exists():
            self._install(installation())
        options = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": self.url.rpartition(":")[2],
            "transport.port": 0,
            "cluster.routing.allocation.disk.threshold_enabled": "false",
            # Real memory includes garbage, which the serial collector leaves until the heap is full.
            "indices.breaker.total.use_real_memory": "false",
        }
        environment = {
            "PATH": os.defpath,
            "OPENSEARCH_JAVA_HOME": str(java_home),
            "OPENSEARCH_JAVA_OPTS": self._java,
            "OPENSEARCH_TMPDIR": str(self.folder / "tmp"),
        }
        command = [self.folder / "bin" / "opensearch", *(f"-E{key}={it}" for key, it in options.items())]
        with (self.folder / "output").open("w") as output:
            process = subprocess.Popen(
                command, cwd=self.folder, env=environment, user=self._user, stdout=output, stderr=output
            )
        (self.folder / "pid").write_text(str(process.pid))
        deadline = time.monotonic() + _START_SECONDS
        while not self._ready():
            if process.poll() is not None or time.monotonic() > deadline:
                process.kill()
                raise RuntimeError(f"OpenSearch did not start:\n{(self.folder / 'output').read_text()}")
            time.sleep(0.2)

    def stop(self):
        with suppress(FileNotFoundError, psutil.NoSuchProcess):
            process = psutil.Process(int((self.folder / "pid").read_text()))
            process.kill()
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.05)

    def _install(self, home):
        agent = ["agent"] if (home / "agent").exists() else []  # from version 3 on
        for part in ("bin", "config", "lib", *agent, *(f"modules/{module}" for module in _MODULES)):
            shutil.copytree(home / part, self.folder / part)
        for part in ("plugins", "logs", "tmp"):
            (self.folder / part).mkdir()
        options = self.folder / "config" / "jvm.options"
        options.write_text(options.read_text().replace("-XX:+UseG1GC", "-XX:-UsePerfData"))
        (self.folder / "port").write_text(str(free_port()))
        if self._user:
            for path in (self.folder, *self.folder.rglob("*")):
                shutil.chown(path, self._user)

    def _ready(self):
        try:
            health = f"{self.url}/_cluster/health?wait_for_status=yellow&timeout=1s"
            return urllib3.request("GET", health, retries=False, timeout=5).status == 200
        except urllib3.exceptions.HTTPError:
            return False


@contextmanager
def running(java=TEST_JAVA):
    """Yield a server's URL. A test run's first process to ask starts it, and the last to leave stops it."""
    if url := os.environ.get(SERVER_VARIABLE):
        yield url.rstrip("/")
        return
    run = os.environ.get("PYTEST_XDIST_TESTRUNUID", os.getpid())
    server = OpenSearch(Path(tempfile.gettempdir(), f"cobnut-opensearch-{run}"), java)
    turn = FileLock(server.folder.with_name(f"cobnut-opensearch-{os.getuid()}.lock"))
    users = None
    try:
        with turn:
            if not server.folder.exists():
                server.start()
            users = (server.folder / "port").open()
            fcntl.flock(users, fcntl.LOCK_SH)
        yield server.url
    finally:
        with turn, suppress(BlockingIOError):
            if users:
                with users:
                    fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
            server.stop()
            shutil.rmtree(server.folder, ignore_errors=True)
