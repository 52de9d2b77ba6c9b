"""Examines a set-up without changing it."""

from concurrent.futures import ThreadPoolExecutor

from ysyry.app import options
from ysyry.app.doctor import local, servers
from ysyry.app.doctor.findings import Finding, SetUp, findings_of
from ysyry.core import settings_file
from ysyry.core.errors import YsyryError

_CHECKS = {
    "settings": local.settings,
    "corpus": servers.corpus,
    "broker": servers.broker,
    "index": servers.index,
    "models": local.models,
    "state": local.state,
    "credentials": local.credentials,
}


def examine(
    corpus: str | None, kafka: str | None, url: str | None, seconds: float
) -> list[Finding]:
    """What is None comes from the settings."""
    try:
        file = settings_file.current()
    except YsyryError as error:
        return [
            Finding("settings", "failed", str(error), "Mend that, and the other checks can run")
        ]
    set_up = SetUp(
        file,
        corpus or file.get("YSYRY_CORPUS") or options.DEFAULT_CORPUS,
        file.get("YSYRY_KAFKA") if kafka is None else kafka,
        file.get("YSYRY_ELASTICSEARCH") if url is None else url,
        seconds,
    )
    # Together, so that servers that are down are waited for once.
    with ThreadPoolExecutor(len(_CHECKS)) as pool:
        started = [pool.submit(findings_of, name, check, set_up) for name, check in _CHECKS.items()]
    return [finding for check in started for finding in check.result()]
