"""How navigation joins a world."""

from engine.ecs import Plugin, Stage, System
from engine.navigation.agent import NavAgent
from engine.navigation.api import Navigation, draw_navigation, steer_agents

PLUGIN = Plugin(
    "navigation",
    components=[NavAgent],
    resources=[Navigation],
    systems=[
        System(steer_agents, Stage.FIXED, "after"),  # Ahead of the physics, by name.
        System(draw_navigation, Stage.LATE, "after"),
    ],
)
