"""Getting a context: in a window, or offscreen from the system's own API."""

import importlib
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from engine.errors import ContextError
from engine.gpu.cgl import open_cgl_context
from engine.gpu.current import NativeContext, is_current
from engine.gpu.device import Device
from engine.gpu.egl import list_gpus, open_egl_context

_LINUX_PACKAGES = (
    "Install Mesa, which needs no GPU: `apt install libegl1 libgl1 libgl1-mesa-dri` (Debian, "
    "Ubuntu) or `dnf install mesa-libEGL mesa-libGL mesa-dri-drivers` (Fedora)."
)
_opening = threading.Lock()


@cache
def has_display() -> bool:
    """Whether windows can be opened."""
    if sys.platform in ("win32", "darwin"):
        return True
    if not os.environ.get("DISPLAY"):
        return False
    try:
        from pyglet.libs.x11 import xlib
    except ImportError:
        return False
    xlib.XInitThreads()
    connection = xlib.XOpenDisplay(None)  # Left open: a server resets when its last client goes.
    return bool(connection)


def configure_pyglet() -> None:
    """Must come before pyglet's GL is imported, which reads these once for the whole process."""
    import pyglet

    pyglet.options["dpi_scaling"] = "scaled"  # Sizes asked for are logical on every system.
    if "pyglet.gl" not in sys.modules:
        pyglet.options["shadow_window"] = pyglet.options["debug_gl"] = False
    if sys.platform == "darwin" and "pyglet.app" not in sys.modules:
        pyglet.options["osx_alt_loop"] = True  # AppKit's own; the other takes one event a frame.
        handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
        importlib.import_module("pyglet.app")  # Its handlers end the process without unwinding.
        for number, handler in handlers.items():
            signal.signal(number, handler or signal.SIG_DFL)


def open_window(
    size: tuple[int, int],
    title: str,
    vsync: bool = True,
    fullscreen: bool = False,
    visible: bool = True,
) -> Any:
    """A resizable pyglet window with a context of its own. Raises `ContextError`."""
    if not has_display():
        raise ContextError(
            "there is no display for a window. Renderer and `engine render` need none; for a "
            "virtual one, `apt install xvfb` and run under `xvfb-run`."
        )
    if sys.platform == "darwin" and threading.current_thread() is not threading.main_thread():
        raise ContextError("macOS opens windows only on the main thread; a Renderer runs on any")
    shape: dict[str, Any] = {"width": size[0], "height": size[1], "resizable": True}
    with _advising():
        configure_pyglet()
        from engine.gpu.window import Window

        shape = {"fullscreen": True} if fullscreen else shape
        return Window(caption=title, vsync=vsync, visible=visible, file_drops=True, **shape)


def offscreen_device() -> Device:
    """The device that all offscreen renderers share, so that nothing is uploaded twice."""
    with _opening:
        return _offscreen_device()


def driver_report() -> dict[str, str]:
    """What draws offscreen frames. Raises `ContextError`."""
    device = offscreen_device()
    found, api = device.capabilities, device.surface.api
    report = {
        "Back end": api,
        "Vendor": found.vendor,
        "Renderer": found.renderer,
        "OpenGL": found.version,
        "Largest texture": str(found.max_texture_size),
        "Most samples": str(found.max_samples),
    }
    return report | ({"GPUs": list_gpus()} if api == "EGL" else {})


@cache
def _offscreen_device() -> Device:
    with _advising():
        return Device(_offscreen_context())


def _offscreen_context() -> NativeContext:
    if sys.platform == "win32":
        from engine.gpu.wgl import open_wgl_context

        return open_wgl_context()
    if sys.platform == "darwin":
        return open_cgl_context()
    try:
        return open_egl_context().native
    except OSError:
        if not has_display():
            raise
    native: NativeContext = _hidden_window().native
    return native


@cache
def _hidden_window() -> Any:
    """For Linux with a display but no EGL. The cache keeps it alive."""
    window = open_window((1, 1), "", visible=False)
    import pyglet.app

    pyglet.app.windows.discard(window)  # Or it would keep `pyglet.app.run` going.
    if is_current(window.native.handle):
        window.native.unbind()
    return window


@contextmanager
def _advising() -> Iterator[None]:
    try:
        yield
    except ContextError:
        raise
    except Exception as error:  # A missing driver shows as any of a dozen types.
        advice = _LINUX_PACKAGES if sys.platform == "linux" else "Install your GPU's driver."
        cause = " ".join((str(error) or type(error).__name__).split())
        raise ContextError(
            f"cannot get a context of OpenGL 3.3 or OpenGL ES 3.0 ({cause}). {advice}"
        ) from error
