"""Users' GLSL: functions that the engine calls from its own shaders."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from engine.errors import AssetError, nearest
from engine.model.color import Color
from engine.model.texture import Texture
from engine.schema import Strict

CodeLike: TypeAlias = str | os.PathLike[str]

_MOST_VECTORS = 200  # ES 3.0 promises 224, of which the engine needs some.
_FLOAT_TYPES = {
    (): "float",
    (2,): "vec2",
    (3,): "vec3",
    (4,): "vec4",
    (3, 3): "mat3",
    (4, 4): "mat4",
}


class Code:
    """GLSL text, with the file and line where its author will find it."""

    def __init__(self, source: CodeLike, caller_depth: int = 2) -> None:
        self.path: Path | None = None
        self.first_line = 1
        if isinstance(source, str) and "{" in source:
            frame = sys._getframe(caller_depth)
            self.text, self.origin = source, frame.f_code.co_filename
            self.first_line = _line_of(source, self.origin, frame.f_lineno)
        else:
            self.path = Path(source).absolute()
            self.origin = str(source)
            self.reload()

    def reload(self) -> None:
        """Read the file again, if there is one."""
        if self.path:
            try:
                self.text = self.path.read_text(encoding="utf-8-sig", errors="replace")
            except OSError as error:
                raise AssetError(self.path, error.strerror or str(error)) from error


def _line_of(text: str, filename: str, call_line: int) -> int:
    """The line of a Python file on which a string literal starts."""
    import linecache

    program = "".join(linecache.getlines(filename))
    start = program.find(text)
    return program.count("\n", 0, start) + 1 if start >= 0 else call_line


class Uniforms(Mapping[str, Any]):
    """Named values whose GLSL types are fixed by the first value of each.

    A bool, int, float, 2 to 4 numbers, a 3x3 or 4x4 matrix, a `Texture` (read as it is stored),
    or a `Color` or colour name (a `vec3` in linear light). Any other list of numbers, vectors,
    matrices or colours is an array, whose length is fixed too.
    """

    def __init__(self, values: Mapping[str, Any] | None) -> None:
        self._values: dict[str, Any] = {}
        self.types: dict[str, str] = {}
        self.version = 0
        for name, value in (values or {}).items():
            if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
                raise ValueError(f"{name!r} cannot be the name of a uniform")
            self.types[name], self._values[name] = _typed(name, value)

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __setitem__(self, name: str, value: Any) -> None:
        if name not in self.types:
            raise KeyError(f"no uniform {name!r} was declared{nearest(name, self.types)}")
        kind, value = _typed(name, value)
        if kind.startswith("int") and kind.replace("int", "float") == self.types[name]:
            value = _typed(name, np.array(value, np.float32))[1]
        elif kind != self.types[name]:
            raise TypeError(f"the uniform {name!r} is a {self.types[name]}, not a {kind}")
        self._values[name] = value
        self.version += 1

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


def _typed(name: str, value: Any) -> tuple[str, Any]:
    if isinstance(value, Texture):
        return "sampler2D", value
    if isinstance(value, Color | str):
        return "vec3", Color.of(value)
    if isinstance(value, bool | np.bool_):
        return "bool", bool(value)
    if isinstance(value, int | np.integer):
        return "int", int(value)
    if isinstance(value, list | tuple) and any(isinstance(each, Color | str) for each in value):
        array = np.array([Color.of(each).linear for each in value], np.float32)
        return _array_type(name, "vec3", array), [Color.of(each) for each in value]
    array = np.array(value, np.float32)
    known = array.shape in _FLOAT_TYPES or array.shape[1:] in _FLOAT_TYPES
    if not (known and array.size and np.isfinite(array).all()):
        raise ValueError(
            f"the uniform {name!r} needs a finite number, vector or matrix, or a list of them: "
            f"{value!r:.200}"
        )
    if array.shape in _FLOAT_TYPES:
        return _FLOAT_TYPES[array.shape], array if array.ndim else float(value)
    if array.ndim == 1 and np.asarray(value).dtype.kind in "iu":
        return _array_type(name, "int", array), np.array(value, np.int32)
    return _array_type(name, _FLOAT_TYPES[array.shape[1:]], array), array


def _array_type(name: str, element: str, array: NDArray[Any]) -> str:
    most = _MOST_VECTORS // (array.shape[1] if array.ndim == 3 else 1)
    if len(array) > most:
        raise ValueError(
            f"the uniform {name!r} has {len(array)} elements, and every GPU holds only {most}: "
            "put them in a Texture"
        )
    return f"{element}[{len(array)}]"


class Shader(Strict):
    """A material's own GLSL, as text or a path. Lighting, shadows and skinning still apply.

    `surface` defines `void surface(inout Surface s)`, and `vertex` defines
    `void vertex(inout Vertex v)`. `light` defines `vec3 light(Surface s, Light l)`, which replaces
    the material's shading model. Change a value with `shader.uniforms["name"] = value`.
    """

    not_a_component = "give it to a Material, as shader="

    def __init__(
        self,
        surface: CodeLike | None = None,
        vertex: CodeLike | None = None,
        uniforms: Mapping[str, Any] | None = None,
        *,
        light: CodeLike | None = None,
    ) -> None:
        self.surface = None if surface is None else Code(surface)
        self.vertex = None if vertex is None else Code(vertex)
        self.light = None if light is None else Code(light)
        self.uniforms = Uniforms(uniforms)

    @property
    def codes(self) -> list[Code]:
        """Internal: those of its functions that it has."""
        return [code for code in (self.vertex, self.surface, self.light) if code]


class Effect(Strict):
    """A full-screen pass for `Camera.effects`: GLSL that defines `vec4 effect(vec2 uv)`."""

    not_a_component = "put it in a Camera's effects"

    def __init__(self, code: CodeLike, uniforms: Mapping[str, Any] | None = None) -> None:
        self.code = Code(code)
        self.uniforms = Uniforms(uniforms)
