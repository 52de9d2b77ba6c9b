"""Starts real Kafka and a real search server on loopback, without Docker.

    python deploy/servers.py                 # Kafka on 9092, a search server on 9200, until Ctrl-C
    python deploy/servers.py --install-only  # download everything that the tests use

Kafka and Elasticsearch come from Maven Central and need `mvn` and Java 17 or later. OpenSearch
comes from conda-forge, with its own Java, and needs `micromamba`. Data is thrown away on exit.
"""

import argparse
import base64
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

KAFKA_VERSION = "4.1.2"
# The newest line that runs on Java 17. This build has security but not `analysis-common`.
ELASTICSEARCH_VERSION = "8.19.5"
OPENSEARCH_VERSION = "3.5.0"
HOST = "127.0.0.1"
START_SECONDS = 180

# Search servers refuse to run as root, so root runs them as `nobody`, who cannot read root's home.
IS_ROOT = os.geteuid() == 0
NOBODY = 65534
CACHE = Path("/var/cache" if IS_ROOT else Path.home() / ".cache") / "ysyry-servers"
JAVA_OPTIONS = ["-Xms512m", "-Xmx512m", "-Djava.net.preferIPv4Stack=true"]
_MAVEN = ("mvn", "-q", "-B")

KAFKA_POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>ysyry</groupId><artifactId>kafka</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId>
      <version>{KAFKA_VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version>
    </dependency>
  </dependencies>
</project>"""


class UnavailableError(Exception):
    """This machine cannot download or run a server."""


@dataclass
class Server:
    """A process, which keeps its data if it is killed and started again."""

    address: str
    command: Sequence[str]
    folder: Path
    ready: str
    environment: Mapping[str, str] = field(default_factory=dict)
    user: int | None = None

    def start(self) -> Self:
        with (self.folder / "server.log").open("wb") as output:
            self._process = subprocess.Popen(
                self.command,
                cwd=self.folder,
                env={"PATH": os.environ["PATH"], **self.environment},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                user=self.user,
                group=self.user,
            )
        return self

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while self.ready not in (said := (self.folder / "server.log").read_text(errors="replace")):
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise UnavailableError(f"{self.command[0]} did not start:\n{said[-3000:]}")
            time.sleep(0.2)

    def kill(self, *_: object) -> None:
        if self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()

    __enter__, __exit__ = start, kill


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def install_kafka() -> Path:
    home = CACHE / f"kafka-{KAFKA_VERSION}"
    with _installing(home) as is_needed:
        if is_needed:
            (home / "pom.xml").write_text(KAFKA_POM)
            _run(*_MAVEN, "-f", home, "dependency:copy-dependencies", "-DoutputDirectory=lib")
    return home


def install_elasticsearch() -> Path:
    name = f"elasticsearch-{ELASTICSEARCH_VERSION}"
    folder = CACHE / name
    artifact = (
        f"org.elasticsearch.distribution.integ-test-zip:elasticsearch:{ELASTICSEARCH_VERSION}"
    )
    with _installing(folder) as is_needed:
        if is_needed:
            target = f"-DoutputDirectory={folder}"
            _run(*_MAVEN, "dependency:copy", f"-Dartifact={artifact}:zip", target)
            with zipfile.ZipFile(folder / f"{name}.zip") as archive:
                archive.extractall(folder)
            (folder / f"{name}.zip").unlink()
            for program in (folder / name / "bin").iterdir():
                program.chmod(0o755)
    return folder / name


def install_opensearch() -> Path:
    prefix = CACHE / f"opensearch-{OPENSEARCH_VERSION}"
    with _installing(prefix) as is_needed:
        if is_needed:
            prefix.rmdir()
            package = f"opensearch={OPENSEARCH_VERSION}"
            _run("micromamba", "create", "-yq", "-p", prefix, "-c", "conda-forge", package)
            (prefix / "libexec/opensearch/plugins").mkdir(exist_ok=True)
    return prefix


@contextmanager
def kafka(port: int, extra: Mapping[str, object] | None = None) -> Iterator[str]:
    """One broker; yields its address. `extra` overrides its properties."""
    with kafka_cluster([port], extra) as [broker]:
        yield broker.address


@contextmanager
def kafka_cluster(
    ports: Sequence[int], extra: Mapping[str, object] | None = None
) -> Iterator[list[Server]]:
    """Brokers in KRaft mode, each also a controller."""
    java = ["java", *JAVA_OPTIONS, "-cp", f"{install_kafka()}/lib/*"]
    controllers = [f"{HOST}:{free_port()}" for _ in ports]
    cluster = base64.urlsafe_b64encode(b"\0" + uuid.uuid4().bytes[1:]).decode().rstrip("=")
    with ExitStack() as stack:
        brokers = []
        for node, port in enumerate(ports):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ysyry-kafka-")))
            settings = {
                "process.roles": "broker,controller",
                "node.id": node,
                "controller.quorum.voters": ",".join(f"{n}@{c}" for n, c in enumerate(controllers)),
                "controller.listener.names": "CONTROLLER",
                "listeners": f"CLIENTS://{HOST}:{port},CONTROLLER://{controllers[node]}",
                "listener.security.protocol.map": "CLIENTS:PLAINTEXT,CONTROLLER:PLAINTEXT",
                "inter.broker.listener.name": "CLIENTS",
                "log.dirs": folder / "data",
                "auto.create.topics.enable": "false",
                "group.initial.rebalance.delay.ms": 0,
                "offsets.topic.num.partitions": 1,
                "offsets.topic.replication.factor": len(ports),
                "transaction.state.log.replication.factor": 1,
                "transaction.state.log.min.isr": 1,
                **(extra or {}),
            }
            properties = folder / "server.properties"
            properties.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
            _run(*java, "kafka.tools.StorageTool", "format", "-t", cluster, "-c", properties)
            command = [*java, "kafka.Kafka", str(properties)]
            brokers.append(Server(f"{HOST}:{port}", command, folder, "Kafka Server started"))
        # No broker is ready until most of the controllers are running.
        for broker in brokers:
            stack.enter_context(broker)
        for broker in brokers:
            broker.wait_until_ready()
        yield brokers


@contextmanager
def elasticsearch(
    port: int, extra: Mapping[str, object] | None = None, files: Mapping[str, bytes] | None = None
) -> Iterator[str]:
    """Yields the server's address. `extra` adds settings, and `files` go beside them."""
    with elasticsearch_server(port, extra, files) as server:
        yield server.address


def elasticsearch_server(
    port: int, extra: Mapping[str, object] | None = None, files: Mapping[str, bytes] | None = None
) -> AbstractContextManager[Server]:
    home = install_elasticsearch()
    java = Path(_program("java")).resolve().parents[1]
    settings = {"xpack.security.enabled": "false", **(extra or {})}
    return _search_server("elasticsearch", "ES", home, java, port, settings, files or {})


@contextmanager
def opensearch(port: int) -> Iterator[str]:
    prefix = install_opensearch()
    home, java = prefix / "libexec/opensearch", prefix / "lib/jvm"
    with _search_server("opensearch", "OPENSEARCH", home, java, port, {}, {}) as server:
        yield server.address


@contextmanager
def _search_server(
    name: str,
    prefix: str,
    home: Path,
    java: Path,
    port: int,
    extra: Mapping[str, object],
    files: Mapping[str, bytes],
) -> Iterator[Server]:
    with tempfile.TemporaryDirectory(prefix=f"ysyry-{name}-") as temporary:
        folder = Path(temporary)
        config = Path(shutil.copytree(home / "config", folder / "config"))
        settings = {
            "discovery.type": "single-node",
            "network.host": HOST,
            "http.port": port,
            "transport.port": free_port(),
            "path.data": folder / "data",
            "path.logs": folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
            **extra,
        }
        (config / f"{name}.yml").write_text("".join(f"{k}: {v}\n" for k, v in settings.items()))
        # The stock options write logs inside the installation, which is read-only.
        options = config / "jvm.options"
        stock = [line for line in options.read_text().splitlines() if "log" not in line.lower()]
        options.write_text("\n".join([*stock, *JAVA_OPTIONS, ""]))
        for file_name, content in files.items():
            (config / file_name).write_bytes(content)
        for writable in ("logs", "tmp"):
            (folder / writable).mkdir()
        if IS_ROOT:
            for path in (folder, *folder.rglob("*")):
                os.chown(path, NOBODY, NOBODY)
        variables = {"PATH_CONF": config, "JAVA_HOME": java, "TMPDIR": folder / "tmp"}
        environment = {f"{prefix}_{key}": str(value) for key, value in variables.items()}
        command, user = [str(home / "bin" / name)], NOBODY if IS_ROOT else None
        with Server(f"{HOST}:{port}", command, folder, "] started", environment, user) as server:
            server.wait_until_ready()
            yield server


@contextmanager
def _installing(folder: Path) -> Iterator[bool]:
    """Yields whether `folder` still needs installing; an interrupted download starts again."""
    finished = folder / ".installed"
    is_needed = not finished.exists()
    if is_needed:
        print(f"Downloading {folder.name} into {CACHE}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
    yield is_needed
    finished.touch()


def _program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise UnavailableError(f"`{name}` is not installed")


def _run(program: str, *arguments: str | Path) -> None:
    result = subprocess.run(
        [_program(program), *arguments], capture_output=True, text=True, cwd=CACHE
    )
    if result.returncode:
        raise UnavailableError(f"`{program}` failed:\n{(result.stdout + result.stderr)[-3000:]}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "--search", choices=["elasticsearch", "opensearch"], default="elasticsearch"
    )
    parser.add_argument("--kafka-port", type=int, default=9092)
    parser.add_argument("--search-port", type=int, default=9200)
    parser.add_argument("--install-only", action="store_true")
    options = parser.parse_args()
    if options.install_only:
        for install in (install_kafka, install_elasticsearch, install_opensearch):
            install()
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as servers:
        start_search = elasticsearch if options.search == "elasticsearch" else opensearch
        broker = servers.enter_context(kafka(options.kafka_port))
        search = servers.enter_context(start_search(options.search_port))
        print(f"export YSYRY_KAFKA={broker} YSYRY_ELASTICSEARCH=http://{search}", flush=True)
        signal.pause()


if __name__ == "__main__":
    try:
        main()
    except UnavailableError as error:
        sys.exit(str(error))
