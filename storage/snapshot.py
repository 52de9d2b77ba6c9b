"""Exports one version of the corpus as plain Parquet, split for training."""

import json
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ysyry.core.digests import digest
from ysyry.core.errors import YsyryError
from ysyry.core.keys import text_keys
from ysyry.core.records import SENTENCE_PAIRS, VISIBLE_DOCUMENTS
from ysyry.storage.corpus import Corpus

SNAPSHOT_VERSION = 1
SPLITS = ("train", "validation", "test")
_SPLIT_OF_TENTH = np.array([0] * 8 + [1, 2])
_BATCH_ROWS = 65_536
# A page gives only its Guaraní paragraphs, and `excerpt` says so.
_EXPORTED = VISIBLE_DOCUMENTS.set(
    VISIBLE_DOCUMENTS.get_field_index("excerpt"), pa.field("excerpt", pa.bool_())
)
# Sorted by text, copies stand side by side with the earliest first.
_ORDERED = """
    SELECT * FROM (
        SELECT * REPLACE (coalesce(excerpt, text) AS text, excerpt IS NOT NULL AS excerpt)
        FROM documents WHERE label IN ('gn', 'jopara')
    ) ORDER BY text, created_at NULLS LAST, id
"""


def export(corpus: Corpus, destination: Path) -> dict[str, Any]:
    """Write the snapshot, which appears whole or not at all, and return its manifest."""
    destination = destination.resolve()
    if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
        raise YsyryError(f"{destination} already holds something; export to a new or empty folder")
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(
        prefix=f".{destination.name}-", dir=destination.parent
    ) as work:
        staged = Path(work, "snapshot")
        for kind in ("documents", "sentence_pairs"):
            (staged / kind).mkdir(parents=True)
        with corpus.explaining_errors():
            counts, merged = _write_documents(corpus, staged / "documents", work)
        for split in SPLITS:
            pq.write_table(
                SENTENCE_PAIRS.empty_table(), staged / "sentence_pairs" / f"{split}.parquet"
            )
        manifest = {
            "format_version": SNAPSHOT_VERSION,
            "corpus_version": corpus.documents.version,
            "documents": counts,
            "merged_duplicates": merged,
            "sentence_pairs": dict.fromkeys(SPLITS, 0),
        }
        (staged / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n")
        staged.replace(destination)
    return manifest


def _write_documents(corpus: Corpus, folder: Path, spill: str) -> tuple[dict[str, int], int]:
    counts, merged = dict.fromkeys(SPLITS, 0), 0
    limits = {"memory_limit": "512MB", "temp_directory": spill}
    with duckdb.connect(config=dict(limits)) as database, ExitStack() as stack:
        database.register("documents", corpus.documents.scan(VISIBLE_DOCUMENTS.names))
        ordered = database.sql(_ORDERED)
        writers = [
            stack.enter_context(
                pq.ParquetWriter(folder / f"{split}.parquet", _EXPORTED, compression="zstd")
            )
            for split in SPLITS
        ]
        previous = pa.array([""])
        for batch in ordered.to_arrow_reader(_BATCH_ROWS):
            texts = batch["text"]
            unique = batch.filter(pc.not_equal(texts, pa.concat_arrays([previous, texts[:-1]])))
            previous, merged = texts[-1:], merged + len(batch) - len(unique)
            # By the words alone, so that near duplicates share a split and no split ever moves.
            tenths = digest(text_keys(unique["text"], words_only=True)).view(np.uint64) % 10
            for number, (split, writer) in enumerate(zip(SPLITS, writers, strict=True)):
                if len(rows := unique.filter(_SPLIT_OF_TENTH[tenths] == number)):
                    writer.write_batch(rows.cast(_EXPORTED))
                    counts[split] += len(rows)
    return counts, merged
