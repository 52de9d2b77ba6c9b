"""Starts daemons with their health checks on, and asks them as a probe or Prometheus would."""

import fcntl
import json
import re
import signal
from contextlib import contextmanager

import requests
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.support import ROOT, unavailable, wait_for

STALL_SECONDS = 3
ALERTS = ROOT / "deploy/prometheus/alerts.yaml"


class Watched:
    def __init__(self, daemon, *arguments, **environment):
        environment = {"YSYRY_STALL_SECONDS": str(STALL_SECONDS)} | environment
        self.daemon = daemon(*arguments, "--monitor", 0, "--log-format", "json", **environment)
        self.address = wait_for(lambda: re.search(r"metrics are at ([\d.:]+)", self.daemon.log()))[
            1
        ]

    def problems(self, path):
        answer = requests.get(f"http://{self.address}{path}", timeout=30)
        problems = answer.json()["problems"]
        assert answer.status_code == (503 if problems else 200)
        return problems

    def await_ready(self):
        wait_for(lambda: not self.problems("/readyz"))

    def await_stuck(self, part):
        wait_for(lambda: part in self.problems("/healthz"))
        assert part in self.problems("/readyz")
        assert self.metric("ysyry_healthy") == self.metric("ysyry_ready") == 0

    def metric(self, name, **labels):
        """The sum of its series that have those labels; None if there is none."""
        text = requests.get(f"http://{self.address}/metrics", timeout=30).text
        values = [
            sample.value
            for family in text_string_to_metric_families(text)
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        ]
        return sum(values) if values else None

    def assert_feeds_alerts(self, kind):
        """It exports every metric named by the alerts for its kind, and by those for all."""
        groups = {group["name"]: group for group in yaml.safe_load(ALERTS.read_text())["groups"]}
        assert len(groups) == 5, "a new group needs a test that calls this"
        rules = groups[f"ysyry-{kind}"]["rules"] + groups["ysyry-daemons"]["rules"]
        names = set(re.findall(r"\b(?:ysyry|process)_\w+", " ".join(r["expr"] for r in rules)))
        assert len(names) > 3
        assert [name for name in names if self.metric(name) is None] == []

    def records(self):
        """Fails unless every line of the log is JSON."""
        return [json.loads(line) for line in self.daemon.log().splitlines()]


@contextmanager
def hanging(corpus):
    """As a network disk that has stopped answering: opening the next commit blocks, on a lease."""
    if not hasattr(fcntl, "F_SETLEASE"):
        unavailable("only Linux has leases on files")
    log = corpus / "documents/_delta_log"
    with (corpus / "commit").open("w") as commit:
        print('{"commitInfo": {}}', file=commit, flush=True)
        # The holder is told of each attempt, by default with a signal that would end it.
        fcntl.fcntl(commit, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(commit, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        (corpus / "commit").rename(log / f"{len(list(log.glob('*.json'))):020}.json")
        yield
