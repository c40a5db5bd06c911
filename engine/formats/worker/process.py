"""The parent's side: one long-lived process runs the native readers, which leak and can crash."""

import atexit
import importlib.util
import os
import subprocess
import sys
import threading
import time
from io import RawIOBase
from pathlib import Path
from typing import cast

from engine.errors import AssetError, import_extra
from engine.formats.description.packing import Tree, receive, send
from engine.formats.worker.serving import GREETING, WORKER_VARIABLE

# What one job may take: a base, and a share for each byte of its file.
BASE_SECONDS, SECONDS_PER_BYTE = 20.0, 5 / 2**20
BASE_MEMORY, MEMORY_PER_BYTE = 2**30, 256
# A worker leaks in proportion to the bytes that it handles, plus a little for each file.
RETIRE_AFTER_BYTES, LEAK_PER_JOB = 32 * 2**20, 16 * 2**10

_START = """
import importlib.machinery, importlib.util, sys
sys.path[:0] = sys.argv[2:]
spec = importlib.machinery.PathFinder.find_spec("engine", sys.argv[1:2])
if spec:
    sys.modules["engine"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["engine"])
from engine.formats.worker import serve_if_worker
serve_if_worker()
"""


class _Worker:
    def __init__(self) -> None:
        environment = os.environ | {
            WORKER_VARIABLE: "1",
            "PYTHONPATH": "",  # `_command` passes it on, less the current folder.
            "OPENBLAS_NUM_THREADS": "1",
        }
        self.process = subprocess.Popen(
            _command(),
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.jobs = cast(RawIOBase, self.process.stdin)
        self.replies = cast(RawIOBase, self.process.stdout)
        self.ready, self.handled = False, 0

    def await_greeting(self) -> None:
        # Start-up hooks may have printed something before it.
        self.ready = self.ready or GREETING in iter(self.replies.readline, b"")

    def close_pipes(self) -> None:
        self.jobs.close()
        self.replies.close()


_lock, _exiting = threading.Lock(), threading.Event()
_worker: _Worker | None = None


def require_library(module: str, extra: str, purpose: str) -> None:
    """Say how to install a missing library, without loading a present one into this process."""
    if importlib.util.find_spec(module) is None:
        import_extra(module, extra, purpose)


def run(function: str, arguments: Tree, path: Path, size: int) -> Tree:
    """Call "module:function" in the worker, for the file at `path` of `size` bytes.

    Any failure, a crash or a hang included, raises `AssetError`. Threads take turns.
    """
    if os.environ.get(WORKER_VARIABLE):  # Else each copy of the program would start another.
        raise AssetError(path, "a frozen program must first call serve_if_worker()")
    job = {
        "function": function,
        "arguments": arguments,
        "seconds": BASE_SECONDS + size * SECONDS_PER_BYTE,
        "memory": BASE_MEMORY + size * MEMORY_PER_BYTE,
    }
    with _lock:
        used = _worker is not None
        reply = _exchange(job, path, size)
        if reply is None and used and not _exiting.is_set():  # An earlier file may be to blame.
            reply = _exchange(job, path, size)
    if reply is None:
        raise AssetError(path, "the reader crashed: the file is damaged; export it again")
    if "error" in reply:
        raise AssetError(path, reply["error"])
    return cast(Tree, reply["result"])


def stop() -> None:
    """End the worker. The next job starts a new one."""
    with _lock:
        _retire()


def _exchange(job: Tree, path: Path, size: int) -> Tree | None:
    """The reply, or None if the worker died."""
    global _worker
    worker, keep, started = _worker or _Worker(), False, time.monotonic()
    _worker = worker
    try:
        worker.await_greeting()
        if not worker.ready:
            raise AssetError(path, f"the reader's process did not start: {sys.executable}")
        started = time.monotonic()
        send(worker.jobs, job)
        reply, reply_size = receive(worker.replies)
        worker.handled += size + reply_size + LEAK_PER_JOB
        keep = worker.handled < RETIRE_AFTER_BYTES
        return reply
    except (EOFError, OSError, ValueError):  # The last: a pipe was closed at exit.
        if time.monotonic() - started < job["seconds"]:
            return None
        cause = f"the reader gave up after {job['seconds']:.0f} s: the file is damaged"
        raise AssetError(path, cause) from None
    finally:
        if not keep:  # After Ctrl-C too: the next job must not get this one's reply.
            _retire()


def _command() -> list[str]:
    if getattr(sys, "frozen", False):
        return [sys.executable]
    # A folder of downloaded models may hold a numpy.py, so the current one is never searched.
    folders = [entry for entry in map(Path, sys.path) if entry.is_absolute()]
    searched = [str(entry) for entry in folders if entry.resolve() != Path().resolve()]
    return [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[3]), *searched]


def _retire() -> None:
    global _worker
    worker, _worker = _worker, None
    if worker:
        worker.process.kill()
        worker.close_pipes()
        worker.process.wait()


def _disown() -> None:
    """A forked child gets a worker of its own, and leaves its parent's alone."""
    global _worker, _lock
    if _worker:
        _worker.close_pipes()
        _worker.process.returncode = 0
    _worker, _lock = None, threading.Lock()


@atexit.register
def _shut_down() -> None:
    _exiting.set()
    _retire()  # Without the lock, which a background load may hold.


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown)
