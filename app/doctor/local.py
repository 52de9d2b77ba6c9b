"""The checks that contact nothing."""

import os
from collections.abc import Iterator
from pathlib import Path

import click
from platformdirs import user_state_path

from ysyry.app import daemon, options
from ysyry.app.doctor.findings import Note, SetUp, is_writable, mended_by
from ysyry.core import settings_file
from ysyry.core.errors import YsyryError
from ysyry.core.settings import (
    CorpusSettings,
    DaemonSettings,
    KafkaSettings,
    SearchSettings,
    TokenSettings,
)
from ysyry.core.urls import is_exposed
from ysyry.langid import model_file as identifier_file
from ysyry.langid.wordlist import load_wordlist
from ysyry.parallel import model_file as aligner_file
from ysyry.producers.http import checked_token
from ysyry.spelling import model_file as restorer_file

_CHOICES = {"YSYRY_FILTER": options.FILTERS, "YSYRY_LOG_FORMAT": daemon.LOG_FORMATS}


def settings(set_up: SetUp) -> Iterator[Note]:
    file = set_up.file
    for complaint in settings_file.unknown_variables():
        yield Note("failed", complaint, "Rename the variable, or unset it")
    for variable, choices in _CHOICES.items():
        if file.get(variable) not in (None, *choices):
            raise YsyryError(f"{file.place_of(variable)}: expected {' or '.join(choices)}")
    try:
        daemon.address_of(file.get("YSYRY_MONITOR") or "0")
    except click.BadParameter as error:
        raise YsyryError(f"{file.place_of('YSYRY_MONITOR')}: {error.message}") from None
    for kind in (CorpusSettings, DaemonSettings):
        kind.load()
    yield Note("ok", f"read {file.path}" if file.path else "no file; the environment and defaults")


def models(set_up: SetUp) -> Iterator[Note]:
    model, wordlist = (set_up.file.get(f"YSYRY_{name}") for name in ("MODEL", "WORDLIST"))
    reinstall = "Install ysyry again"
    with mended_by("Correct `model`, or unset it for the shipped one" if model else reinstall):
        identifier_file.load_model(model or identifier_file.SHIPPED)
    with mended_by(
        "Correct `wordlist`, or unset it for the shipped one" if wordlist else reinstall
    ):
        load_wordlist(Path(wordlist or identifier_file.SHIPPED))
    with mended_by(reinstall):
        aligner_file.shipped_model()
        restorer_file.shipped_model()
    own = f"identifier ({model or 'shipped'}), word list ({wordlist or 'shipped'})"
    yield Note("ok", f"the {own}, aligner and spelling restorer load")


def state(set_up: SetUp) -> Iterator[Note]:
    folder = Path((given := set_up.file.get("YSYRY_STATE")) or user_state_path("ysyry"))
    if is_writable(folder):
        yield Note("ok", f"collectors can keep their cursors in {folder}")
    else:
        problem = f"collectors cannot write to {folder}"
        yield Note("failed" if given else "warning", problem, "Set `state` to a writable folder")


def credentials(set_up: SetUp) -> Iterator[Note]:
    """Those of the broker and the index are tried by their own checks."""
    file, tokens = set_up.file, TokenSettings.load()
    with mended_by("Copy the token again, whole and on one line"):
        if tokens.x_token:
            checked_token(tokens.x_token.get_secret_value(), "X")
        for host, token in tokens.by_instance().items():
            checked_token(token, host)
    has_secret = any(name in file.values for name in settings_file.SECRETS)
    if file.path and has_secret and os.name == "posix" and file.path.stat().st_mode & 0o004:
        yield Note("warning", f"every user can read {file.path}", f"chmod o-r {file.path}")
    if set_up.brokers and KafkaSettings.load(brokers=set_up.brokers).protocol == "SASL_PLAINTEXT":
        yield Note("warning", "Kafka's login travels unencrypted", "Use SASL_SSL")
    if url := set_up.search_url:
        search = SearchSettings.load(url=url)
        if (search.password or search.api_key) and _is_in_the_clear(url):
            yield Note("warning", "the index's login travels unencrypted", "Use an https:// URL")
    if given := [name for name in settings_file.SECRETS if file.get(name)]:
        untried = "; no source was contacted" if tokens.x_token or tokens.mastodon_tokens else ""
        yield Note("ok", f"well formed: {', '.join(given)}{untried}")
    else:
        yield Note("skipped", "none is set; X needs `x_token`, and the other sources none")


def _is_in_the_clear(url: str) -> bool:
    try:
        return is_exposed(url if "://" in url else f"http://{url}")
    except ValueError:
        return False
