"""Writes a snapshot, which appears whole or not at all."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import asdict
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ysyry.core.errors import YsyryError
from ysyry.core.records import VISIBLE_SENTENCE_PAIRS
from ysyry.storage.corpus import Corpus
from ysyry.storage.snapshots import eole
from ysyry.storage.snapshots import manifest as manifests
from ysyry.storage.snapshots.card import data_card
from ysyry.storage.snapshots.rows import REVIEWED, Rows
from ysyry.storage.snapshots.selection import EXPORTED_DOCUMENTS, SPLITS, Options
from ysyry.storage.snapshots.writers import SplitWriter
from ysyry.storage.table import until_settled

Json = dict[str, Any]


def export(corpus: Corpus, destination: Path, options: Options | None = None) -> Json:
    """Returns the manifest."""
    destination = destination.resolve()
    if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
        raise YsyryError(f"{destination} already holds something; export to a new or empty folder")
    destination.parent.mkdir(parents=True, exist_ok=True)
    with corpus.explaining_errors():
        return _export(corpus, destination, options or Options())


@until_settled
def _export(corpus: Corpus, destination: Path, options: Options) -> Json:
    """If `ysyry forget` erases the version that is being read, it starts again on the latest."""
    with tempfile.TemporaryDirectory(
        prefix=f".{destination.name}-", dir=destination.parent
    ) as work:
        staged = Path(work, "snapshot")
        manifest = _write(corpus, staged, Rows(options, Path(work)), options)
        (staged / "README.md").write_text(data_card(manifest), "utf-8", newline="\n")
        manifest = manifests.write(staged, manifest)
        for path in [*staged.rglob("*"), staged]:
            _make_durable(path)
            if path.is_file():
                path.chmod(path.stat().st_mode & 0o444)
        staged.replace(destination)
    _make_durable(destination.parent)
    return manifest


def _write(corpus: Corpus, folder: Path, rows: Rows, options: Options) -> Json:
    # Pairs are written after their articles, so they are pinned first.
    names = ("sentence_pairs", "documents", "near_misses")
    tables = {name: table for name in names if (table := corpus.shelf.find(name))}
    for table in tables.values():
        table.refresh()
    pairs = tables.get("sentence_pairs")
    contents = {
        "documents": (EXPORTED_DOCUMENTS, rows.documents(corpus.documents)),
        "sentence_pairs": (
            VISIBLE_SENTENCE_PAIRS,
            rows.pairs(pairs, corpus.documents) if pairs else (),
        ),
    }
    counts, origins = {}, Counter[tuple[str, ...]]()
    formats = tuple(dict.fromkeys([*options.formats, *["aligned"] * bool(pairs)]))
    for name, (schema, batches) in contents.items():
        counts[name] = _write_splits(folder, name, schema, batches, formats, origins)
    if counts["sentence_pairs"]["train"]:
        eole.write_configs(folder, has_validation=counts["sentence_pairs"]["validation"] > 0)
    reviewed = rows.reviewed([table for table in tables.values() if table is not pairs])
    if len(reviewed):
        named = reviewed.drop_columns("split").append_column(
            "split", pa.array(SPLITS).take(reviewed["split"])
        )
        pq.write_table(named.cast(REVIEWED).combine_chunks(), folder / "reviewed.parquet")
    return {
        "format_version": manifests.SNAPSHOT_VERSION,
        "ysyry_version": version("ysyry"),
        "corpus": corpus.documents.identity,
        "corpus_version": corpus.documents.version,
        "sentence_pairs_version": pairs and pairs.version,
        **counts,
        "reviewed": len(reviewed),
        "merged_duplicates": rows.left_out["documents"]["duplicate"],
        "left_out": {name: dict(sorted((+why).items())) for name, why in rows.left_out.items()},
        "options": _described(options),
        **_provenance(origins, options),
    }


def _write_splits(
    folder: Path,
    name: str,
    schema: pa.Schema,
    batches: Iterable[pa.Table],
    formats: tuple[str, ...],
    origins: Counter[tuple[str, ...]],
) -> dict[str, int]:
    keys = [key for key in ("source", "licence", "model", "wordlist") if key in schema.names]
    with ExitStack() as stack:
        writers = [
            stack.enter_context(closing(SplitWriter(folder, name, split, schema, formats)))
            for split in SPLITS
        ]
        for rows in batches:
            for number, writer in enumerate(writers):
                writer.write(rows.filter(pc.equal(rows["split"], number)))
            for row in rows.group_by(keys).aggregate([([], "count_all")]).to_pylist():
                described = (
                    row.get(key) or "" for key in ("source", "licence", "model", "wordlist")
                )
                origins[(name, *described)] += row["count_all"]
    return {split: writer.count for split, writer in zip(SPLITS, writers, strict=True)}


def _described(options: Options) -> Json:
    excluded = [
        {"name": name, "texts": len(texts), "sha256": sha256("\n".join(texts).encode()).hexdigest()}
        for name, texts in sorted(options.excluded.items())
    ]
    return vars(options) | {"filters": asdict(options.filters), "excluded": excluded}


def _provenance(origins: Counter[tuple[str, ...]], options: Options) -> Json:
    sources: dict[tuple[str, str], Json] = {}
    models: dict[str, set[str]] = {"identifier": set(), "wordlist": set(), "aligner": set()}
    for (table, source, licence, model, wordlist), count in sorted(origins.items()):
        empty = {"source": source, "licence": licence or None, "documents": 0, "sentence_pairs": 0}
        sources.setdefault((source, licence), empty)[table] += count
        models["identifier" if table == "documents" else "aligner"].add(model)
        models["wordlist"].add(wordlist)
    if options.spelling:
        from ysyry.core.archives import version as version_of
        from ysyry.spelling.model_file import MODEL_FILE, SHIPPED

        models["spelling"] = {version_of(SHIPPED / MODEL_FILE)}
    return {
        "sources": [sources[key] for key in sorted(sources)],
        "models": {name: sorted(versions - {""}) for name, versions in models.items()},
    }


def _make_durable(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
