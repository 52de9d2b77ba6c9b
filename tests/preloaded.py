"""What `tests.forks` does once, and not for each command. Delta's threads cannot be forked."""

import gc
import importlib
import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
for name in (
    "app.cli",
    "producers.files",
    "producers.publisher",
    "producers.web.turns",
    "storage.indexer",
    "stream_processors.embedded",
    "stream_processors.pairing",
    "stream_processors.worker",
):
    importlib.import_module(f"ysyry.{name}")


def load_kernels():
    from tests.stories import STORIES
    from ysyry import langid, parallel
    from ysyry.core.keys import text_keys

    guarani, spanish = STORIES["bridge"]
    langid.identify(guarani)
    parallel.align(guarani, parallel.split_sentences(" ".join(spanish)))
    for exact in (False, True):
        text_keys(guarani, exact)


load_kernels()
gc.freeze()
