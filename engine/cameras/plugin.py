"""How camera controls join a world."""

from engine.cameras.system import CONTROLS, CameraSystem, capture_on_click, place_cameras
from engine.ecs import Plugin, Stage, System

PLUGIN = Plugin(
    "cameras",
    components=CONTROLS,
    systems=[
        System(capture_on_click, Stage.INPUT, "before", after=["ui"]),
        System(CameraSystem, Stage.LATE, "after"),
    ],
    before_view=place_cameras,
)
