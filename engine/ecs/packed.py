"""Components whose fields are rows of numpy columns."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray
from pyglm import glm

from engine.geometry.arrays import Ints, grown, take_rows
from engine.schema import Component, Field, Vec3Field
from engine.schema.record import set_entity
from engine.schema.vectors import live

T = TypeVar("T")


class Column(Field[T, Any]):
    """A field of a `Packed` component. Its default sets its shape and type; vectors are floats."""

    @overload
    def __init__(self: Column[glm.vec3], default: tuple[float, float, float], **more: Any): ...
    @overload
    def __init__(self, default: T, dtype: DTypeLike | None = None, **more: Any) -> None: ...
    def __init__(self, default: Any, dtype: DTypeLike | None = None, **more: Any) -> None:
        self._like = np.array(default, dtype or (float if np.ndim(default) else None))
        if self._like.dtype.kind not in "biuf":
            raise TypeError(f"a column holds numbers or booleans, not {default!r}")
        more = {"low": -math.inf, "high": math.inf, **more}
        super().__init__(default, **more)
        self.convert = self._convert

    def bind(self, owner: type, name: str, annotation: Any) -> Self:
        kind = glm.vec3 if self._like.shape == (3,) else type(self.unpack(self._like))
        return super().bind(owner, name, kind)

    def _convert(self, value: Any, label: str) -> Any:
        array, like = np.asarray(value), self._like
        if array.shape != like.shape or array.dtype.kind not in "biuf":
            raise TypeError(f"{label} takes a value like {like.tolist()}: {value!r}")
        stored = array.astype(like.dtype) if self.valid(array) else None
        if stored is None or (stored.dtype.kind != "f" and (stored != array).any()):
            raise ValueError(f"{label} cannot be {value!r}")
        return stored

    def pack(self, value: Any) -> Any:
        return np.asarray(value, self._like.dtype)

    def unpack(self, numbers: NDArray[Any]) -> Any:
        return numbers.tolist()

    def shown(self, owner: object, value: Any) -> Any:
        if self._like.shape == (3,) and self._like.dtype.kind == "f":
            return live(owner, self.name, *value)
        if self._like.ndim:
            value = self.pack(value)
            value.flags.writeable = False  # A write to it would be lost.
        return value


class Packed(Component):
    """The base of components that `world.arrays` can give as columns.

    Declare each field as `speed = Column(1.0)`; the constructor takes them in order or by name.
    """

    __slots__ = ("_columns", "_row")

    _first_rows: ClassVar[dict[str, NDArray[Any]]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._first_rows = {name: _first_row(each) for name, each in cls.fields.items()}
        for name in (k for k, row in cls._first_rows.items() if row.dtype.kind not in "biuf"):
            raise TypeError(f"{cls.__name__}.{name} is packed, and needs numbers as its default")

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        component = super().__new__(cls)
        component._keep({name: row.copy() for name, row in cls._first_rows.items()}, 0)
        return component

    if TYPE_CHECKING:

        def __init__(self, *values: Any, **named: Any) -> None: ...

    def _keep(self, columns: dict[str, NDArray[Any]], row: int) -> None:
        self._columns, self._row = columns, row

    def _cell(self, name: str) -> tuple[NDArray[Any], int]:
        if name in self._columns:
            return self._columns[name], self._row
        # A subclass's own field has no column in the table of the component that it counts as.
        return vars(self).setdefault(f"_{name}", self._first_rows[name].copy()), 0

    def get_field(self, declared: Field[Any, Any]) -> Any:
        column, row = self._cell(declared.name)
        return declared.unpack(column[row])

    def set_field(self, declared: Field[Any, Any], value: Any) -> None:
        column, row = self._cell(declared.name)
        column[row] = declared.pack(value)


def _first_row(declared: Field[Any, Any]) -> NDArray[Any]:
    """Its column, of one default. `speed: float = 1` must not make one of whole numbers."""
    row = np.array([declared.pack(declared.default)])
    is_float = isinstance(declared, Vec3Field) or "float" in str(declared.annotation)
    return row.astype(float) if is_float and row.dtype.kind == "i" and not declared.choices else row


class Table:
    """One world's columns for one `Packed` type."""

    def __init__(self, packed: type[Packed]) -> None:
        self.fields, self.names = packed.fields, tuple(packed.fields)
        self.columns = {name: row[:0] for name, row in packed._first_rows.items()}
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
        for name in component._columns.keys() - self.columns.keys():
            vars(component)[f"_{name}"] = component._columns[name]
        component._keep(self.columns, row)
        set_entity(component, entity)

    def detach(self, entity: int, component: Packed, replacing: bool) -> None:
        self._free.append(component._row)
        component._keep({k: column[[component._row]] for k, column in self.columns.items()}, 0)

    @staticmethod
    def row_of(component: Packed) -> int:
        return component._row

    def read(self, name: str, rows: Ints | slice) -> NDArray[Any]:
        column, declared = take_rows(self.columns[name], rows), self.fields[name]
        column.flags.writeable = not (declared.readonly or declared.changed)
        return column

    def valid(self, name: str, values: NDArray[Any]) -> bool:
        return self.fields[name].valid(values)

    def write(self, name: str, rows: Ints | slice, values: NDArray[Any]) -> None:
        self.columns[name][rows] = values
