"""How camera controls join a world."""

from engine.cameras.system import CONTROLS, CameraSystem, place_cameras
from engine.ecs import Plugin, Stage, System

PLUGIN = Plugin(
    "cameras",
    components=CONTROLS,
    systems=[System(CameraSystem, Stage.LATE, "after")],
    before_view=place_cameras,
)
