"""The `ysyry` command. Each command imports what it needs when it runs, to start quickly."""

import atexit
import gc
import logging
import os
import sys

import click

from ysyry.app import (
    align_command,
    collect_commands,
    corpus_commands,
    crawl_commands,
    daemon_commands,
    doctor_command,
    evaluate_command,
    export_command,
    forget_command,
    ingest_command,
    language_commands,
    search_commands,
    settings_option,
    spelling_commands,
    translate_command,
    translator_command,
    vector_commands,
)
from ysyry.core import logs
from ysyry.core.errors import YsyryError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="ysyry")
def cli() -> None:
    """Collects Guaraní and Jopara text into a searchable corpus."""


for command in (
    ingest_command.ingest,
    collect_commands.collect,
    crawl_commands.discover,
    language_commands.identify,
    align_command.align,
    spelling_commands.spell,
    translate_command.translate,
    language_commands.train,
    evaluate_command.evaluate,
    vector_commands.explore,
    search_commands.search,
    search_commands.concordance,
    search_commands.frequencies,
    corpus_commands.stats,
    corpus_commands.pairs,
    corpus_commands.rejects,
    export_command.export,
    forget_command.forget,
    corpus_commands.reprocess,
    daemon_commands.worker,
    daemon_commands.indexer,
    daemon_commands.serve,
    doctor_command.doctor,
):
    cli.add_command(command)
language_commands.train.add_command(spelling_commands.spelling)
language_commands.train.add_command(vector_commands.vectors)
language_commands.train.add_command(translator_command.translator)


def main() -> None:
    # Nothing here multiplies large matrices, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing Numba makes a great many lasting objects. Collecting among them, on the way in and
    # again at exit, would slow every short command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    logs.configure()
    settings_option.add_to(cli)
    try:
        cli(prog_name="ysyry")
    except (YsyryError, OSError) as error:
        if logs.is_json():
            logging.getLogger(__name__).critical("%s", error)
            sys.exit(1)
        sys.exit(logs.masked(f"Error: {error}"))
