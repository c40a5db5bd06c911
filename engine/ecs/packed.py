"""Components whose fields are rows of numpy columns."""

from __future__ import annotations

from typing import Any, ClassVar, Generic, Self, TypeVar, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray
from pyglm import glm

from engine.ecs.live import live
from engine.ecs.owned import Owned
from engine.errors import nearest
from engine.geometry.arrays import Ints, grown

T = TypeVar("T")


class Column(Generic[T]):
    """A field of a `Packed` component. Its default sets its shape and type; vectors are floats."""

    @overload
    def __init__(self: Column[glm.vec3], default: tuple[float, float, float]) -> None: ...
    @overload
    def __init__(self, default: T, dtype: DTypeLike | None = None) -> None: ...
    def __init__(self, default: Any, dtype: DTypeLike | None = None) -> None:
        self.default = np.array(default, dtype or (float if np.ndim(default) else None))
        if self.default.dtype.kind not in "biuf":
            raise TypeError(f"a column holds numbers or booleans, not {default!r}")

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.label = name, f"{owner.__name__}.{name}"

    @overload
    def __get__(self, component: None, owner: type) -> Self: ...
    @overload
    def __get__(self, component: Packed, owner: type) -> T: ...
    def __get__(self, component: Packed | None, owner: type) -> Any:
        if component is None:
            return self
        return self.decode(component._columns[self.name][component._row], component)

    def __set__(self, component: Packed, value: Any) -> None:
        array = np.asarray(self.encode(value))
        if array.shape != self.default.shape or array.dtype.kind not in "biuf":
            raise TypeError(f"{self.label} takes a value like {self.default.tolist()}: {value!r}")
        stored = array.astype(self.default.dtype) if self.check(array) else None
        if stored is None or (stored.dtype.kind != "f" and (stored != array).any()):
            raise ValueError(f"{self.label} cannot be {value!r}")
        component._columns[self.name][component._row] = stored

    def encode(self, value: Any) -> Any:
        return value

    def check(self, values: NDArray[Any]) -> bool:
        return not np.isnan(values).any()

    def decode(self, stored: Any, component: Packed) -> Any:
        if not stored.ndim:
            return stored.item()
        if stored.shape == (3,) and stored.dtype.kind == "f":
            return live(component, self.name, *stored.tolist())
        copy = stored.copy()
        copy.flags.writeable = False  # A write to it would be lost.
        return copy


class Packed(Owned):
    """The base of components that `world.arrays` can give as columns.

    Declare each field as `speed = Column(1.0)`; the constructor takes them in order or by name.
    """

    __slots__ = ("_columns", "_row")

    fields: ClassVar[dict[str, Column[Any]]] = {}

    def __init_subclass__(cls) -> None:
        declared = {k: v for base in reversed(cls.__mro__) for k, v in vars(base).items()}
        cls.fields = {k: v for k, v in declared.items() if isinstance(v, Column)}

    def __init__(self, *values: Any, **named: Any) -> None:
        self._columns = {name: field.default[None].copy() for name, field in self.fields.items()}
        self._row = 0
        if len(values) > len(self.fields):
            raise TypeError(f"{type(self).__name__} has only {len(self.fields)} fields")
        ordered = dict(zip(self.fields, values, strict=False))
        if twice := ordered.keys() & named.keys():
            raise TypeError(f"{type(self).__name__} was given {min(twice)!r} twice")
        for name, value in (ordered | named).items():
            if name not in self.fields:
                kind = type(self).__name__
                raise TypeError(f"{kind} has no field {name!r}{nearest(name, self.fields)}")
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        if not hasattr(type(self), name):
            kind = type(self).__name__
            raise AttributeError(f"{kind} has no field {name!r}{nearest(name, self.fields)}")
        object.__setattr__(self, name, value)

    def _own_columns(self) -> dict[str, NDArray[Any]]:
        return {name: column[[self._row]] for name, column in self._columns.items()}

    def __getstate__(self) -> tuple[Any, dict[str, Any]]:
        """A copy has the values, but no entity or row."""
        state: Any = super().__getstate__()
        return state[0], state[1] | {"_entity": 0, "_columns": self._own_columns(), "_row": 0}

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.fields)
        return f"{type(self).__name__}({fields})"


class Table:
    """One world's columns for one `Packed` type."""

    def __init__(self, packed: type[Packed]) -> None:
        self.fields = packed.fields
        self.names = tuple(packed.fields)
        self.columns = {name: field.default[None][:0] for name, field in packed.fields.items()}
        self._free: list[int] = []
        self._capacity = 0

    def attach(self, entity: int, component: Packed) -> None:
        if not self._free:
            old, self._capacity = self._capacity, max(16, 2 * self._capacity)
            self.columns.update({k: grown(v, self._capacity) for k, v in self.columns.items()})
            self._free.extend(range(self._capacity - 1, old - 1, -1))
        row = self._free.pop()
        for name, column in self.columns.items():
            column[row] = component._columns[name][0]
        component._columns, component._row = self.columns, row

    def detach(self, entity: int, component: Packed, replacing: bool) -> None:
        self._free.append(component._row)
        component._columns, component._row = component._own_columns(), 0

    @staticmethod
    def row_of(component: Packed) -> int:
        return component._row

    def read(self, name: str, rows: Ints) -> NDArray[Any]:
        return self.columns[name].take(rows, axis=0)

    def valid(self, name: str, values: NDArray[Any]) -> bool:
        return self.fields[name].check(values)

    def write(self, name: str, rows: Ints, values: NDArray[Any]) -> None:
        self.columns[name][rows] = values
