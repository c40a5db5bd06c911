"""A context with no window, for Linux. It opens in a third of a hidden window's time."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref
from typing import Any

from pyglet.libs.egl import egl as _egl
from pyglet.libs.egl import eglext as _eglext

egl: Any = _egl
eglext: Any = _eglext


class EglContext:
    """Starts loading the driver on a thread, so that Python can import GL meanwhile."""

    KIND = "EGL"

    def __init__(self, beside_windows: bool = True) -> None:
        self._beside_windows = beside_windows  # False for a thread that has none.
        self._display: Any = None
        self._context: Any = None
        self._opening = threading.Thread(target=self._open)
        self._opening.start()

    def _open(self) -> None:
        devices, count = (eglext.EGLDeviceEXT * 16)(), egl.EGLint()
        eglext.eglQueryDevicesEXT(len(devices), devices, byref(count))
        for device in devices[: count.value]:  # GPUs come before the software rasteriser.
            display = eglext.eglGetPlatformDisplayEXT(eglext.EGL_PLATFORM_DEVICE_EXT, device, None)
            if egl.eglInitialize(display, None, None) and (context := _create(display)):
                self._display, self._context = display, context
                return

    def wait(self) -> None:
        """Raises `RuntimeError` if there is no driver."""
        self._opening.join()
        if not self._context:
            raise RuntimeError("EGL found no driver that has it")

    def close(self) -> None:
        egl.eglDestroyContext(self._display, self._context)

    @contextmanager
    def current(self) -> Iterator[None]:
        """GLX and EGL cannot both be current, so a window's context steps aside meanwhile."""
        from engine.gpu.api import gl

        other = gl.current_context if self._beside_windows else None
        if other and hasattr(other, "x_display"):
            gl.glx.glXMakeCurrent(other.x_display, 0, None)
        if not egl.eglMakeCurrent(self._display, None, None, self._context):
            raise RuntimeError(f"EGL refused the context, with error {egl.eglGetError():#x}")
        try:
            yield
        finally:
            egl.eglMakeCurrent(self._display, None, None, None)
            if other and other.canvas:
                other.set_current()


def _create(display: Any) -> Any:
    def attributes(*values: int) -> Any:
        return (egl.EGLint * (len(values) + 1))(*values, egl.EGL_NONE)

    config, count = egl.EGLConfig(), egl.EGLint()
    wanted = egl.EGL_SURFACE_TYPE, egl.EGL_PBUFFER_BIT, egl.EGL_RENDERABLE_TYPE, egl.EGL_OPENGL_BIT
    egl.eglChooseConfig(display, attributes(*wanted), byref(config), 1, byref(count))
    egl.eglBindAPI(egl.EGL_OPENGL_API)
    version = egl.EGL_CONTEXT_MAJOR_VERSION, 3, egl.EGL_CONTEXT_MINOR_VERSION, 3
    return count.value and egl.eglCreateContext(display, config, None, attributes(*version))
