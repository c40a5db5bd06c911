"""A context with no window or display, for Linux, on the GPU of the user's choice."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import suppress

from engine.errors import ContextError
from engine.gpu.api import gl
from engine.gpu.current import egl, egl_context
from engine.gpu.linking import integers

GPU_VARIABLE = "SCENE_ENGINE_GPU"

_NONE, _SURFACE_TYPE, _RENDERABLE_TYPE, _PBUFFER_BIT = 0x3038, 0x3033, 0x3040, 0x1
_MAJOR_VERSION, _MINOR_VERSION = 0x3098, 0x30FB
_PLATFORM_DEVICE, _CUDA_DEVICE = 0x313F, 0x323A
# Each API's name and config bit in EGL, and the version that we need.
_DESKTOP, _ES = (0x30A2, 0x8, 3, 3), (0x30A0, 0x40, 3, 0)


class EglContext:
    """Owns a context of OpenGL 3.3 or, failing that, ES 3.0, until it is closed."""

    def __init__(self, display: int, handle: int) -> None:
        self._display, self.native = display, egl_context(display, handle)

    def gpu_name(self) -> str:
        with self.native.current():
            return str(gl.glGetString(gl.GL_RENDERER).decode(errors="replace"))

    def close(self) -> None:
        egl.eglDestroyContext(self._display, self.native.handle)


def open_egl_context() -> EglContext:
    """On the GPU whose number or name is in SCENE_ENGINE_GPU, or else on the first that works."""
    wanted = os.environ.get(GPU_VARIABLE, "").strip().lower()
    for number, context in enumerate(_contexts()):
        if not wanted or (
            int(wanted) == number if wanted.isdecimal() else wanted in context.gpu_name().lower()
        ):
            return context
        context.close()
    if wanted and (names := list_gpus()):
        raise ContextError(f"{GPU_VARIABLE}={wanted} is none of this machine's GPUs: {names}")
    raise OSError("EGL found no driver that has either")


def list_gpus() -> str:
    """Those that can be chosen, as "0: name; 1: name"."""
    names = []
    for number, context in enumerate(_contexts()):
        names.append(f"{number}: {context.gpu_name()}")
        context.close()
    return "; ".join(names)


def _contexts() -> Iterator[EglContext]:
    """One on each GPU that is good enough. A GPU's ES comes before a software rasteriser's GL."""
    for display in _displays():
        if egl.eglInitialize(display, None, None) and (
            handle := _create(display, *_DESKTOP) or _create(display, *_ES)
        ):
            yield EglContext(display, handle)


def _displays() -> Iterator[int]:
    devices, count = (ctypes.c_void_p * 64)(), integers(0)
    with suppress(OSError):  # Some drivers of single-board computers cannot list devices.
        egl.eglQueryDevicesEXT(len(devices), devices, count)
    found = [device or 0 for device in devices[: count[0]]]  # Software comes last.
    if os.environ.get("CUDA_VISIBLE_DEVICES"):  # How job schedulers hand out GPUs.
        found.sort(key=_cuda_number)
    for device in found:
        yield egl.eglGetPlatformDisplayEXT(_PLATFORM_DEVICE, device, None)
    if not found:
        yield egl.eglGetDisplay(None)


def _cuda_number(device: int) -> float:
    """Infinite for a device that CUDA does not show to this process."""
    number = ctypes.c_ssize_t()
    known = egl.eglQueryDeviceAttribEXT(device, _CUDA_DEVICE, ctypes.byref(number))
    return number.value if known else float("inf")


def _create(display: int, api: int, config_bit: int, major: int, minor: int) -> int | None:
    config, count = ctypes.c_void_p(), integers(0)
    wanted = integers(_SURFACE_TYPE, _PBUFFER_BIT, _RENDERABLE_TYPE, config_bit, _NONE)
    egl.eglChooseConfig(display, wanted, ctypes.byref(config), 1, count)
    version = integers(_MAJOR_VERSION, major, _MINOR_VERSION, minor, _NONE)
    theirs = egl.eglQueryAPI()  # Another toolkit on this thread may rely on it.
    handle = count[0] and egl.eglBindAPI(api) and egl.eglCreateContext(display, config, 0, version)
    egl.eglBindAPI(theirs)
    return handle or None
