"""One GL context: what it can do, its state, and the objects that live in it."""

from __future__ import annotations

import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, TypeVar

from engine.gpu.api import gl
from engine.gpu.capabilities import read_capabilities
from engine.gpu.glsl import SLOPE_BIAS, Emulation
from engine.gpu.linking import integers

T = TypeVar("T")
Rectangle = tuple[int, int, int, int]  # x, y, width, height

_KINDS = ("Buffer", "Framebuffer", "Renderbuffer", "Sampler", "Texture", "VertexArray")
_BLENDS = {
    "over": (gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA),
    "screen": (gl.GL_ONE, gl.GL_ONE_MINUS_SRC_COLOR),
    "multiply": (gl.GL_ZERO, gl.GL_SRC_COLOR),
}
_GENERATE = {kind: f"glGen{kind}s" for kind in _KINDS} | {"Query": "glGenQueries"}
_DELETE = {kind: f"glDelete{kind}s" for kind in _KINDS} | {"Query": "glDeleteQueries"}


class Device:
    """A context's drawing state and shared objects. Use it, and all made with it, inside `active`.

    Offscreen renderers share one for the life of the process, and each window has its own.
    Every target is drawn top row first, so that pixels read back as images need no flip.
    """

    def __init__(self, surface: Any) -> None:
        self.surface = surface  # A Window or a NativeContext.
        self.live: Counter[str] = Counter()  # GL objects, by kind.
        self.pending_deletes: list[tuple[str, int]] = []
        self.program: object = None  # The one in use.
        self.reads_instance_id = False  # Whether it does, so that a draw must stay in one piece.
        self.units: dict[int, tuple[int, int]] = {}  # The texture and sampler on each.
        self._shared: dict[Any, Any] = {}
        self._state: dict[str, tuple[object, ...]] = {}
        self._sample_counts: dict[int, int] = {}
        self._lock, self._process = threading.RLock(), os.getpid()
        with self.active():
            self.capabilities = read_capabilities()
            self._set_up()

    def _set_up(self) -> None:
        # A software driver transforms vertices on our thread, and its others fill no pixel until a
        # flush. Sent in bursts of so many corners, the two overlap.
        self.burst, self._unflushed = 24_000 * self.capabilities.software, 0
        # State that this context lacks: it is only noted, for programs and geometry to act on.
        self._lacking = {"GL_DEPTH_CLAMP"} if not self.capabilities.depth_clamp else set()
        if self.capabilities.es:
            self._lacking |= {"GL_FRAMEBUFFER_SRGB", "GL_POLYGON_OFFSET_LINE", "glPolygonMode"}
        else:  # ES has these always on.
            gl.glEnable(gl.GL_TEXTURE_CUBE_MAP_SEAMLESS)
            gl.glEnable(gl.GL_PROGRAM_POINT_SIZE)
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
        gl.glPixelStorei(gl.GL_PACK_ALIGNMENT, 1)
        gl.glDisable(gl.GL_DITHER)
        gl.glDepthFunc(gl.GL_LEQUAL)
        self.reset_state()

    @contextmanager
    def active(self) -> Iterator[None]:
        """Make the context current, and delete the objects that Python has dropped.

        Any thread may; others wait their turn. What was current before is current again after.
        """
        if os.getpid() != self._process:  # The driver would wait for ever on threads that are gone.
            raise RuntimeError(
                "OpenGL does not survive a fork: start this process before the first renderer, or "
                'with multiprocessing.get_context("spawn")'
            )
        with self._lock, self.surface.current():
            self.delete_pending()
            yield

    def delete_pending(self) -> None:
        """Delete the GL objects whose Python objects have gone."""
        self._state.pop("glBindFramebuffer", None)  # It may be among them.
        self.units.clear()
        while self.pending_deletes:
            kind, name = self.pending_deletes.pop()
            self.live[kind] -= 1
            if kind == "Program":
                gl.glDeleteProgram(name)
            else:
                getattr(gl, _DELETE[kind])(1, integers(name))

    def shared(self, factory: Callable[[Device], T]) -> T:
        """This context's one `factory(device)`."""
        if factory not in self._shared:
            self._shared[factory] = factory(self)
        found: T = self._shared[factory]
        return found

    def release(self) -> None:
        """Drop all that is shared, before the window closes."""
        self._shared.clear()
        self.program = None

    def sample_count(self, wanted: int) -> int:
        """How many samples a target gets if it asks for so many: drivers round up."""
        wanted = min(wanted, self.capabilities.max_samples)
        if wanted > 1 and wanted not in self._sample_counts:
            trial, count = Resource(self, "Renderbuffer"), integers(0)
            gl.glBindRenderbuffer(gl.GL_RENDERBUFFER, trial.name)
            gl.glRenderbufferStorageMultisample(
                gl.GL_RENDERBUFFER, wanted, gl.GL_SRGB8_ALPHA8, 1, 1
            )
            gl.glGetRenderbufferParameteriv(gl.GL_RENDERBUFFER, gl.GL_RENDERBUFFER_SAMPLES, count)
            self._sample_counts[wanted] = count[0]
        return self._sample_counts.get(wanted, 1)

    def count_corners(self, drawn: int) -> None:
        """After each draw: see `burst`."""
        self._unflushed += drawn
        if self._unflushed >= self.burst:
            self._unflushed = 0
            gl.glFlush()

    def finish(self) -> None:
        """Wait until all that has been submitted is drawn."""
        with self.active():
            gl.glFinish()

    def check(self) -> None:
        """Raise if any GL call has failed since the last check."""
        if error := gl.glGetError():
            if error == gl.GL_OUT_OF_MEMORY:
                raise MemoryError("the GPU is out of memory")
            raise RuntimeError(f"OpenGL reported error {error:#x}")

    def _set(self, name: str, *arguments: object) -> None:
        """Call a GL function, or turn a GL switch on or off, unless that would change nothing."""
        if self._state.get(name) != arguments:
            self._state[name] = arguments
            if name in self._lacking:
                return
            if name.startswith("gl"):
                getattr(gl, name)(*arguments)
            else:
                (gl.glEnable if arguments[0] else gl.glDisable)(getattr(gl, name))

    @property
    def emulation(self) -> Emulation | None:
        """The state that is on, but that programs and geometry must bring about on this context."""
        if not self._lacking:
            return None
        if self._state["GL_POLYGON_OFFSET_LINE"][0]:
            return "wireframe"
        if "GL_DEPTH_CLAMP" in self._lacking and self._state["GL_DEPTH_CLAMP"][0]:
            biased = self._state["GL_POLYGON_OFFSET_FILL"][0]
            return "biased depth clamp" if biased else "depth clamp"
        return None

    @contextmanager
    def saved_state(self) -> Iterator[None]:
        """Draw something else in the middle of a pass, from the default state."""
        state = dict(self._state)
        self.reset_state()
        try:
            yield
        finally:
            for name, arguments in state.items():
                self._set(name, *arguments)

    def reset_state(self) -> None:
        """Turn off all that a pass can turn on."""
        self.mode("off")
        self.faces("both")
        self.scissor(None)
        self.encode_srgb(True)
        self.write_color(True)
        self.alpha_to_coverage(False)
        self.blend_as()
        for turn in (self.clamp_depth, self.slope_bias, self.wireframe):
            turn(False)

    def draw_on(self, framebuffer: int, size: tuple[int, int]) -> None:
        self._state["glBindFramebuffer"] = gl.GL_FRAMEBUFFER, framebuffer
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)  # Always: reads and copies rebind it.
        self._set("glViewport", 0, 0, *size)

    def mode(self, depth: Literal["off", "test", "write"], blend: bool = False) -> None:
        """How fragments meet what is there."""
        self._set("GL_DEPTH_TEST", depth != "off")
        self._set("GL_BLEND", blend)
        self._set("glDepthMask", depth == "write")

    def write_color(self, on: bool) -> None:
        """Off for a pass that draws only depth."""
        self._set("glColorMask", on, on, on, on)

    def alpha_to_coverage(self, on: bool) -> None:
        """Let a fragment's alpha choose how many of its pixel's samples it covers.

        Those become opaque; but on ES, which has no such switch, they keep the alpha that they had.
        """
        self._set("GL_SAMPLE_ALPHA_TO_COVERAGE", on)
        if self.capabilities.es:
            self._set("glColorMask", True, True, True, not on)
        else:
            self._set("GL_SAMPLE_ALPHA_TO_ONE", on)

    def faces(self, shown: Literal["front", "back", "both"], mirrored: bool = False) -> None:
        """Which sides of triangles are drawn."""
        self._set("GL_CULL_FACE", shown != "both")
        self._set("glCullFace", gl.GL_FRONT if shown == "back" else gl.GL_BACK)
        # Drawing top row first turns the picture upside down, which reverses every winding.
        self._set("glFrontFace", gl.GL_CCW if mirrored else gl.GL_CW)

    def blend_as(self, kind: Literal["over", "screen", "multiply"] = "over") -> None:
        """Over, as premultiplied colours do; or so that no channel gets darker, or lighter."""
        self._set("glBlendFunc", *_BLENDS[kind])

    def clamp_depth(self, on: bool) -> None:
        """Keep what lies outside near and far. Call it before `Program.use`."""
        self._set("GL_DEPTH_CLAMP", on)

    def encode_srgb(self, on: bool) -> None:
        """For this package's copies alone: on ES, an sRGB target always encodes."""
        self._set("GL_FRAMEBUFFER_SRGB", on)

    def scissor(self, box: Rectangle | None) -> None:
        self._set("GL_SCISSOR_TEST", box is not None)
        if box:
            self._set("glScissor", *box)

    def slope_bias(self, on: bool) -> None:
        """For shadow maps: push depth away by its slope. Call it before `Program.use`."""
        self._set("GL_POLYGON_OFFSET_FILL", on)
        if on:
            self._set("glPolygonOffset", SLOPE_BIAS, SLOPE_BIAS)

    def wireframe(self, on: bool) -> None:
        """Draw only the edges of triangles, just in front of them. Call it before `Program.use`."""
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
            getattr(gl, _GENERATE[kind])(1, names := integers(0))
            self.name = names[0]
        self.device, self._kind = device, kind
        device.live[kind] += 1

    def __del__(self) -> None:
        # Any thread can drop the last reference, with any context current.
        self.device.pending_deletes.append((self._kind, self.name))
