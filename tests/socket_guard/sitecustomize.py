"""Loaded by every command that the tests start: only loopback may be reached or listened on."""

import sys


def guard(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto"):
        address = arguments[1]
        if isinstance(address, tuple) and address[0] not in ("127.0.0.1", "::1", "localhost"):
            raise RuntimeError(f"the tests forbid {event} on {address}")


sys.addaudithook(guard)
