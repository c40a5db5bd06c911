"""The part of a world that a player drives."""

from __future__ import annotations

from collections.abc import Iterable

from engine.ecs.simulation import Stage
from engine.errors import EntityError
from engine.play.input import Input, Pair
from engine.scene.camera import Camera
from engine.scene.queries import Hit
from engine.scene.scene import Scene
from engine.scene.transform import Transform


class Playable(Scene):
    """The part of a world that has input, picking, timers, tweens and scripts."""

    def __init__(self) -> None:
        super().__init__()
        self.input = Input(self.clock)

    def _run(self, stage: Stage, dt: float) -> None:
        self.input.begin(stage)
        super()._run(stage, dt)

    def step(self, dt: float = 1 / 60) -> None:
        """Advance by `dt` seconds, running every stage. Needs no window and no GL."""
        try:
            super().step(dt)
        finally:
            self.input.end()

    def pick(
        self,
        point: Pair | None = None,
        *,
        camera: int | None = None,
        ignore: int | Iterable[int] | None = None,
    ) -> Hit | None:
        """What shows at a pixel of the view: by default under the cursor, or ahead if captured."""
        from engine.play.cameras import place_cameras

        width, height = size = self.input.size
        if point is None:
            point = (width / 2, height / 2) if self.input.captured else self.input.mouse
        x, y = point
        if camera is None:
            if self.main_camera() is None:
                raise EntityError("there is no camera to pick through: spawn a Camera")
            camera = self._camera_at(x / width, y / height)
            if camera is None:
                return None
        place_cameras(self)
        lens, transform = self.get(camera, Camera), self.get(camera, Transform)
        origin, direction = lens.ray(transform, (x, y), size)
        slant = float(sum(direction * transform.forward))
        near = (lens.near or 0.0) / slant  # What the camera clips away cannot be picked.
        far = float("inf") if lens.far is None else lens.far / slant
        hit = self.raycast(origin + direction * near, direction, far - near, ignore)
        return hit and Hit(hit.entity, hit.root, hit.point, hit.normal, hit.distance + near)

    def _camera_at(self, across: float, down: float) -> int | None:
        """The camera that is drawn on top at a place given as fractions of the view."""
        main, found = self.main_camera(), None
        for entity, camera in self.query(Camera):
            left, top, width, height = camera.viewport or (0, 0, 1, 1)
            shown = entity == main or (camera.viewport and camera.active and not camera.target)
            if shown and left <= across <= left + width and top <= down <= top + height:
                found = entity
        return found
