"""Declaring numba kernels. Importing this loads numba, so do it only when there is work for one.

A kernel has one signature and allocates nothing, which keeps its first compilation short.
numba checks no bounds: the caller of a kernel answers for every index that it passes in.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import event

from engine.geometry.compiling import listener

Compiled = Callable[..., Any]

# Without the runtime, passing an array to a step does not touch its reference count.
_OPTIONS: dict[str, Any] = {
    "nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True,
}  # fmt: skip
INT = numba.int64


def reads(dtype: type, dimensions: int = 1) -> Any:
    """The type of a contiguous array that a kernel only reads."""
    return writes(dtype, dimensions).copy(readonly=True)


def writes(dtype: type, dimensions: int = 1) -> Any:
    """The type of a contiguous array that a kernel may write."""
    return numba.types.Array(numba.from_dtype(np.dtype(dtype)), dimensions, "C")


def kernel(*arguments: Any) -> Callable[[Compiled], Compiled]:
    """Compile a function for these argument types, or load it from numba's disk cache."""

    def build(function: Compiled) -> Compiled:
        with event.install_listener("numba:compile", _Announcer()):
            try:
                compiled: Compiled = numba.njit([arguments], cache=True, **_OPTIONS)(function)
            except Exception:  # The cache is damaged, or there is nowhere to keep it.
                compiled = numba.njit([arguments], **_OPTIONS)(function)
        return compiled

    return build


def step(function: Compiled) -> Compiled:
    """A part of a kernel. Keep it in that kernel's file: numba watches no other for changes."""
    options: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    compiled: Compiled = numba.njit(**options)(function)
    return compiled


class _Announcer(event.Listener):
    def on_start(self, _: object) -> None:
        listener.get()()

    def on_end(self, _: object) -> None:
        pass
