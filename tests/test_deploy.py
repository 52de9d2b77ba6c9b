"""The files in deploy/, through their own validators. Nothing here starts what they describe."""

import json
import re
import shlex
import shutil
import subprocess

import pytest
import yaml

from tests.support import COMMAND, ROOT, unavailable
from tests.watched import ALERTS
from ysyry.app.cli import cli
from ysyry.core.settings_file import FILE_VARIABLE, VARIABLES

DEPLOY = ROOT / "deploy"


def run(program, *arguments):
    if not shutil.which(program):
        unavailable(f"{program} is not installed")
    result = subprocess.run([program, *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def assert_is_a_command(words):
    command = cli
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    known = {name for option in command.params for name in option.opts}
    assert {word for word in words if word.startswith("--")} <= known


def test_alerts_are_valid_and_fire_when_they_should():
    run("promtool", "check", "rules", ALERTS)
    run("promtool", "test", "rules", tests := ALERTS.with_name("alerts.test.yaml"))
    alerts = set(re.findall(r"alert: (\w+)", ALERTS.read_text()))
    assert alerts == set(re.findall(r"alertname: (\w+)", tests.read_text()))


def test_systemd_units(tmp_path):
    units = sorted(shutil.copytree(DEPLOY / "systemd", tmp_path / "units").glob("*.service"))
    assert len(units) == 4
    for unit in units:
        text = unit.read_text()
        assert_is_a_command(
            shlex.split(re.search("ExecStart=(.*)", text)[1].replace("%i", "x"))[1:]
        )
        unit.write_text(text.replace("/opt/ysyry/bin/ysyry", COMMAND[0]))
    # It only warns of a key or a value that it does not know.
    assert "ysyry" not in run("systemd-analyze", "verify", "--man=no", *units).stderr


def test_kubernetes_manifests():
    try:
        import kubernetes_validate
    except ImportError:
        unavailable("kubernetes-validate is not installed")
    paths = (DEPLOY / "kubernetes").iterdir()
    resources = [resource for path in paths for resource in yaml.safe_load_all(path.read_text())]
    assert len(resources) == 8
    for resource in resources:
        kubernetes_validate.validate(resource, "1.34", strict=True)
        if template := resource.get("spec", {}).get("template"):
            assert_is_a_command(template["spec"]["containers"][0]["args"])


def test_the_compose_file():
    arguments = ("-f", DEPLOY / "compose.yaml", "--profile", "*", "config", "--format", "json")
    services = json.loads(run("docker-compose", *arguments).stdout)["services"]
    assert {"worker", "indexer", "serve", "bluesky"} < services.keys()
    for service in services.values():
        assert service["healthcheck"]["test"]
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        if "build" in service:
            assert_is_a_command(service["command"])


@pytest.mark.parametrize("folder", ["deploy", "docs"])
def test_every_variable_that_is_named_exists(folder):
    files = [p for p in (ROOT / folder).rglob("*") if p.suffix in (".yaml", ".conf", ".md")]
    named = {
        name for path in files for name in re.findall(r"YSYRY_[A-Z_]*[A-Z]\b", path.read_text())
    }
    assert set() < named <= {*VARIABLES.values(), FILE_VARIABLE}
