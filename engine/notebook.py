"""Worlds and models in a notebook: as a picture, and as a view that can be orbited."""

from __future__ import annotations

import time
from functools import cache
from typing import Any

from engine.cameras import Orbit
from engine.cameras.system import place_cameras
from engine.errors import import_extra
from engine.geometry.arrays import Bytes
from engine.model import Model
from engine.render import Renderer
from engine.scene import Camera, Transform
from engine.scene.framing import framing
from engine.world import World

__all__ = ["live_view"]

_BUTTONS = {1: "mouse_left", 2: "mouse_right", 3: "mouse_middle"}


def picture(model: Model) -> bytes:
    """What a model that ends a cell shows, as a PNG."""
    return _as_world(model)._repr_png_()


def live_view(
    subject: World | Model, size: tuple[int, int] = (640, 360), play: bool = False
) -> Any:
    """A notebook widget: drag to turn, drag with the right button to pan, scroll to zoom.

    It starts from the main camera, and moves none of the world's. With `play` it steps the world in
    real time; otherwise its `request_draw()` shows a change. It needs the `notebook` extra.
    """
    widget = _widget_class()(css_width=f"{size[0]}px", css_height=f"{size[1]}px")
    widget.viewer = _Viewer(_as_world(subject), size, play)
    return widget


def _as_world(subject: World | Model) -> World:
    if isinstance(subject, World):
        subject.wait_for_assets()
        return subject
    if not isinstance(subject, Model):
        raise TypeError(f"expected a World or a Model, not {subject!r}")
    world = World()
    world.spawn(subject)
    return world


class _Viewer:
    """The camera orbits in a world of its own, which takes the browser's input."""

    def __init__(self, world: World, size: tuple[int, int], play: bool) -> None:
        self.world, self.play, self._renderer = world, play, Renderer(size)
        self._then: float | None = None
        self._rig, aspect, box = World(), size[0] / size[1], world.bounds()
        place_cameras(world, aspect)
        self._camera, pose = Camera(), framing(box, aspect)
        if (main := world.main_camera()) is not None:
            self._camera = Camera.from_state(
                world.get(main, Camera).to_state() | {"viewport": None}
            )
            pose = Transform.from_matrix(world.get(main, Transform).to_matrix())
        eye, ahead = pose.position, pose.forward
        reach = max(float(sum((box.center - eye) * ahead)), box.radius / 4, 1e-3)
        self._pose = Transform(eye, pose.rotation)
        self._rig.spawn(self._camera, self._pose, Orbit(tuple(eye + ahead * reach)))
        self._rig.input.resize(size)
        self._rig.step(0)

    def handle(self, event: dict[str, Any]) -> bool:
        """Take one of jupyter_rfb's events. Returns whether the picture may have changed."""
        kind, controls = event["type"], self._rig.input
        if kind == "resize" and min(event["width"], event["height"]) >= 1:
            controls.resize((event["width"], event["height"]))
            width, height = (max(round(side * event["ratio"]), 1) for side in controls.size)
            self._renderer.size = width, height
        elif kind == "wheel":
            controls.scroll(-event["dy"] / 100)
        elif kind in ("pointer_down", "pointer_move", "pointer_up"):
            controls.move_mouse(
                (event["x"], event["y"]), by=(0, 0) if kind == "pointer_down" else None
            )
            for number, name in _BUTTONS.items():
                (controls.press if number in event["buttons"] else controls.release)(name)
        self._rig.step(0)
        return kind in ("resize", "wheel") or bool(controls.held)

    def draw(self) -> Bytes:
        if self.play:
            now = time.perf_counter()
            self.world.step(min(now - (self._then or now), 0.1))
            self._then = now
        return self._renderer.render(self.world, (self._camera, self._pose)).color


@cache
def _widget_class() -> Any:
    base: Any = import_extra("jupyter_rfb", "notebook", "A live view").RemoteFrameBuffer

    class LiveView(base):  # type: ignore[misc]
        viewer: _Viewer

        def handle_event(self, event: dict[str, Any]) -> None:
            if self.viewer.handle(event):
                self.request_draw()

        def get_frame(self) -> Bytes:
            if self.viewer.play:
                self.request_draw()
            return self.viewer.draw()

    return LiveView
