"""The identifier beside its peers, on text that it never saw: `python -m benchmarks.langid`.

Trains the shipped recipe without the held-out text, then measures on that text.
"""

import argparse
import random
import statistics
import subprocess
import tempfile
import zipfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from benchmarks import held_out
from benchmarks.peers import Peer, peers
from benchmarks.processes import YSYRY
from benchmarks.stream import DATA, machine, seconds
from ysyry import langid
from ysyry.langid.model import Model
from ysyry.langid.tagger import CLASS_OF_STATE, STATES
from ysyry.training import langid as training
from ysyry.training.langid.data import Tagged
from ysyry.training.langid.examples import GUARANI_PRIOR

RUNS = 5


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))


def median_seconds(action: Callable[[], object]) -> float:
    return statistics.median(seconds(action) for _ in range(RUNS))


def lines(path: Path) -> list[str]:
    return path.read_text("utf-8").splitlines()


def is_guarani(model: Model, texts: list[str]) -> list[bool]:
    labels = langid.identify(texts, model)["label"]
    verdicts: list[bool] = pc.or_(pc.equal(labels, "gn"), pc.equal(labels, "jopara")).to_numpy()
    return verdicts


def compare(contenders: dict[str, Peer], split: held_out.Split, data: Path) -> None:
    formal, unlabelled = (
        lines(data / "parallel/flores.dev.gn"),
        lines(data / "unlabelled/paraguay-tweets.txt"),
    )
    stream = split.jopara_tweets + split.other_posts
    random.Random(0).shuffle(stream)
    header(
        "Identifier",
        f"Recall, {len(split.jopara_tweets):,} Jopara tweets",
        f"False positives, {len(split.other_posts):,} posts",
        f"Recall, {len(formal)} FLORES",
        f"Kept of {len(unlabelled)} doubtful tweets",
        "Posts a second",
    )
    for name, judge in contenders.items():
        formal_recall = np.mean(judge(formal))
        # No identifier here keeps anything between calls, so each run is a first pass.
        speed = len(stream) / median_seconds(partial(judge, stream))
        recall, false = np.mean(judge(split.jopara_tweets)), sum(judge(split.other_posts))
        row(
            name,
            f"{recall:.1%}",
            false,
            f"{formal_recall:.1%}",
            sum(judge(unlabelled)),
            f"{speed:,.0f}",
        )


def calibration(model: Model, split: held_out.Split) -> None:
    ours, theirs = (
        langid.identify(t, model)["score"].to_numpy()
        for t in (split.jopara_tweets, split.other_posts)
    )
    weight = GUARANI_PRIOR / (1 - GUARANI_PRIOR) * len(theirs) / len(ours)
    header("Score", "Texts", f"Share that is Guaraní, in a stream with {GUARANI_PRIOR:.0%}")
    for low, high in pairwise((0, 0.01, 0.1, 0.5, 0.9, 0.99, 1.01)):
        yes, no = (int(((side >= low) & (side < high)).sum()) for side in (ours, theirs))
        row(
            f"{low} to {min(high, 1)}",
            f"{yes + no:,}",
            f"{yes * weight / max(yes * weight + no, 1):.3f}",
        )


def tagging(model: Model, sentences: list[Tagged]) -> None:
    gold = np.array([CLASS_OF_STATE[STATES.index(state)] for s in sentences for state in s.states])
    found = np.array([tag for s in sentences for tag in langid.tag(s.tokens, model)])
    header("Class", "Tokens", "Precision", "Recall", "F1")
    weighted = 0.0
    for name in dict.fromkeys(CLASS_OF_STATE):
        right, true, said = (
            ((gold == name) & (found == name)).sum(),
            (gold == name).sum(),
            (found == name).sum(),
        )
        score = 2 * right / (true + said)
        weighted += score * true / len(gold)
        row(
            f"`{name}`",
            f"{true:,}",
            f"{right / max(said, 1):.3f}",
            f"{right / true:.3f}",
            f"{score:.3f}",
        )
    row("Weighted", f"{len(gold):,}", "", "", f"{weighted:.3f}")
    mixed = [s for s in sentences if "gn" in s.states]
    labels = langid.identify([s.line for s in mixed], model)["label"].to_pylist()
    expected = ["gn" if {"es", "mix"}.isdisjoint(s.states) else "jopara" for s in mixed]
    agreeing = sum(a == b for a, b in zip(labels, expected, strict=True))
    print(
        f"\n`gn` or `jopara` agrees with the token labels in {agreeing} of {len(mixed)} sentences"
    )


def other_texts(model: Model, data: Path) -> None:
    texts = {
        f"Relative: `{path.stem}`": lines(path) for path in sorted((data / "relatives").iterdir())
    }
    with zipfile.ZipFile(data / "thesis/parallel_april.zip") as archive:
        articles = [
            archive.read(name).decode().splitlines()
            for name in archive.namelist()
            if "/abc_" in name
        ]
    for side in ("es", "gn"):
        texts[f"Whole articles: `{side}`"] = [
            " ".join(s[4:] for s in a if s.startswith(f"{side}: ")) for a in articles
        ]
    header("Texts", "`gn`", "`jopara`", "`other`")
    for name, items in texts.items():
        counts = Counter(langid.identify(items, model)["label"].to_pylist())
        row(name, counts["gn"], counts["jopara"], counts["other"])


def latencies(model: Model, split: held_out.Split, sentences: list[Tagged]) -> None:
    header("Call", "Time")
    for name, texts in (
        ("another language", split.other_posts[::10]),
        ("Jopara", split.jopara_tweets),
    ):
        each = median_seconds(partial(_one_by_one, model, texts)) / len(texts)
        row(f"`identify`, one post in {name}", f"{each * 1e6:.0f} µs")
    long_text = " ".join(split.jopara_tweets * 120)
    for size in (10**6, 10**7):
        taken = median_seconds(partial(langid.identify, [long_text[:size]], model))
        row(f"`identify`, one Jopara text of {size:,} characters", f"{taken * 1e3:.0f} ms")
    tokens = [token for sentence in sentences for token in sentence.tokens]
    by_sentence = median_seconds(lambda: [langid.tag(s.tokens, model) for s in sentences])
    row("`tag`, a sentence a call", f"{len(tokens) / by_sentence:,.0f} tokens a second")
    at_once = median_seconds(lambda: langid.tag(tokens * 30, model))
    row(
        f"`tag`, {len(tokens) * 30:,} tokens in one call",
        f"{len(tokens) * 30 / at_once:,.0f} tokens a second",
    )
    with tempfile.TemporaryDirectory() as folder:
        for count, extra in (
            (1, []),
            (len(split.other_posts) * 10, []),
            (len(split.other_posts), ["--tokens"]),
        ):
            (path := Path(folder, "posts.txt")).write_text(
                "\n".join((split.other_posts * 10)[:count]), "utf-8"
            )
            command = [YSYRY, "identify", str(path), *extra]
            taken = median_seconds(
                partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)
            )
            row(
                f"`{' '.join(['ysyry identify', *extra])}`, whole command, posts: {count:,}",
                f"{taken:.2f} s",
            )


def _one_by_one(model: Model, texts: list[str]) -> None:
    for text in texts:
        langid.identify([text], model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--lid176", type=Path, help="fastText's lid.176.ftz or lid.176.bin")
    options = parser.parse_args()
    tagged = training.read_tagged(options.data)
    split = held_out.split(training.read_sources(options.data), tagged)
    tested = [sentence for sentence in tagged if sentence.collection == held_out.TAGGED_COLLECTION]
    model = training.train(
        split.training, [s for s in tagged if s.collection != held_out.TAGGED_COLLECTION]
    ).model
    print(f"{machine()}; threshold {model.threshold:.2f}; times are medians of {RUNS}")
    compare(
        {"ysyry": partial(is_guarani, model), **peers(options.data, options.lid176)},
        split,
        options.data,
    )
    calibration(model, split)
    tagging(model, tested)
    other_texts(model, options.data)
    latencies(model, split, tested)


if __name__ == "__main__":
    main()
