"""A pyglet window that leaves all drawing to us. Call `configure_pyglet` before importing this."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyglet.display
import pyglet.gl
import pyglet.window

from engine.gpu.capabilities import read_capabilities
from engine.gpu.current import NativeContext, current_context, is_current, restoring_current

_Base: Any = pyglet.window.Window
_pyglet_gl: Any = pyglet.gl
_DESKTOP = {"major_version": 3, "minor_version": 3, "forward_compatible": True}
_ES = {"major_version": 3, "minor_version": 0, "opengl_api": "gles"}


class Window(_Base):  # type: ignore[misc]
    """A window with a context of OpenGL 3.3 or ES 3.0, made by `open_window`; close it after use.

    Its context stays current between frames, unless another toolkit's was current before.
    """

    native: NativeContext

    def __init__(self, **settings: Any) -> None:
        with _restoring_pyglet():
            context = _create_context()
            super().__init__(config=context.config, context=context, **settings)
            try:
                if not (native := current_context()):
                    raise OSError("the window was given no context")
                self.native = native
                read_capabilities()  # Windows gives a context of any age.
            except Exception:
                super().close()
                raise

    @contextmanager
    def current(self) -> Iterator[None]:
        """Have its context current for a while."""
        if is_current(self.native.handle):
            yield
            return
        with _restoring_pyglet():
            self.switch_to()
            yield

    def draw(self, dt: float) -> None:
        with self.current():
            super().draw(dt)

    def flip(self) -> None:
        with self.current():
            super().flip()

    def close(self) -> None:
        if self.context:
            with self.current():
                super().close()

    def _create_projection(self) -> None:
        """pyglet's own shader does not compile on ES, and we use none of its matrices."""

    def _on_internal_resize(self, width: int, height: int) -> None:
        self.dispatch_event("on_resize", *self.get_size())

    def _on_internal_scale(self, scale: float, dpi: int) -> None:
        self.dispatch_event("on_scale", scale, dpi)


def _create_context() -> Any:
    """It shares no objects, so that ours go when it goes."""
    screen = pyglet.display.get_display().get_default_screen()

    def create(version: dict[str, Any]) -> Any:
        config: Any = screen.get_best_config(_pyglet_gl.Config(double_buffer=True, **version))
        return config.create_context(None)

    try:
        return create(_DESKTOP)
    except _pyglet_gl.ContextException:
        return create(_ES)


@contextmanager
def _restoring_pyglet() -> Iterator[None]:
    """`restoring_current`, with pyglet's own record of what is current kept true."""
    theirs = _pyglet_gl.current_context
    with restoring_current() as previous:
        _pyglet_gl.current_context = None
        _pyglet_gl.gl_info.remove_active_context()
        try:
            yield
        finally:
            if previous:
                _pyglet_gl.current_context = theirs
    if previous and theirs:
        _pyglet_gl.gl_info.set_active_context()
