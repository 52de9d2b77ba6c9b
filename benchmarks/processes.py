"""Runs `ysyry` as users do, and measures it."""

import os
import re
import resource
import select
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

YSYRY = str(Path(sys.executable).with_name("ysyry"))


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def peak_megabytes(process: int | str = "self") -> float:
    """From Linux's own count. getrusage would include the peak of whoever started the process."""
    return _megabytes(process, "VmHWM")


def resident_megabytes(process: int) -> float:
    return _megabytes(process, "VmRSS")


def cpu_seconds(process: int) -> float:
    user, system = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _megabytes(process: int | str, field: str) -> float:
    with suppress(OSError, IndexError):
        status = Path(f"/proc/{process}/status").read_text()
        return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) / 1000
    return 0


@contextmanager
def running(*command: str) -> Iterator[int]:
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield process.pid
        finally:
            process.terminate()


def ysyry(*arguments: object) -> Cost:
    started, peak = time.perf_counter(), 0.0
    command = [YSYRY, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        # Looking more often would take a share of the cores. The wait ends as the process does.
        ending = os.pidfd_open(process.pid)
        while not select.select([ending], [], [], 0.03)[0]:
            peak = max(peak, peak_megabytes(process.pid))
        os.close(ending)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - started, peak)


def timed(*command: str | Path, given: str = "") -> tuple[float, str]:
    """CPU seconds, and the output."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    result = subprocess.run(command, input=given, check=True, capture_output=True, encoding="utf-8")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, result.stdout


@contextmanager
def serving(*arguments: object) -> Iterator[tuple[int, int]]:
    """The service's port and its process."""
    command = [YSYRY, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield int(next(iter(process.stderr or "")).rpartition(":")[2]), process.pid
        finally:
            process.terminate()
