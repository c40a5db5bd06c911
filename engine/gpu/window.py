"""A pyglet window that leaves all drawing to us."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from engine.gpu.api import gl

# isort: split
import pyglet.app
import pyglet.window

_Base: Any = pyglet.window.Window


class Window(_Base):  # type: ignore[misc]
    KIND = "native window"

    def __init__(self, **settings: Any) -> None:
        config = gl.Config(
            major_version=3, minor_version=3, forward_compatible=True, double_buffer=True
        )
        gl.current_context = None  # Or pyglet would share objects, and they would outlive us.
        super().__init__(config=config, **settings)

    @contextmanager
    def current(self) -> Iterator[None]:
        if gl.current_context is not self.context:
            self.switch_to()
        yield

    def leave_event_loop(self) -> None:
        """For a hidden window, which must not keep `pyglet.app.run` going."""
        pyglet.app.windows.discard(self)

    def _create_projection(self) -> None:
        """pyglet's own shader and matrices would only slow the start."""

    def _on_internal_resize(self, width: int, height: int) -> None:
        self.dispatch_event("on_resize", *self.get_size())

    def _on_internal_scale(self, scale: float, dpi: int) -> None:
        self.dispatch_event("on_scale", scale, dpi)
