"""Getting a context: from a window where there is a display, else from EGL."""

from __future__ import annotations

import os
import sys
from functools import cache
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


def configure_pyglet() -> None:
    """Must come before pyglet's GL is imported, which reads these once for the whole process."""
    import pyglet

    if "pyglet.gl" not in sys.modules:
        pyglet.options["shadow_window"] = pyglet.options["debug_gl"] = False
        pyglet.options["headless"] = pyglet.options["headless"] or not has_display()


def _window(**settings: Any) -> Any:
    try:
        from engine.gpu.window import Window

        return Window(**settings)
    except Exception as error:  # A missing driver shows as any of a dozen types.
        advice = _LINUX_PACKAGES if sys.platform == "linux" else "Install your GPU's driver."
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise ContextError(f"cannot get an OpenGL 3.3 context ({cause}). {advice}") from error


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
    window = _window(width=1, height=1, visible=False)
    window.leave_event_loop()
    from engine.gpu.device import Device

    return Device(window)


def driver_report() -> dict[str, str]:
    """What draws offscreen frames. Raises `ContextError`."""
    device = offscreen_device()
    device.activate()
    return {"Back end": "native window" if has_display() else "EGL"} | device.describe()
