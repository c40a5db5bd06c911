"""Compiled shaders."""

import ctypes
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from engine.errors import ShaderError
from engine.gpu import glsl
from engine.gpu.api import gl
from engine.gpu.device import Device, Resource
from engine.gpu.linking import integers
from engine.gpu.textures import Sampled, bind

BLOCKS = ("View", "Lighting")  # Each one's binding is its place here.

_SAMPLERS = (
    gl.GL_SAMPLER_2D, gl.GL_SAMPLER_CUBE, gl.GL_SAMPLER_2D_ARRAY, gl.GL_SAMPLER_2D_ARRAY_SHADOW,
    gl.GL_UNSIGNED_INT_SAMPLER_2D, gl.GL_SAMPLER_2D_MULTISAMPLE, gl.GL_SAMPLER_3D,
    gl.GL_SAMPLER_2D_SHADOW,
)  # fmt: skip
_SCALARS = {gl.GL_FLOAT: "glUniform1f", gl.GL_INT: "glUniform1i", gl.GL_BOOL: "glUniform1i"}
_VECTORS = {
    gl.GL_FLOAT_VEC2: "glUniform2f",
    gl.GL_FLOAT_VEC3: "glUniform3f",
    gl.GL_FLOAT_VEC4: "glUniform4f",
}
_ARRAYS = {
    gl.GL_FLOAT: ("glUniform1fv", np.float32, 1),
    gl.GL_INT: ("glUniform1iv", np.int32, 1),
    gl.GL_FLOAT_VEC2: ("glUniform2fv", np.float32, 2),
    gl.GL_FLOAT_VEC3: ("glUniform3fv", np.float32, 3),
    gl.GL_FLOAT_VEC4: ("glUniform4fv", np.float32, 4),
}
_MATRICES = {
    gl.GL_FLOAT_MAT3: "glUniformMatrix3fv",
    gl.GL_FLOAT_MAT4: "glUniformMatrix4fv",
    gl.GL_FLOAT_MAT3x2: "glUniformMatrix3x2fv",
}


class CompileError(ShaderError):
    """The driver's log, of stage 0 (vertex), 1 (fragment) or None (linking)."""

    def __init__(self, log: str, stage: int | None) -> None:
        super().__init__(log)
        self.stage = stage


class Program(Resource):
    """A vertex and a fragment shader, linked. Raises `CompileError`.

    The sources have no `#version`: see `glsl.header`. Each sampler in use has a unit of its own.
    """

    def __init__(
        self, device: Device, vertex: str, fragment: str, *, emulation: glsl.Emulation | None = None
    ) -> None:
        super().__init__(device, "Program")
        self._sources, self._emulation = (vertex, fragment), emulation
        self._reads_instance_id = "gl_InstanceID" in vertex
        self._emulating: dict[glsl.Emulation, Program] = {}
        head = glsl.header(device.capabilities.es, device.capabilities.max_anisotropy > 1)
        for stage, source in enumerate(self._sources):
            self._attach(stage, glsl.complete(head, source, stage, emulation))
        gl.glLinkProgram(self.name)
        _require(self.name, gl.GL_LINK_STATUS, gl.glGetProgramiv, gl.glGetProgramInfoLog, None)
        for binding, block in enumerate(BLOCKS):
            index = gl.glGetUniformBlockIndex(self.name, block.encode())
            if index != gl.GL_INVALID_INDEX:
                gl.glUniformBlockBinding(self.name, index, binding)
        self.units: dict[str, int] = {}
        self._uniforms: dict[str, tuple[int, int]] = {}
        self._arrays: dict[str, tuple[int, int]] = {}
        self._find_uniforms()
        device.program = None  # It is in use, but has been given nothing yet.

    def _attach(self, stage: int, source: str) -> None:
        shader = gl.glCreateShader(gl.GL_FRAGMENT_SHADER if stage else gl.GL_VERTEX_SHADER)
        try:
            gl.glShaderSource(shader, 1, (ctypes.c_char_p * 1)(source.encode()), None)
            gl.glCompileShader(shader)
            _require(shader, gl.GL_COMPILE_STATUS, gl.glGetShaderiv, gl.glGetShaderInfoLog, stage)
            gl.glAttachShader(self.name, shader)
        finally:
            gl.glDeleteShader(shader)  # Once attached, it goes with the program.

    def _find_uniforms(self) -> None:
        gl.glUseProgram(self.name)
        count, size, kind = integers(0), integers(0), integers(0)
        text = ctypes.create_string_buffer(1024)
        gl.glGetProgramiv(self.name, gl.GL_ACTIVE_UNIFORMS, count)
        for index in range(count[0]):
            gl.glGetActiveUniform(self.name, index, len(text), None, size, kind, text)
            name, location = text.value.decode(), gl.glGetUniformLocation(self.name, text)
            if kind[0] in _SAMPLERS:
                self.units[name] = len(self.units)
                gl.glUniform1i(location, self.units[name])
            elif location >= 0 and name.endswith("[0]"):
                self._arrays[name.removesuffix("[0]")] = location, kind[0]
            elif location >= 0:
                self._uniforms[name] = location, kind[0]

    def use(self, *inputs: Mapping[str, Any]) -> None:
        """Draw with this from now on. Inputs that it has no use for are ignored."""
        if (emulation := self.device.emulation) and not self._emulation:
            if emulation not in self._emulating:
                self._emulating[emulation] = Program(
                    self.device, *self._sources, emulation=emulation
                )
            self._emulating[emulation].use(*inputs)
            return
        if self.device.program is not self:
            self.device.program, self.device.reads_instance_id = self, self._reads_instance_id
            gl.glUseProgram(self.name)
        for values in inputs:
            for name, value in values.items():
                if name in self.units:
                    sampled: Sampled = value
                    bind(self.units[name], sampled)
                elif name in self._uniforms:
                    _set(*self._uniforms[name], value)
                elif name in self._arrays:
                    _set_array(*self._arrays[name], value)


def has_fine_derivatives(device: Device) -> bool:
    """Whether shaders can use `dFdxFine`. Compilers differ on whether GLSL 3.30 may."""
    vertex = "void main() { gl_Position = vec4(0.0); }"
    fragment = """#extension GL_ARB_derivative_control : require
    out float o_step; void main() { o_step = dFdxFine(gl_FragCoord.x); }"""
    try:
        return bool(Program(device, vertex, fragment))
    except CompileError:
        return False


def _set(location: int, kind: int, value: Any) -> None:
    if kind in _SCALARS:
        getattr(gl, _SCALARS[kind])(location, value)
    elif kind in _VECTORS:
        getattr(gl, _VECTORS[kind])(location, *value)
    else:
        rows = np.ascontiguousarray(value, np.float32)
        getattr(gl, _MATRICES[kind])(location, 1, True, rows.ctypes.data)


def _set_array(location: int, kind: int, value: Any) -> None:
    """GL ignores the elements past the last that the shader reads."""
    if kind in _MATRICES:
        rows = np.ascontiguousarray(value, np.float32)
        count = math.prod(rows.shape[:-2])
        getattr(gl, _MATRICES[kind])(location, count, True, rows.ctypes.data)
    else:
        function, dtype, width = _ARRAYS[kind]
        numbers = np.ascontiguousarray(value, dtype)
        getattr(gl, function)(location, numbers.size // width, numbers.ctypes.data)


def _require(name: int, status: int, get_integer: Any, get_log: Any, stage: int | None) -> None:
    succeeded = integers(0)
    get_integer(name, status, succeeded)
    if not succeeded[0]:
        log = ctypes.create_string_buffer(16384)
        get_log(name, len(log), None, log)
        raise CompileError(log.value.decode(errors="replace").strip(), stage)
