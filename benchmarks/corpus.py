"""Export, search and the HTTP service on a large corpus: `python -m benchmarks.corpus`."""

import argparse
import json
import random
import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import DeltaTable

from benchmarks.processes import peak_megabytes, serving, ysyry
from benchmarks.stream import DATA, machine, mixed_posts, seconds
from deploy import servers
from ysyry.core.keys import text_keys
from ysyry.training.langid import read_sources

_QUERIES = 100
_FILE_ROWS = 250_000


def build(lines: list[str], count: int, folder: Path) -> Path:
    """Each document is two real Jopara tweets, so that nearly all differ. Dates are in no order."""
    chance, texts = np.random.default_rng(0), pa.array(lines)
    (folder / "input").mkdir(parents=True)
    for start in range(0, count, _FILE_ROWS):
        size = min(_FILE_ROWS, count - start)
        halves = (texts.take(chance.integers(len(lines), size=size)) for _ in range(2))
        columns = {
            "id": np.arange(start, start + size) + 10**18,
            "text": pc.binary_join_element_wise(*halves, " "),
            "created_at": chance.integers(16 * 10**8, 17 * 10**8, size).astype("datetime64[s]"),
            "source": pa.array(["x", "bluesky", "mastodon"]).take(chance.integers(3, size=size)),
        }
        pq.write_table(pa.table(columns), folder / "input" / f"{start}.parquet")
    cost = ysyry("ingest", folder / "input", "--corpus", folder / "corpus")
    print(f"ingest of {count:,}: {cost}", flush=True)
    shutil.rmtree(folder / "input")
    return folder / "corpus"


def _ask(connection: HTTPConnection, path: str, body: bytes | None = None) -> Any:
    connection.request("POST" if body else "GET", path, body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    if response.status != 200:
        raise RuntimeError(response.read())
    return response.read()


def _latencies(name: str, actions: Sequence[Callable[[], object]]) -> None:
    first, *rest = (1000 * seconds(action) for action in actions)
    median, slow = np.percentile(rest, [50, 95])
    print(f"| {name} | {first:,.0f} | {median:,.0f} | {slow:,.0f} |", flush=True)


def _queries(lines: list[str]) -> list[dict[str, str]]:
    """Words drawn from running text, so that common ones are common here too."""
    chance, queries = random.Random(1), list[dict[str, str]]()
    keys = [key.split() for key in text_keys(lines, words_only=True).to_pylist()]
    for number, words in enumerate(chance.sample([k for k in keys if len(k) > 2], _QUERIES)):
        first, second = words[(at := chance.randrange(len(words) - 1)) : at + 2]
        queries.append({"q": (first, f"{first} {second}", f'"{first} {second}"')[number % 3]})
        queries[-1] |= {"source": "x", "since": "2022-01-01"} if number % 4 == 0 else {}
    return queries


def _search(name: str, queries: list[dict[str, str]], *options: object) -> None:
    with serving(*options) as (port, process):
        ask = partial(_ask, HTTPConnection("127.0.0.1", port))
        for path in ("search", "concordance"):
            _latencies(
                f"`/{path}`, {name}", [partial(ask, f"/{path}?{urlencode(q)}") for q in queries]
            )
        if name == "no index":
            paths = [f"/frequencies?{urlencode(query)}" for query in [{}, *queries[:30]]]
            _latencies("`/frequencies`", [partial(ask, path) for path in paths])
            _latencies("`/stats`", [partial(ask, "/stats")] * 5)
            _latencies("`/reviews`", [partial(ask, "/reviews?kind=document")] * 5)
            decided = (
                {"kind": "document", "ids": [str(10**18 + n)], "verdict": "gn"} for n in range(4)
            )
            _latencies(
                "A decision", [partial(ask, "/reviews", json.dumps(d).encode()) for d in decided]
            )
        print(f"the service peaked at {peak_megabytes(process):,.0f} MB")
    commands = [partial(ysyry, "search", query["q"], *options) for query in queries[:12]]
    _latencies(f"`ysyry search`, {name}", commands)


def _duckdb(corpus: Path, queries: list[dict[str, str]]) -> None:
    """A peer: only the newest hits of the first word, with no total, facets or highlights."""
    files, database = DeltaTable(corpus / "documents").file_uris(), duckdb.connect()
    statement = (
        "SELECT * FROM read_parquet(?) WHERE contains(' ' || search_key || ' ', ?) "
        "ORDER BY created_at DESC, id LIMIT 20"
    )

    def find(word: str) -> object:
        return database.sql(statement, params=[files, f" {word} "]).to_arrow_table()

    _latencies("DuckDB", [partial(find, q["q"].strip('"').split()[0]) for q in queries[:30]])


def _identify(posts: list[str]) -> None:
    """One client, one request at a time."""
    with serving() as (port, _):
        connection = HTTPConnection("127.0.0.1", port)
        for size, count in ((1, 10_000), (1000, 200_000), (20_000, 200_000)):
            bodies = [
                json.dumps(
                    {"texts": posts[at : at + size]} if size > 1 else {"text": posts[at]}
                ).encode()
                for at in range(0, count, size)
            ]
            started = time.perf_counter()
            for body in bodies:
                _ask(connection, "/identify", body)
            print(
                f"/identify, {size:,} a request:",
                f"{count / (time.perf_counter() - started):,.0f}/s",
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=1_000_000)
    parser.add_argument("--only-export", action="store_true")
    options = parser.parse_args()
    sources = read_sources(DATA)
    lines = list(dict.fromkeys(mixed_posts(sources, 10_000, 1.0)))
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        corpus = build(lines, options.documents, Path(scratch))
        print(f"export: {ysyry('export', Path(scratch, 'plain'), '--corpus', corpus)}", flush=True)
        if options.only_export:
            return
        excluded = ("--exclude", *(DATA / "parallel").glob("*.dev.*"))
        cost = ysyry("export", Path(scratch, "clean"), "--corpus", corpus, *excluded)
        print(f"export without the dev sets: {cost}")
        _identify(mixed_posts(sources, 200_000, 0.03))
        print("\n| Request | First, ms | Median | 95th percentile |\n| --- | --- | --- | --- |")
        _duckdb(corpus, queries := _queries(lines))
        _search("no index", queries, "--corpus", corpus)
        with servers.opensearch(servers.free_port()) as address:
            indexed = ("--corpus", corpus, "--elasticsearch", f"http://{address}")
            print(f"indexing: {ysyry('indexer', '--once', *indexed)}")
            _search("index", queries, *indexed)


if __name__ == "__main__":
    main()
