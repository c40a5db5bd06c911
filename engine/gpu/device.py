"""One GL context: its limits, its state, and the objects that live in it."""

from __future__ import annotations

import ctypes
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, TypeVar, cast

from engine.gpu.api import gl

T = TypeVar("T")
Rectangle = tuple[int, int, int, int]  # x, y, width, height


class Device:
    """Every target is drawn top row first, so that pixels read back as images need no flip."""

    def __init__(self, surface: Any) -> None:
        self.surface = surface  # A Window or an EglContext.
        self.live: Counter[str] = Counter()  # GL objects, by kind.
        self.doomed: list[tuple[str, int]] = []
        self.program: object = None
        self._shared: dict[Any, Any] = {}
        self._state: dict[str, tuple[object, ...]] = {}
        self._thread, self._process = threading.current_thread(), os.getpid()
        with self.active():
            self._set_up()

    def _set_up(self) -> None:
        self.max_texture_size = self._integer(gl.GL_MAX_TEXTURE_SIZE)
        self.max_layers = self._integer(gl.GL_MAX_ARRAY_TEXTURE_LAYERS)
        self.max_samples = self._integer(gl.GL_MAX_SAMPLES)
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
        gl.glEnable(gl.GL_TEXTURE_CUBE_MAP_SEAMLESS)
        gl.glEnable(gl.GL_PROGRAM_POINT_SIZE)
        gl.glDisable(gl.GL_DITHER)
        gl.glDepthFunc(gl.GL_LEQUAL)
        self.be_plain()

    @contextmanager
    def active(self) -> Iterator[None]:
        """Make the context current, and delete the objects that Python has dropped."""
        if os.getpid() != self._process:  # The driver would wait for ever on threads that are gone.
            raise RuntimeError(
                "OpenGL does not survive a fork: start this process before the first renderer, or "
                'with multiprocessing.get_context("spawn")'
            )
        if threading.current_thread() is not self._thread:
            raise RuntimeError(
                f"OpenGL belongs to the thread that first used it, {self._thread.name}: render "
                "there, or in another process"
            )
        with self.surface.current():
            self._state.pop("glBindFramebuffer", None)  # It may be among them.
            self.delete_doomed()
            yield

    def delete_doomed(self) -> None:
        while self.doomed:
            kind, name = self.doomed.pop()
            self.live[kind] -= 1
            if kind == "Program":
                gl.glDeleteProgram(name)
            else:
                getattr(gl, f"glDelete{kind}s")(1, gl.GLuint(name))

    def shared(self, factory: Callable[[Device], T]) -> T:
        """This context's one `factory(device)`."""
        if factory not in self._shared:
            self._shared[factory] = factory(self)
        return cast(T, self._shared[factory])

    def release(self) -> None:
        """Drop all that is shared, before the window closes."""
        self._shared.clear()
        self.program = None

    def _integer(self, name: int) -> int:
        value = gl.GLint()
        gl.glGetIntegerv(name, value)
        return int(value.value)

    def describe(self) -> dict[str, str]:
        names = {"Vendor": gl.GL_VENDOR, "Renderer": gl.GL_RENDERER, "OpenGL": gl.GL_VERSION}
        texts = {k: ctypes.string_at(gl.glGetString(v)).decode() for k, v in names.items()}
        return texts | {
            "Largest texture": str(self.max_texture_size),
            "Most samples": str(self.max_samples),
        }

    def check(self) -> None:
        """Raise if any GL call has failed since the last check."""
        if error := gl.glGetError():
            if error == gl.GL_OUT_OF_MEMORY:
                raise MemoryError("the GPU is out of memory")
            raise RuntimeError(f"OpenGL reported error {error:#x}")

    def _set(self, function: str, *arguments: object) -> None:
        if self._state.get(function) != arguments:
            self._state[function] = arguments
            if function.startswith("gl"):
                getattr(gl, function)(*arguments)
            else:
                (gl.glEnable if arguments[0] else gl.glDisable)(getattr(gl, function))

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Draw something else in the middle of a pass, from a plain state."""
        state = dict(self._state)
        self.be_plain()
        try:
            yield
        finally:
            for function, arguments in state.items():
                self._set(function, *arguments)

    def be_plain(self) -> None:
        """Turn off all that a pass can turn on."""
        self.mode("off")
        self.faces("both")
        self.scissor(None)
        for turn in (self.screen, self.clamp_depth, self.encode_srgb, self.casting, self.wireframe):
            turn(False)

    def draw_on(self, framebuffer: int, size: tuple[int, int]) -> None:
        self._state.pop("glBindFramebuffer", None)  # Reads and copies rebind it behind our back.
        self._set("glBindFramebuffer", gl.GL_FRAMEBUFFER, framebuffer)
        self._set("glViewport", 0, 0, *size)

    def mode(self, depth: Literal["off", "test", "write"], blend: bool = False) -> None:
        """How fragments meet what is there."""
        self._set("GL_DEPTH_TEST", depth != "off")
        self._set("GL_BLEND", blend)
        self._set("glDepthMask", depth == "write")

    def faces(self, shown: Literal["front", "back", "both"], mirrored: bool = False) -> None:
        self._set("GL_CULL_FACE", shown != "both")
        self._set("glCullFace", gl.GL_FRONT if shown == "back" else gl.GL_BACK)
        self._set("glFrontFace", gl.GL_CCW if mirrored else gl.GL_CW)  # Top first is a mirror.

    def screen(self, on: bool) -> None:
        """Blend so that no channel gets darker; or else over, as premultiplied colours do."""
        factor = gl.GL_ONE_MINUS_SRC_COLOR if on else gl.GL_ONE_MINUS_SRC_ALPHA
        self._set("glBlendFunc", gl.GL_ONE, factor)

    def clamp_depth(self, on: bool) -> None:
        """Keep what lies outside near and far."""
        self._set("GL_DEPTH_CLAMP", on)

    def encode_srgb(self, on: bool) -> None:
        self._set("GL_FRAMEBUFFER_SRGB", on)

    def scissor(self, box: Rectangle | None) -> None:
        self._set("GL_SCISSOR_TEST", box is not None)
        if box:
            self._set("glScissor", *box)

    def casting(self, on: bool) -> None:
        """For shadow maps: push depth away by its slope."""
        self._set("GL_POLYGON_OFFSET_FILL", on)
        if on:
            self._set("glPolygonOffset", 2.0, 2.0)

    def wireframe(self, on: bool) -> None:
        self._set("GL_POLYGON_OFFSET_LINE", on)
        self._set("glPolygonMode", gl.GL_FRONT_AND_BACK, gl.GL_LINE if on else gl.GL_FILL)
        if on:
            self._set("glPolygonOffset", -1.0, -2.0)


class Resource:
    """A GL object that lives as long as its Python object."""

    def __init__(self, device: Device, kind: str) -> None:
        if kind == "Program":
            self.name: int = gl.glCreateProgram()
        else:
            name = gl.GLuint()
            getattr(gl, f"glGen{kind}s")(1, name)
            self.name = name.value
        self.device, self._kind = device, kind
        device.live[kind] += 1

    def __del__(self) -> None:
        # Any thread can drop the last reference, with any context current.
        self.device.doomed.append((self._kind, self.name))
