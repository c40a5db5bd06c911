"""What counts as a vector or a rotation, and the glm values that the engine hands out."""

from __future__ import annotations

import copyreg
import ctypes
import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, Protocol, TypeAlias

import numpy as np
from pyglm import glm

from engine.geometry.arrays import Floats


class _ScipyRotation(Protocol):
    def as_quat(self) -> Any: ...


Vector: TypeAlias = Sequence[float] | Floats | glm.vec3
Rotation: TypeAlias = Sequence[float] | Floats | glm.quat | glm.dquat | _ScipyRotation

QUATS = (glm.quat, glm.dquat)  # glm's own list w first.
LARGEST = 3.0e38  # Anything larger becomes infinite as a float32.
_AXES = {letter: index % 3 for index, letter in enumerate("xyzrgbstp")}


def xyz(value: Vector, what: str = "a vector") -> tuple[float, float, float]:
    """Three finite floats, or an error that names `what`."""
    try:
        x, y, z = value
        finite = math.hypot(x, y, z) < LARGEST
    except OverflowError:
        finite = False
    except (TypeError, ValueError):
        raise TypeError(f"{what} takes three numbers, not {value!r}") from None
    if not finite:
        raise ValueError(f"{what} must be finite, not {value!r}")
    return float(x), float(y), float(z)


def nonzero_xyz(value: Vector, what: str) -> tuple[float, float, float]:
    """As `xyz`, for a direction or an axis."""
    if not any(vector := xyz(value, what)):
        raise ValueError(f"{what} cannot be zero")
    return vector


def xyzw(value: Any, what: str = "a rotation") -> tuple[float, float, float, float]:
    """A unit quaternion from a `glm.quat`, a scipy `Rotation`, or four numbers as x, y, z, w."""
    if isinstance(value, glm.vec4):  # What glm.normalize makes of a `Quat`, with w first.
        raise TypeError(f"{what} cannot be a vec4: give glm's function glm.quat(t.rotation)")
    if hasattr(value, "as_quat"):  # scipy's.
        value = value.as_quat()
    try:
        x, y, z, w = (value.x, value.y, value.z, value.w) if isinstance(value, QUATS) else value
        length = math.hypot(x, y, z, w)
    except (TypeError, ValueError):
        raise TypeError(
            f"{what} is a glm.quat or (x, y, z, w), not {value!r}; for angles use euler"
        ) from None
    if not 0 < length < LARGEST:
        raise ValueError(f"{what} must be finite and not zero, not {value!r}")
    return float(x / length), float(y / length), float(z / length), float(w / length)


def with_w_last(rotations: Any) -> Any:
    """One rotation or a list of them, fit for numpy, which would list a `glm.quat`'s w first."""
    if isinstance(rotations, list | tuple) and rotations and isinstance(rotations[0], QUATS):
        return list(map(xyzw, rotations))
    if hasattr(rotations, "as_quat"):  # scipy's.
        return rotations.as_quat()
    return xyzw(rotations) if isinstance(rotations, QUATS) else rotations


class _Comparable:
    """glm calls anything unknown unequal, where Python would ask it: `pytest.approx`, say."""

    __slots__ = ()

    def __hash__(self: Any) -> int:
        return hash(+self)

    def __eq__(self: Any, other: object) -> bool:
        if type(other) in (tuple, list) and isinstance(self, glm.quat):
            return bool(np.array_equal(np.array(self), np.array(other, np.float32)))
        is_known = isinstance(other, tuple | list | glm.vec3 | glm.dvec3 | glm.quat | glm.dquat)
        return bool(+self == other) if is_known else NotImplemented

    def __ne__(self, other: object) -> bool:
        equal = self.__eq__(other)
        return equal if equal is NotImplemented else not equal

    def __repr__(self: Any) -> str:
        return repr(+self)

    def __str__(self: Any) -> str:
        return str(+self)


class Vec3(_Comparable, glm.vec3):
    """A vector that the engine computed. It is the reader's own copy."""

    __slots__ = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return Vec3, tuple(self)

    def __copy__(self) -> Vec3:
        return Vec3(self)

    def __deepcopy__(self, memo: object) -> Vec3:
        return Vec3(self)


class LiveVec3(Vec3):
    """Holds a field's value as read; `v.x = 1` and `v[0] = 1` also set that element there."""

    __slots__ = ("_source",)
    _source: tuple[object, str]

    def __setattr__(self, name: str, value: Any) -> None:
        edited = glm.vec3(self)
        setattr(edited, name, value)
        self._write(edited, [_AXES[letter] for letter in name])

    def __setitem__(self, index: int, value: Any) -> None:
        edited = glm.vec3(self)
        edited[index] = value
        self._write(edited, [index])

    def _write(self, edited: glm.vec3, axes: list[int]) -> None:
        owner, name = self._source
        current = list(getattr(owner, name))
        for axis in axes:
            current[axis] = edited[axis]
        setattr(owner, name, current)
        for axis in axes:
            super().__setitem__(axis, edited[axis])


def _plain(name: str, *arguments: Any) -> Any:
    return getattr(glm, name.replace("mvec", "vec"))(*arguments)  # An mvec is a matrix's column.


for _type in vars(glm).values():  # PyGLM's own pickles name a module that cannot be imported.
    if hasattr(_type, "to_tuple") and _type is not glm.array:
        copyreg.pickle(_type, lambda value: (_plain, (type(value).__name__, *value.to_tuple())))

set_source = vars(LiveVec3)["_source"].__set__


def live(owner: object, name: str, x: float, y: float, z: float) -> glm.vec3:
    """The value of `owner.name`, whose element writes go back there."""
    vector = LiveVec3(x, y, z)
    set_source(vector, (owner, name))
    return vector


def _with_two_buffers() -> Any:
    """A subclass of `glm.quat` whose memory has w last for numpy, and w first for glm.

    Both read a subclass through the buffer protocol, and only numpy allows indirect memory. From
    Python 3.12 this could be a `__buffer__` method.
    """
    api, pointer, number = ctypes.pythonapi, ctypes.c_void_p, ctypes.c_int
    getter = ctypes.PYFUNCTYPE(number, ctypes.py_object, pointer, number)
    get_buffer, indirect = getter(("PyObject_GetBuffer", api)), 0x100

    def lend(q: glm.quat, view: int, flags: int) -> Any:
        order = (q.x, q.y, q.z, q.w) if flags & indirect else (q.w, q.x, q.y, q.z)
        return get_buffer(np.array(order, np.float32), view, flags)

    class Spec(ctypes.Structure):
        _fields_ = (("name", ctypes.c_char_p), ("sizes_and_flags", number * 3), ("slots", pointer))

    callback, subclassable = getter(lend), 1 << 10
    slots = (pointer * 4)(1, ctypes.cast(callback, pointer))  # Py_bf_getbuffer, then the end.
    spec = Spec(b"engine.schema.vectors.quat", (0, 0, subclassable), ctypes.addressof(slots))
    make = ctypes.PYFUNCTYPE(ctypes.py_object, pointer, ctypes.py_object)
    made = make(("PyType_FromSpecWithBases", api))(ctypes.addressof(spec), (glm.quat,))
    made._keep_alive = callback, spec
    return made


if TYPE_CHECKING:
    _Quat = glm.quat
else:
    _Quat = _with_two_buffers()


class Quat(_Comparable, _Quat):
    """A read-only `glm.quat` that lists x, y, z, w, as the engine, glTF and scipy do."""

    __slots__ = ()

    def __pos__(self) -> glm.quat:
        return glm.quat(self.w, self.x, self.y, self.z)

    def __iter__(self) -> Iterator[float]:  # type: ignore[override]
        return iter((self.x, self.y, self.z, self.w))

    def __getitem__(self, index: Any) -> Any:
        return (self.x, self.y, self.z, self.w)[index]

    def __mul__(self, other: Any) -> Any:
        return +self * (+other if isinstance(other, Quat) else other)

    def __rmul__(self, other: Any) -> Any:
        return other * +self

    __imul__ = __mul__

    def __setattr__(self, name: Any, value: Any) -> NoReturn:
        raise AttributeError("assign a rotation whole, or set its Transform's yaw, pitch or roll")

    __setitem__ = __setattr__

    def __reduce__(self) -> tuple[Any, ...]:
        return Quat, (self.w, self.x, self.y, self.z)
