"""What the tests share. Their sentences are model-written."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import DeltaTable

from ysyry.langid import LanguageFilter
from ysyry.producers.files import read_posts
from ysyry.producers.options import ReadOptions
from ysyry.storage.corpus import Corpus
from ysyry.stream_processors import embedded

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
COMMAND = [str(Path(sys.executable).with_name("ysyry"))]

GUARANI = [
    "Mba'éichapa reime che irũ, rohechaga'u heta",
    "Ko'ẽrõ jaháta ysyrýpe ñande sy ndive",
    "Ndaikuaái mba’e ajapóta ko ka’aru",
    "Pe mitã oñembosarái yvyra guýpe",
]
# Just over the shipped model's threshold, and just under it.
DOUBTFUL = {"kept": "Ese tipo es un tembo", "missed": "Me voy al mercado anga"}
SPANISH = "Mañana abre la feria del libro y todavía no tengo entradas"


def unavailable(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(f"{reason} (with CI=true, nothing may be skipped)", pytrace=False)
    pytest.skip(reason)


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def arrow(table, **options):
    """A Kafka message, as another program would make it."""
    sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(**options)
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def numbered_posts(count, first=0):
    return [{"id": f"p{n}", "text": f"{GUARANI[n % 4]} {n}"} for n in range(first, first + count)]


def write(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(path, **options):
    """A file's rows, as (posts, rejects)."""
    rows = [
        row for batch in read_posts([path], ReadOptions(**options)) for row in batch.to_pylist()
    ]
    return [r for r in rows if not r["reason"]], [r for r in rows if r["reason"]]


def ingest(corpus, records, scratch):
    """In this process. `corpus` is a Corpus or its location."""
    if not isinstance(corpus, Corpus):
        corpus = Corpus(corpus, create=True)
    path = write(scratch / "posts.jsonl", jsonl(records))
    return embedded.run(read_posts([path], ReadOptions()), corpus, LanguageFilter())


def stored(location, table="documents"):
    """Read as any Delta client would."""
    rows = pa.table(DeltaTable(f"{location}/{table}").scan()).to_pylist()
    return sorted(rows, key=lambda row: (row.get("id") or "", row["id_digest"]))


def versions(location):
    return [DeltaTable(f"{location}/{t}").version() for t in ("documents", "rejects", "deletions")]


def wait_for(condition, seconds=120, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(pause)
    return result


def launch(arguments, folder, environment, log=None):
    with log.open("w") if log else nullcontext(subprocess.PIPE) as output:
        return subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            cwd=folder,
            env=environment,
        )


class Ysyry:
    """Runs the installed command in a folder of its own, where the default corpus lands."""

    def __init__(self, folder):
        self.folder = folder
        self.corpus = folder / "corpus"
        self.launch = launch

    def __call__(self, *arguments, stdin=b"", status=0, **environment):
        stdin = stdin.encode() if isinstance(stdin, str) else stdin
        with self.launch(arguments, self.folder, os.environ | environment) as process:
            try:
                output = [stream.decode() for stream in process.communicate(stdin)]
            finally:
                process.kill()
        result = subprocess.CompletedProcess(arguments, process.returncode, *output)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    def json(self, *arguments, **options):
        output = self(*arguments, "--json", **options).stdout
        return [json.loads(line) for line in output.splitlines()]

    def hits(self, *arguments, **options):
        return [hit["id"] for hit in self.json("search", *arguments, **options)]


class Daemon:
    def __init__(self, ysyry, arguments, environment):
        self._log = ysyry.folder / f"{arguments[0]}-{time.monotonic_ns()}.log"
        self._log.touch()
        self.process = ysyry.launch(arguments, ysyry.folder, os.environ | environment, self._log)

    def log(self):
        return self._log.read_text()

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()
