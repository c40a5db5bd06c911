"""Spreading work that releases the GIL over the processor's cores."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")
Task: TypeAlias = Callable[[Callable[[], bool]], None]  # It is given a way to ask whether to go on.

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
WORKERS = min(_CORES or 1, 16)


def in_parallel(work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    """`work(job)` for each job, in order. The earliest job's exception is the one raised."""
    return list(as_ready(work, jobs))


def as_ready(work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
    """`in_parallel` for a caller that uses each result while later ones are being made."""
    if len(jobs) < 2 or WORKERS < 2:
        yield from map(work, jobs)
        return
    from concurrent.futures import ThreadPoolExecutor

    # A few jobs all start at once, or the last would run alone while the other cores stood idle.
    threads = len(jobs) if len(jobs) <= 2 * WORKERS else WORKERS
    with ThreadPoolExecutor(threads) as pool:  # One per call: safe to nest, and after a fork.
        yield from pool.map(work, jobs)


def in_background(tasks: Sequence[Task], name: str) -> threading.Thread:
    """One after another. When the program ends, they are told to raise `InterruptedError`."""

    def work() -> None:
        with contextlib.suppress(InterruptedError):
            for task in tasks:
                task(threading.main_thread().is_alive)

    thread = threading.Thread(target=work, name=name)
    thread.start()
    return thread


def spans(count: int, least: int = 50_000) -> list[tuple[int, int]]:
    """`range(count)` as a (start, stop) for each worker that would get `least` items or more."""
    pieces = max(1, min(WORKERS, count // least))
    return list(pairwise(count * piece // pieces for piece in range(pieces + 1)))
