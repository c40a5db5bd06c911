"""A vector read from a component, whose element writes go back to that component."""

from __future__ import annotations

from typing import Any

from pyglm import glm

_AXES = {letter: index % 3 for index, letter in enumerate("xyzrgbstp")}


class LiveVec3(glm.vec3):
    """Holds the value as read; `v.x = 1` and `v[0] = 1` also set that element at the source."""

    __slots__ = ("_source",)
    _source: tuple[object, str]

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name != "_source":
            self._write_back([_AXES[letter] for letter in name])

    def __setitem__(self, index: int, value: Any) -> None:
        super().__setitem__(index, value)
        self._write_back([index])

    def _write_back(self, axes: list[int]) -> None:
        owner, name = self._source
        current = list(getattr(owner, name))
        for axis in axes:
            current[axis] = self[axis]
        setattr(owner, name, current)

    def __reduce__(self) -> tuple[Any, ...]:
        return _plain, tuple(self)  # PyGLM names its classes by a deprecated module.

    def __copy__(self) -> glm.vec3:
        return glm.vec3(self)

    def __deepcopy__(self, memo: object) -> glm.vec3:
        return glm.vec3(self)

    def __repr__(self) -> str:
        return repr(glm.vec3(self))

    def __str__(self) -> str:
        return str(glm.vec3(self))


def _plain(x: float, y: float, z: float) -> glm.vec3:
    return glm.vec3(x, y, z)


_set_source = vars(LiveVec3)["_source"].__set__


def live(owner: object, name: str, x: float, y: float, z: float) -> glm.vec3:
    """The value of `owner.name`."""
    vector = LiveVec3(x, y, z)
    _set_source(vector, (owner, name))
    return vector
