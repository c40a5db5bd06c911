"""The worker's side: take jobs from a pipe until the parent closes it."""

import contextlib
import faulthandler
import gc
import io
import os
import pkgutil
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from engine.formats.description.packing import Tree, receive, send

WORKER_VARIABLE = "SCENE_ENGINE_WORKER"
GREETING = b"scene-engine worker\n"


def serve_if_worker() -> None:
    """In a process started as the worker, serve and exit; in any other, return at once.

    A frozen program is its own worker, so its runtime hook calls this before the program starts.
    """
    if os.environ.get(WORKER_VARIABLE):
        _serve()


def _serve() -> NoReturn:
    try:
        gc.disable()  # A collection would walk the native libraries' miscounted objects.
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
        jobs, replies = io.FileIO(os.dup(0)), io.FileIO(os.dup(1), "w")
        silence = os.open(os.devnull, os.O_RDWR)
        for standard in (0, 1):  # What a library prints must not land in a reply.
            os.dup2(silence, standard)
        replies.write(b"\n" + GREETING)
        while True:
            job, _ = receive(jobs)
            # This watchdog is a C thread, so it fires even while native code holds the GIL.
            faulthandler.dump_traceback_later(job["seconds"], exit=True, file=silence)
            reply = _attempt(job, replies.fileno())
            faulthandler.cancel_dump_traceback_later()
            send(replies, reply)
            del job, reply
    finally:
        os._exit(0)  # Finalising those objects crashes.


def _attempt(job: Tree, replies: int) -> Tree:
    try:
        function = pkgutil.resolve_name(job["function"])
        with _confined(job["memory"], replies):
            return {"result": function(**job["arguments"])}
    except MemoryError:
        return {"error": "it asks for far more memory than a file of its size can need"}
    except ValueError as error:
        return {"error": str(error)}
    except Exception as error:
        return {"error": f"the reader failed: {type(error).__name__}: {error}"}


@contextlib.contextmanager
def _confined(memory: int, replies: int) -> Iterator[None]:
    """On Linux: allow `memory` more bytes, and die the moment that the parent does."""
    if sys.platform != "linux":
        yield
        return
    import fcntl
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    before = resource.getrlimit(resource.RLIMIT_AS)
    with contextlib.suppress(OSError, ValueError):  # No /proc, or a lower limit is in force.
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + memory, before[1]))
    # The pipe raises SIGIO, which is fatal, when its reading end closes.
    flags = fcntl.fcntl(replies, fcntl.F_GETFL)
    fcntl.fcntl(replies, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(replies, fcntl.F_SETFL, flags | os.O_ASYNC)
    try:
        yield
    finally:
        fcntl.fcntl(replies, fcntl.F_SETFL, flags)
        resource.setrlimit(resource.RLIMIT_AS, before)
