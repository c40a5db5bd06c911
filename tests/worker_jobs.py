"""Jobs that the worker's tests send to it."""

import os
import time
from pathlib import Path


def echo(**arguments):
    print("chatter that must not reach the reply", flush=True)
    return arguments | {"pid": os.getpid()}


def die():
    os._exit(3)


def hang(started=None):
    """Run for a long time, touching the file `started` as a sign of life."""
    for _ in range(3000):
        if started:
            Path(started).touch()
        time.sleep(0.02)


def refuse():
    raise ValueError("face 3: it is inside out")


def allocate(count):
    return {"count": len(bytes(count))}
