"""Posts a second from each kind of archive, as whole commands: `python -m benchmarks.archives`."""

import json
import statistics
import tempfile
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from benchmarks.ingest import embedded
from benchmarks.stream import DATA, machine, mixed_posts
from ysyry.training.aligner import read_collections
from ysyry.training.langid import read_sources

_POSTS, _RUNS = 300_000, 3


def _real(name: str) -> list[Any]:
    return list(map(json.loads, (DATA / "api" / name).read_bytes().splitlines()))


def _payloads(texts: list[str]) -> dict[str, Iterator[Any]]:
    """Real payloads at their real size, with the stream's texts and new ids."""
    posts = [
        {"id": str(n), "id_str": str(n), "text": text} for n, text in enumerate(texts, 15 * 10**17)
    ]
    short = ("extended_tweet", "retweeted_status", "referenced_tweets")
    [page] = _real("twitter-v2/noflat.jsonl")
    events = _real("bluesky-jetstream/events.jsonl")

    def filled(models: list[Any], some: list[Any]) -> Iterator[Any]:
        return (model | dict.fromkeys(short) | post for post, model in zip(some, cycle(models)))

    def event(model: Any, post: Any) -> Any:
        commit = model["commit"]
        record = commit["record"] | {"text": post["text"]}
        return model | {"commit": commit | {"rkey": post["id"], "record": record}}

    created = [e for e in events if "text" in e.get("commit", {}).get("record", {})]
    return {
        "X v1.1": filled(_real("twitter-v1/tweets.jsonl"), posts),
        "X v2 pages": (
            page | {"data": list(filled(page["data"], posts[start : start + 100]))}
            for start in range(0, len(posts), 100)
        ),
        "Jetstream": map(event, cycle(created), posts),
    }


def _report(name: str, count: int, path: Path) -> None:
    files = list(path.iterdir()) if path.is_dir() else [path]
    size = sum(file.stat().st_size for file in files) / 1e6
    median = statistics.median(embedded(path).seconds for _ in range(_RUNS))
    print(
        f"| {name} | {count:,} | {size:,.0f} | {median:.2f} | {count / median:,.0f} |", flush=True
    )


def main() -> None:
    texts = mixed_posts(read_sources(DATA), _POSTS, 0.03)
    collections = read_collections(DATA / "parallel").values()
    pairs = [(f"{gn} {n}", es) for n in range(4) for lines in collections for gn, es in lines]
    print(f"{machine()}; median of {_RUNS}\n\n| Archive | Records | MB | Seconds | A second |")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "archive")
        for name, payloads in _payloads(texts).items():
            with path.open("w") as file:
                file.writelines(json.dumps(payload) + "\n" for payload in payloads)
            _report(name, len(texts), path)
        units = (
            f'<tu><tuv xml:lang="gn"><seg>{escape(gn)}</seg></tuv>'
            f'<tuv xml:lang="es"><seg>{escape(es)}</seg></tuv></tu>\n'
            for gn, es in pairs
            if (gn + es).isprintable()
        )
        path.write_text(f"<tmx><body>{''.join(listed := list(units))}</body></tmx>", "utf-8")
        _report("TMX", len(listed), path)
        (folder := Path(scratch, "sides")).mkdir()
        for side, code in enumerate(("gn", "es")):
            (folder / f"all.{code}").write_text("\n".join(pair[side] for pair in pairs), "utf-8")
        _report("Line-aligned", len(pairs), folder)


if __name__ == "__main__":
    main()
