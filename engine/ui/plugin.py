"""How the interface joins a world."""

from importlib import import_module

from engine.ecs import Plugin, Stage, System
from engine.scene.scene import Scene
from engine.ui.layout.overlay import KINDS, Overlay
from engine.ui.theme import Theme


def work_controls(scene: Scene, dt: float) -> None:
    """Menus work in a pause, so they go by real time. A HUD of text and bars needs none of this."""
    if scene.resource(Overlay).interactive:
        from engine.ui.interaction.system import Interaction

        scene.resource(Interaction).step(scene.clock.real_dt)


PLUGIN = Plugin(
    "ui",
    components=KINDS,
    resources=[Theme, Overlay],
    systems=[System(work_controls, Stage.INPUT, "before")],
    passes=lambda: import_module("engine.ui.drawing.render_pass").PASSES,
)
