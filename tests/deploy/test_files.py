"""What can be checked of deploy/ with no container engine and no service manager."""

import os
import re
import shlex
import shutil
import subprocess

import pytest
import yaml

from crawler.commands.main import parse_command
from crawler.config.load import load_config
from tests.support.programs import BIN, ROOT, Program, find_program
from tests.support.scrapyd import running_scrapyd

DEPLOY = ROOT / "deploy"
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
UNITS = sorted((DEPLOY / "systemd").iterdir())


@pytest.mark.parametrize("name", SERVICES)
def test_a_service_is_not_root_listens_on_loopback_and_has_no_default_password(name):
    service = SERVICES[name]
    user = re.findall(r"(?m)^USER (.+)", (DEPLOY / "Dockerfile").read_text())[-1]
    assert (user if "build" in service else service["user"]).partition(":")[0] not in ("0", "root")
    assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))
    if name == "dask-scheduler":  # It has no login. Its network protects it.
        return
    secrets = [value for key, value in service["environment"].items() if key.endswith(("PASSWORD", "AUTH"))]
    required = [re.fullmatch(r"\$\{(\w+):\?.+\}", secret)[1] for secret in secrets]
    assert required and all(f"\n{name}=\n" in (DEPLOY / "example.env").read_text() for name in required)


def test_dask_is_out_of_reach_of_the_services_that_face_the_web():
    members = {name for name, service in SERVICES.items() if "dask" in service.get("networks", ())}
    assert members == {"dask-scheduler", "dask-worker", "indexer", "elasticsearch"}
    for name in ("dask-scheduler", "dask-worker"):
        assert SERVICES[name]["networks"] == ["dask"] and "ports" not in SERVICES[name]
    assert f"--index {load_config(DEPLOY / 'conf')['INDEX_URL']}" in SERVICES["indexer"]["command"][-1]


def test_the_image_copies_only_what_exists():
    sources = re.findall(r"(?m)^COPY (?!--)(.+) \S+$", (DEPLOY / "Dockerfile").read_text())
    assert sources and all((ROOT / path).exists() for paths in sources for path in paths.split())


def test_scrapyd_finds_the_project_among_the_files_of_the_image(tmp_path):
    last_stage = (DEPLOY / "Dockerfile").read_text().rpartition("\nFROM ")[2]
    for source, target in re.findall(r"(?m)^COPY (?!--)(\S+) /(\S+)$", last_stage):
        (tmp_path / target).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / source, tmp_path / target)
    workdir = tmp_path / re.findall(r"(?m)^WORKDIR /(.+)", last_stage)[-1]
    workdir.mkdir(parents=True, exist_ok=True)
    with running_scrapyd(workdir, os.environ | {"PYTHONPATH": str(ROOT)}, installed=False) as scrapyd:
        assert "worker" in scrapyd.ask("GET", "listspiders")["spiders"]


def test_every_command_line_is_one_that_cobnut_takes():
    commands = [service.get("command", "") for service in SERVICES.values()]
    texts = [command if isinstance(command, str) else " ".join(command) for command in commands]
    texts += [unit.read_text() for unit in UNITS]
    lines = [shlex.split(line) for text in texts for line in re.findall(r"\bcobnut ((?!-)\w.*)", text)]
    names = sorted(parse_command(line).called_as for line in lines)
    assert names == ["crawl", "crawl", "serve", "serve", "worker"]


def test_systemd_finds_no_fault_in_the_units(tmp_path):
    for unit in UNITS:
        (tmp_path / unit.name).write_text(unit.read_text().replace("/opt/cobnut/bin", str(BIN)))
    verify = [find_program("systemd-analyze"), "verify", *tmp_path.iterdir()]
    result = subprocess.run(verify, capture_output=True, text=True)
    assert result.returncode == 0 and "cobnut" not in result.stderr, result.stderr


def test_the_local_cluster_crawls_and_searches_the_demo_site(tmp_path, index_server):
    python = Program("python", tmp_path)
    python.env["COBNUT_TEST_SERVER"] = index_server
    shown = python(DEPLOY / "local_cluster.py").stdout
    assert shown.count("Scheduled the worker job") == 2 and "--index http" in shown
    assert "--dask tcp://127.0.0.1" in shown
    assert "/guide/harvest.html" in shown
