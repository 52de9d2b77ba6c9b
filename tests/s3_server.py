"""moto's S3 on a loopback port, made to take one write at a time.

It checks a write's condition and then writes, in two steps, so two racing commits could both win.
"""

import sys
import threading
from contextlib import nullcontext

from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import run_simple

moto, writing = DomainDispatcherApplication(create_backend_app), threading.Lock()


def serve(request, respond):
    with writing if request["REQUEST_METHOD"] == "PUT" else nullcontext():
        return moto(request, respond)


if __name__ == "__main__":
    run_simple("127.0.0.1", int(sys.argv[1]), serve, threaded=True)
