"""Runs `ysyry` in a process of its own, forked from one that has already done its imports."""

import multiprocessing
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["tests.preloaded"])


class Forked:
    """As much of `subprocess.Popen` as the tests use. `tampers` are first called in the child."""

    def __init__(self, arguments, folder, environment, log=None, tampers=()):
        self._scratch = tempfile.TemporaryDirectory(prefix="ysyry-output-")
        self._outputs = [log or Path(self._scratch.name, name) for name in ("out", "error")]
        reading, writing = _CONTEXT.Pipe(duplex=False)
        child = (list(map(str, arguments)), folder, environment, reading, self._outputs, tampers)
        self._process = _CONTEXT.Process(target=_run, args=child)
        with reading, writing:
            self._process.start()
            self.stdin = os.fdopen(os.dup(writing.fileno()), "wb")
        self.pid = self._process.pid

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.wait()

    def poll(self):
        return self._process.exitcode

    returncode = property(poll)

    def wait(self, timeout=None):
        self._process.join(timeout)
        assert self.poll() is not None, "it is still running"
        return self.poll()

    def communicate(self, stdin):
        with suppress(BrokenPipeError), self.stdin:
            self.stdin.write(stdin)
        self.wait()
        with self._scratch:
            return [path.read_bytes() for path in self._outputs]

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        if self.poll() is None:
            self._process.kill()


def _run(arguments, folder, environment, stdin, outputs, tampers):
    from ysyry.app.cli import main

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(stdin.fileno(), 0)
    sys.stdin = os.fdopen(0, closefd=False)
    for number, path in enumerate(outputs, start=1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), number)
    sys.argv = ["ysyry", *arguments]
    for tamper in tampers:
        tamper()
    main()
