"""What differs between X11, Windows and macOS, and pyglet does not even out."""

import sys
from typing import Any

from engine.app.platforms.base import KeyHandler, Platform


def platform_for(window: Any, on_key: KeyHandler) -> Platform:
    """This system's `Platform`, attached to an open window."""
    if sys.platform == "win32":
        from engine.app.platforms.windows import Windows as System
    elif sys.platform == "darwin":
        from engine.app.platforms.macos import MacOS as System
    else:
        from engine.app.platforms.x11 import X11 as System
    return System(window, on_key)
