"""What a large corpus adds to the cost of ingesting: `python -m benchmarks.growth`."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.corpus import build
from benchmarks.ingest import write_inputs
from benchmarks.processes import ysyry
from benchmarks.stream import DATA, machine, mixed_posts
from ysyry.training.langid import read_sources


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=10_000_000)
    count, sources = parser.parse_args().documents, read_sources(DATA)
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        large = build(list(dict.fromkeys(mixed_posts(sources, 10_000, 1.0))), count, folder)
        for number, size in enumerate((100, 1_000_000) * 3, start=2):
            inputs = folder / f"posts-{number}"
            write_inputs(mixed_posts(sources, size, 0.03), inputs, first_id=number * 10**18)
            empty, full = (
                ysyry("ingest", inputs / "posts.jsonl", "--corpus", corpus)
                for corpus in (inputs / "corpus", large)
            )
            print(f"{size:,} posts: into an empty corpus {empty}; into the large one {full}")


if __name__ == "__main__":
    main()
