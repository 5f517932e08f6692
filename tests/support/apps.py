"""Real web applications from Debian with 30 articles, set up by the scripts beside the public test files."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.support.programs import SAMPLES, free_port, missing

_SCRIPTS = SAMPLES.parent / "apps"
_PACKAGES = {
    "mediawiki": "mediawiki php-cli php-cgi php-sqlite3 php-xml php-mbstring php-intl",
    "wordpress": "wordpress wordpress-theme-twentytwentyone php-cli php-cgi php-mysql "
    "mariadb-server-core mariadb-client-core",
}
_HOSTS = {"mediawiki": "127.0.20.1", "wordpress": "127.0.20.5"}


class App:
    def __init__(self, folder, origin):
        self.folder, self._origin = folder, origin
        self.articles = json.loads((folder / "articles.json").read_text())
        self.asked = self  # `Nightly` clears it before each run.

    def url(self, path="/"):
        return self._origin + path

    def clear(self):
        for log in self.folder.glob("*.access"):
            log.write_text("")

    def paths(self):
        return [
            line.split()[2] for log in self.folder.glob("*.access") for line in log.read_text().splitlines()
        ]

    def php(self, *args, stdin=""):
        settings = {"MW_CONFIG_FILE": str(self.folder / "mw/LocalSettings.php")}
        subprocess.run(
            ["php", *map(str, args)], input=stdin, text=True, env=os.environ | settings, check=True
        )


@contextmanager
def running(name, folder: Path):
    if not _SCRIPTS.is_dir():
        pytest.skip("the public test files are not here")
    # Check first, since the script would install what it lacks.
    check = ["dpkg", "-s", "debian-handbook", *_PACKAGES[name].split()]
    if not shutil.which("dpkg") or subprocess.run(check, capture_output=True).returncode:
        missing(name)
    port = free_port()
    script = shutil.copytree(_SCRIPTS, folder / "scripts", copy_function=shutil.copyfile) / f"{name}.sh"
    script.write_text(script.read_text().replace(":8000", f":{port}").replace(" mwpriv:2", ""))
    try:
        subprocess.run(["bash", script, folder], check=True, timeout=300)
        yield App(folder, f"http://{_HOSTS[name]}:{port}")
    finally:
        for file in folder.glob("*.pid"):
            with suppress(ProcessLookupError):
                os.killpg(int(file.read_text()), signal.SIGKILL)
