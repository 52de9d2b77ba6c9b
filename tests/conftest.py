import os
import re
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from benchmarks.kafka_group import Group
from benchmarks.web_server import WebServer
from deploy import servers
from tests.forks import Forked
from tests.support import SHARED, Daemon, Ysyry, unavailable, wait_for
from ysyry.core import settings_file
from ysyry.core.settings import KafkaSettings
from ysyry.producers.topics import ensure_topic

GUARD = Path(__file__).with_name("socket_guard")
LONGEST_FIRST = "faults translator training crawl monitoring kafka search vectors corpus".split()
# These servers live for minutes, and Java's second compiler costs more than it saves them.
servers.JAVA_OPTIONS.append("-XX:TieredStopAtLevel=1")
# So that a dead broker or worker is soon given up.
QUICK_KAFKA = {
    "group.min.session.timeout.ms": 1000,
    "broker.heartbeat.interval.ms": 500,
    "broker.session.timeout.ms": 4000,
}

# A busy machine must not fail a test, so nothing is timed.
_UNTIMED = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=50, derandomize=True, **_UNTIMED)
settings.register_profile("long", max_examples=2500, derandomize=False, print_blob=True, **_UNTIMED)
settings.load_profile("quick")


def pytest_configure(config):
    # Otherwise xdist starts with the files that have the most tests.
    config.option.loadscopereorder = False


def pytest_collection_modifyitems(items):
    """So that no long file is left for the end, with one core idle."""
    ranks = {f"test_{name}.py": rank for rank, name in enumerate(LONGEST_FIRST)}
    items.sort(key=lambda item: ranks.get(item.path.name, len(ranks)))


@pytest.fixture(scope="session", autouse=True)
def isolated_environment():
    """No setting of the developer's leaks in, and commands get the tests' guard on sockets."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("YSYRY_", "AWS_")):
                patch.delenv(name)
        # Commands run in a folder of their own, but the tests themselves in the checkout.
        patch.setattr(settings_file, "DEFAULT_FILE", Path(os.devnull))
        patch.setenv("PYTHONPATH", str(GUARD))
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield


@pytest.fixture(scope="session")
def data():
    if not (SHARED / "data").is_dir():
        unavailable("the public data is not in ../shared/data")
    return SHARED / "data"


@pytest.fixture
def ysyry(tmp_path):
    return Ysyry(tmp_path)


@pytest.fixture
def forked(ysyry):
    """Commands skip their imports, which take most of a short one's time."""
    ysyry.launch = Forked


@pytest.fixture
def daemon(ysyry):
    """Starts `ysyry ARGUMENTS` in the background, until the test ends."""
    started = []

    def start(*arguments, **environment):
        started.append(Daemon(ysyry, arguments, environment))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        print(process.log())


@pytest.fixture
def serve(daemon):
    """Starts `ysyry serve`, and returns its URL and its Daemon."""

    def start(*arguments, **environment):
        server = daemon("serve", "--port", 0, *arguments, **environment)
        return wait_for(lambda: re.search(r"http://\S+", server.log()))[0], server

    return start


@pytest.fixture
def web():
    """Starts web servers on loopback, until the test ends."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(WebServer(**options))


@contextmanager
def serving(start, *arguments):
    try:
        with start(servers.free_port(), *arguments) as address:
            yield address
    except servers.UnavailableError as error:
        unavailable(f"a server cannot run here: {error}")


@pytest.fixture(scope="session")
def kafka_server():
    with serving(lambda port: servers.kafka_cluster([port], QUICK_KAFKA)) as [server]:
        yield server


@pytest.fixture(scope="session")
def broker(kafka_server):
    return kafka_server.address


@pytest.fixture
def group(broker):
    ensure_topic(kafka := KafkaSettings.load(brokers=broker))
    with closing(Group(kafka)) as watched:
        yield watched


@pytest.fixture(scope="session")
def elasticsearch_server():
    with serving(servers.elasticsearch_server) as server:
        yield server


@pytest.fixture(scope="session")
def elasticsearch(elasticsearch_server):
    return f"http://{elasticsearch_server.address}"


@pytest.fixture(scope="session")
def opensearch():
    with serving(servers.opensearch) as address:
        yield f"http://{address}"


@pytest.fixture(params=["elasticsearch", "opensearch"])
def search_url(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(autouse=True)
def own_names(monkeypatch, tmp_path):
    """Tests share the servers, but not a topic, a group, an index or a crawl's state."""
    name = f"test-{uuid.uuid4().hex}"
    for setting in ("KAFKA_TOPIC", "KAFKA_GROUP", "ELASTICSEARCH_INDEX"):
        monkeypatch.setenv(f"YSYRY_{setting}", name)
    monkeypatch.setenv("YSYRY_STATE", str(tmp_path / "state"))
    return name


@pytest.fixture
def bucket(monkeypatch, tmp_path):
    """An S3 bucket's URL, on a loopback server."""
    import boto3
    from botocore.config import Config

    port = servers.free_port()
    for name, value in {
        "ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "ACCESS_KEY_ID": "test",
        "SECRET_ACCESS_KEY": "test",
        "REGION": "us-east-1",
        "ALLOW_HTTP": "true",
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    command = [sys.executable, Path(__file__).with_name("s3_server.py"), str(port)]
    log = tmp_path / "s3.log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            while "Running on" not in log.read_text():
                assert server.poll() is None, log.read_text()
                time.sleep(0.1)
            boto3.client("s3", config=Config(region_name="us-east-1")).create_bucket(Bucket="posts")
            yield "s3://posts"
        finally:
            server.kill()
