"""Loaded by every command that the tests start: only loopback may be reached or listened on."""

import socket
import sys


def guard(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto"):
        address = arguments[1]
        if isinstance(address, tuple) and address[0] not in ("127.0.0.1", "::1", "localhost"):
            raise RuntimeError(f"the tests forbid {event} on {address}")


def resolve(host, *arguments, resolve=socket.getaddrinfo, **options):
    """No name server is asked. Names under `.test` look public, and lead to loopback."""
    name = host.decode() if isinstance(host, bytes) else host
    if name and name.endswith(".test"):
        host = "127.0.0.1"
    elif name not in (None, "127.0.0.1", "::1", "localhost"):
        raise socket.gaierror(socket.EAI_NONAME, f"the tests forbid looking up {name}")
    return resolve(host, *arguments, **options)


class WithoutPandas:
    """The command does not need it, and Arrow would import it at every start."""

    @staticmethod
    def find_spec(name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name, name=name)


is_command = any(word.endswith("/ysyry") or "multiprocessing" in word for word in sys.orig_argv)
# Transformers looks for pandas, and takes the refusal for a broken install.
if is_command and "translator" not in sys.orig_argv:
    sys.meta_path.insert(0, WithoutPandas)
sys.addaudithook(guard)
socket.getaddrinfo = resolve
