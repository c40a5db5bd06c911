"""The attributes that users' `__post_init__` methods derive from their fields.

A scene lacks the private ones, and those that are newer than it. None may go missing in silence.
"""

from __future__ import annotations

import copy
import dis
import inspect
import itertools
from functools import lru_cache
from typing import Any

from engine.saving.names import is_ours
from engine.schema import all_fields


def not_derivable(cls: Any) -> frozenset[str]:
    """The attributes that making one sets, and that cannot be made again from its fields."""
    method = getattr(cls, "__post_init__", None)
    first, then = _set_by(cls, "__init__"), _set_by(cls, "__post_init__")
    takes_more = then and method and len(inspect.signature(method).parameters) > 1
    return first | then if takes_more else first - then


def derive(made: Any) -> dict[str, Any]:
    """The attributes that a loaded object lacks. A spare copy makes them, and it is not changed."""
    cls: Any = type(made)
    expected = _set_by(cls, "__post_init__") | _set_by(cls, "__init__")
    missing = sorted(name for name in expected if not _has_own(made, name))
    if not missing:
        return {}
    for name in not_derivable(cls).intersection(missing):
        raise TypeError(f"{cls.__name__}.{name} is missing: make it a field with a default")
    spare, originals = copy.copy(made), {}
    for field in all_fields(cls):
        if type(value := getattr(made, field.name, None)) in (list, dict, set):
            object.__setattr__(spare, field.name, twin := copy.copy(value))
            originals[id(twin)] = twin, value
    spare.__post_init__()
    values = {name: getattr(spare, name) for name in missing if _has_own(spare, name)}
    return {name: originals.get(id(value), (0, value))[1] for name, value in values.items()}


def _has_own(made: Any, name: str) -> bool:
    if inspect.isdatadescriptor(getattr(type(made), name, None)):  # A slot or a property.
        return hasattr(made, name)
    return name in getattr(made, "__dict__", ())


@lru_cache(maxsize=1024)
def _set_by(cls: Any, method: str) -> frozenset[str]:
    """The attributes that a method assigns to its `self`, read from its code."""
    names = set()
    for base in itertools.filterfalse(is_ours, cls.__mro__):
        code = getattr(vars(base).get(method), "__code__", None)
        if code is None or code.co_filename == "<string>":  # A dataclass's own sets only fields.
            continue
        steps, own = list(dis.get_instructions(code)), code.co_varnames[:1]
        for before, step in itertools.pairwise(steps):
            target = before.argval[-1:] if isinstance(before.argval, tuple) else (before.argval,)
            if step.opname == "STORE_ATTR" and target == own:
                names.add(step.argval)
        for call, owner, name in zip(steps, steps[1:], steps[2:], strict=False):
            if (call.argval, owner.argval) == ("__setattr__", *own) and name.opname == "LOAD_CONST":
                names.add(name.argval)  # As a frozen dataclass does it.
    return frozenset(names)
