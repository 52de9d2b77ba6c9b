"""Whether this process's work is moving, and whether what it depends on answers.

Each part of a daemon beats as it works, and is stuck if its next beat is late. An outage is not
that: a part that waits for a server goes on beating, and reports a problem instead.
"""

import logging
import os
import time
from typing import NoReturn

from ysyry.core.errors import YsyryError

_due: dict[str, float] = {}
_problems: dict[str, str | None] = {}

_log = logging.getLogger(__name__)


def beat(part: str, rest: float = 0.0) -> None:
    """`rest` is how long it is about to wait on purpose."""
    _due[part] = time.monotonic() + rest


def report(dependency: str, problem: object = None) -> None:
    """The daemon is not ready while any dependency's last report has a problem."""
    _problems[dependency] = None if problem is None else str(problem)


def stuck(patience: float) -> dict[str, str]:
    now = time.monotonic()
    return {
        part: f"no progress for {now - due:.0f} s"
        for part, due in _due.copy().items()
        if now - due > patience
    }


def problems() -> dict[str, str]:
    if not _problems:
        return {"daemon": "starting"}
    return {name: problem for name, problem in _problems.copy().items() if problem is not None}


def abort(error: Exception, consequence: str = "Stopping") -> NoReturn:
    """Ends the process from any thread, whatever the others are waiting for."""
    trace = None if isinstance(error, YsyryError) else error
    _log.critical("%s. %s", error, consequence, exc_info=trace)
    os._exit(1)
