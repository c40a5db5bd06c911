"""Getting a context: from a window, or for offscreen work on Linux, from EGL."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any

from engine.errors import ContextError

if TYPE_CHECKING:
    from engine.gpu.device import Device

_LINUX_PACKAGES = (
    "Install Mesa, which needs no GPU: `apt install libegl1 libgl1 libgl1-mesa-dri` (Debian, "
    "Ubuntu) or `dnf install mesa-libEGL mesa-libGL mesa-dri-drivers` (Fedora)."
)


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


def configure_pyglet(offscreen: bool = False) -> None:
    """Must come before pyglet's GL is imported, which reads these once for the whole process."""
    import pyglet

    pyglet.options["dpi_scaling"] = "scaled"  # Sizes asked for are logical on every system.
    if "pyglet.gl" in sys.modules:
        return
    pyglet.options["shadow_window"] = pyglet.options["debug_gl"] = False
    if offscreen and not pyglet.options["headless"] and "pyglet.display" not in sys.modules:
        # X11's bindings take 40 ms to import, and may not be installed: put them off.
        pyglet.options["headless"] = True
        try:
            gl = importlib.import_module("pyglet.gl")
        finally:
            pyglet.options["headless"] = False
        _import_again_for(gl, "Config")
        _import_again_for(
            sys.modules["pyglet.display"], "Display", "Screen", "Canvas", "get_display"
        )


def _import_again_for(module: ModuleType, *names: str) -> None:
    """Have a module choose its back end afresh when one of these is next asked for."""

    def choose(name: str) -> Any:
        if name not in names:
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        return vars(importlib.reload(module))[name]

    for name in names:
        delattr(module, name)
    vars(module)["__getattr__"] = choose


@contextmanager
def _advising() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # A missing driver shows as any of a dozen types.
        advice = _LINUX_PACKAGES if sys.platform == "linux" else "Install your GPU's driver."
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise ContextError(f"cannot get an OpenGL 3.3 context ({cause}). {advice}") from error


def _window(**settings: Any) -> Any:
    with _advising():
        from engine.gpu.window import Window

        return Window(**settings)


def open_window(
    size: tuple[int, int], title: str, vsync: bool = True, fullscreen: bool = False
) -> Any:
    """A resizable pyglet window with a context of its own. Raises `ContextError`."""
    if not has_display():
        raise ContextError(
            "there is no display for a window. Renderer and `engine render` need none; for a "
            "virtual one, `apt install xvfb` and run under `xvfb-run`."
        )
    shape: dict[str, Any] = {"width": size[0], "height": size[1], "resizable": True}
    return _window(caption=title, vsync=vsync, **({"fullscreen": True} if fullscreen else shape))


@cache
def offscreen_device() -> Device:
    """The context that all offscreen renderers share, so that nothing is uploaded twice."""
    if sys.platform == "linux":
        try:
            return _egl_device()
        except ContextError:
            if not has_display():
                raise
    window = _window(width=1, height=1, visible=False)
    window.leave_event_loop()
    from engine.gpu.device import Device

    return Device(window)


def _egl_device() -> Device:
    with _advising():
        from engine.gpu.egl import EglContext

        context = EglContext()
        configure_pyglet(offscreen=True)
        from engine.gpu.device import Device

        context.wait()
        return Device(context)


def driver_report() -> dict[str, str]:
    """What draws offscreen frames. Raises `ContextError`."""
    device = offscreen_device()
    with device.active():
        return {"Back end": device.surface.KIND} | device.describe()
