"""Calling C functions of the graphics driver, each described by a short signature."""

import ctypes
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

C_TYPES: dict[str, Any] = {
    "v": None,
    "b": ctypes.c_ubyte,
    "i": ctypes.c_int,
    "u": ctypes.c_uint,
    "f": ctypes.c_float,
    "z": ctypes.c_ssize_t,
    "p": ctypes.c_void_p,
    "s": ctypes.c_char_p,
}
_PROTOTYPE = getattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE)


class Library:
    """C functions as attributes, each linked when first asked for. One for each API and process.

    `signatures` maps "result:arguments", in the letters of `C_TYPES`, to the names that have it.
    `locate` gives a function's address. A function that the driver lacks raises `OSError`.
    Those that are `unconverted` cost a third as much to call, but take only None and Python's own
    integers that fit a C `int`: never numpy's.
    """

    def __init__(
        self,
        locate: Callable[[str], int | None],
        signatures: Mapping[str, str],
        unconverted: str = "",
    ) -> None:
        self._locate, self._unconverted = locate, unconverted.split()
        self.signatures = {name: key for key, names in signatures.items() for name in names.split()}

    def __getattr__(self, name: str) -> Any:
        if name not in self.signatures:
            raise AttributeError(f"{name} is not declared in engine.gpu")
        if not (address := self._locate(name)):
            raise OSError(f"the driver has no {name}")
        types = [C_TYPES[letter] for letter in self.signatures[name].replace(":", "")]
        # Only cdecl takes undeclared arguments. On 64-bit Windows it is the same as stdcall.
        prototype = ctypes.CFUNCTYPE(types[0]) if name in self._unconverted else _PROTOTYPE(*types)
        function = vars(self)[name] = prototype(address)
        return function


def exported(library: str, name: str) -> int | None:
    """A function's address in a shared library. Raises `OSError` if there is no such library."""
    return ctypes.cast(getattr(_load(library), name, 0), ctypes.c_void_p).value


def integers(*values: int) -> ctypes.Array[ctypes.c_int]:
    """A C array, to pass a list of values or to receive some."""
    return (ctypes.c_int * len(values))(*values)


@cache
def _load(library: str) -> ctypes.CDLL:
    return ctypes.CDLL(library)
