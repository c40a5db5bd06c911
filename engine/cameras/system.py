"""Running the camera controls."""

from __future__ import annotations

from collections.abc import Mapping

from engine.cameras.control import Control, ControlledCamera
from engine.cameras.follow import Follow
from engine.cameras.free import FirstPerson, Fly
from engine.cameras.orbit import Orbit
from engine.ecs.schedule import EngineSystem
from engine.input.state import input_of
from engine.scene.camera import Camera
from engine.scene.scene import Scene
from engine.scene.transform import Transform

CONTROLS = (Orbit, Fly, FirstPerson, Follow)


class _Controlled:
    """A world's camera controls, and the shape of the picture that they frame for."""

    def __init__(self, scene: Scene) -> None:
        self.by_type: list[Mapping[int, Control]] = [scene.registry.by_entity(c) for c in CONTROLS]
        self.aspect: float | None = None


def _drive(scene: Scene, dt: float, steered: bool) -> None:
    controlled, player = scene.resource(_Controlled), scene.resource(input_of)
    for controls in controlled.by_type:
        for entity, control in list(controls.items()) if controls else ():
            camera = scene.try_get(entity, Camera) or Camera()
            _, _, width, height = camera.viewport or (0, 0, 1, 1)
            aspect = controlled.aspect or player.size[0] / player.size[1]
            if camera.target is not None:
                rows, columns = camera.target.pixels.shape[:2]
                aspect = columns / rows
            given = player if steered and camera.active else None
            transform = scene.get(entity, Transform)
            control.drive(
                ControlledCamera(
                    scene, entity, transform, camera, aspect * width / height, given, dt
                )
            )


def place_cameras(scene: Scene, aspect: float | None = None) -> None:
    """Pose controlled cameras with no time passing and no input read, as a picture needs.

    `aspect` is the picture's width over its height; until one is given, `input.size` stands in.
    """
    if aspect is not None:
        scene.resource(_Controlled).aspect = aspect
    scene.registry.sync()
    _drive(scene, 0.0, steered=False)


def capture_on_click(scene: Scene, dt: float) -> None:
    """Give the mouse back to a first-person camera, and hide that click from users' systems."""
    player = scene.resource(input_of)
    if not player.captured and not scene.paused and player.pressed("mouse_left"):
        for entity, control in scene.query(FirstPerson):
            camera = scene.try_get(entity, Camera)
            if control.capture and control.enabled and (camera is None or camera.active):
                player.captured = True
                player.consume("mouse_left")


class CameraSystem(EngineSystem[Scene]):
    """Moves the cameras that have a control, after users' `LATE` systems."""

    def process(self, dt: float = 0.0) -> None:
        _drive(self.world, dt, steered=True)
