"""Hearing that a kernel is being compiled, which takes seconds, without loading numba to listen."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar

COMPILING = "compiling for this machine (first use only)"

listener: ContextVar[Callable[[], None]] = ContextVar("listener", default=lambda: None)


@contextlib.contextmanager
def on_compile(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` whenever this thread compiles within the block. An inner block takes over."""
    token = listener.set(notify)
    try:
        yield
    finally:
        listener.reset(token)
