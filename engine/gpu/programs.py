"""Compiled shaders."""

import ctypes
from collections.abc import Mapping
from typing import Any

import numpy as np

from engine.errors import ShaderError
from engine.gpu.api import gl
from engine.gpu.device import Device, Resource
from engine.gpu.textures import Sampled, bind

BLOCKS = ("View", "Lighting")  # Each one's binding is its place here.

_SAMPLERS = (
    gl.GL_SAMPLER_2D, gl.GL_SAMPLER_CUBE, gl.GL_SAMPLER_2D_ARRAY, gl.GL_SAMPLER_2D_ARRAY_SHADOW,
    gl.GL_UNSIGNED_INT_SAMPLER_2D, gl.GL_SAMPLER_2D_MULTISAMPLE,
)  # fmt: skip
_SCALARS = {
    gl.GL_FLOAT: gl.glUniform1f, gl.GL_INT: gl.glUniform1i, gl.GL_BOOL: gl.glUniform1i,
}  # fmt: skip
_VECTORS = {
    gl.GL_FLOAT_VEC2: gl.glUniform2f, gl.GL_FLOAT_VEC3: gl.glUniform3f,
    gl.GL_FLOAT_VEC4: gl.glUniform4f,
}  # fmt: skip
_MATRICES = {
    gl.GL_FLOAT_MAT3: gl.glUniformMatrix3fv, gl.GL_FLOAT_MAT4: gl.glUniformMatrix4fv,
    gl.GL_FLOAT_MAT3x2: gl.glUniformMatrix3x2fv,
}  # fmt: skip


class CompileError(ShaderError):
    """The driver's log, of stage 0 (vertex), 1 (fragment) or None (linking)."""

    def __init__(self, log: str, stage: int | None) -> None:
        super().__init__(log)
        self.stage = stage


class Program(Resource):
    """Raises `CompileError`. Each sampler in use has a unit of its own."""

    def __init__(self, device: Device, vertex: str, fragment: str) -> None:
        super().__init__(device, "Program")
        self._attach(0, vertex)
        self._attach(1, fragment)
        gl.glLinkProgram(self.name)
        _require(self.name, gl.GL_LINK_STATUS, gl.glGetProgramiv, gl.glGetProgramInfoLog, None)
        for binding, block in enumerate(BLOCKS):
            index = gl.glGetUniformBlockIndex(self.name, block.encode())
            if index != gl.GL_INVALID_INDEX:
                gl.glUniformBlockBinding(self.name, index, binding)
        self.units: dict[str, int] = {}
        self._uniforms: dict[str, tuple[int, int]] = {}
        self._find_uniforms()
        device.program = None  # It is in use, but has been given nothing yet.

    def _attach(self, stage: int, source: str) -> None:
        shader = gl.glCreateShader(gl.GL_FRAGMENT_SHADER if stage else gl.GL_VERTEX_SHADER)
        text = ctypes.c_char_p(source.encode())
        pointer = ctypes.cast(ctypes.pointer(text), ctypes.POINTER(ctypes.POINTER(gl.GLchar)))
        try:
            gl.glShaderSource(shader, 1, pointer, None)
            gl.glCompileShader(shader)
            _require(shader, gl.GL_COMPILE_STATUS, gl.glGetShaderiv, gl.glGetShaderInfoLog, stage)
            gl.glAttachShader(self.name, shader)
        finally:
            gl.glDeleteShader(shader)  # Once attached, it goes with the program.

    def _find_uniforms(self) -> None:
        self.use()
        count, size, kind = gl.GLint(), gl.GLint(), gl.GLenum()
        text = ctypes.create_string_buffer(1024)
        gl.glGetProgramiv(self.name, gl.GL_ACTIVE_UNIFORMS, count)
        for index in range(count.value):
            gl.glGetActiveUniform(self.name, index, len(text), None, size, kind, text)
            name, location = text.value.decode(), gl.glGetUniformLocation(self.name, text)
            if kind.value in _SAMPLERS:
                self.units[name] = len(self.units)
                gl.glUniform1i(location, self.units[name])
            elif location >= 0:
                self._uniforms[name] = location, kind.value

    def use(self, *inputs: Mapping[str, Any]) -> None:
        """Draw with this from now on. Inputs that it has no use for are ignored."""
        if self.device.program is not self:
            self.device.program = self
            gl.glUseProgram(self.name)
        for values in inputs:
            for name, value in values.items():
                if name in self.units:
                    sampled: Sampled = value
                    bind(self.units[name], sampled)
                elif name in self._uniforms:
                    _set(*self._uniforms[name], value)


def _set(location: int, kind: int, value: Any) -> None:
    if kind in _SCALARS:
        _SCALARS[kind](location, value)
    elif kind in _VECTORS:
        _VECTORS[kind](location, *value)
    else:
        rows = np.ascontiguousarray(value, np.float32)
        _MATRICES[kind](location, 1, True, rows.ctypes.data_as(ctypes.POINTER(gl.GLfloat)))


def _require(name: int, status: int, get_integer: Any, get_log: Any, stage: int | None) -> None:
    succeeded = gl.GLint()
    get_integer(name, status, succeeded)
    if not succeeded.value:
        log = ctypes.create_string_buffer(16384)
        get_log(name, len(log), None, log)
        raise CompileError(log.value.decode(errors="replace").strip(), stage)
