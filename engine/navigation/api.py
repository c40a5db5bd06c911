"""`world.navigation`, and its systems. The compiled parts are loaded when first needed."""

from __future__ import annotations

from typing import TypedDict, Unpack

from engine.geometry.arrays import Floats
from engine.navigation.agent import NavAgent
from engine.navigation.layout import DEFAULT, Profile
from engine.physics import CharacterController, Collider
from engine.physics.values import Layer, Layers, vector
from engine.scene.scene import Scene
from engine.schema import Record, checks, field
from engine.schema.vectors import Vector


class _Character(TypedDict, total=False):
    radius: float
    height: float
    step_height: float
    max_slope: float
    layer: Layer
    collides_with: Layers | None
    ignores: Layers | None


class Navigation(Record):
    """Finds ways over a world's colliders, except triggers, dynamic bodies and characters.

    The navigation mesh for each size of character is built on first use, and follows changes.
    """

    world: Scene = field(saved=False, readonly=True)
    debug: bool = field(False, saved=False, doc="Draws the mesh's polygons and agents' routes.")

    def path(self, start: Vector, goal: Vector, **character: Unpack[_Character]) -> Floats | None:
        """The (n, 3) corners of the shortest way on foot, both ends included, or None.

        The keywords are those of a `CharacterController`. An end that is near ground which such a
        character can stand on is moved onto that ground.
        """
        ends = vector(start, "a path's start"), vector(goal, "a path's goal")
        if unknown := character.keys() - _Character.__annotations__.keys():
            raise TypeError(
                f"path takes {', '.join(_Character.__annotations__)}, not {min(unknown)}"
            )
        if "radius" in character:  # A capsule is at least as high as it is wide.
            wide = 2 * checks.positive(character["radius"], "a path's radius")
            character.setdefault("height", max(DEFAULT.height, wide))
        profile = Profile.of(CharacterController(**character)) if character else DEFAULT
        self.world.registry.sync()
        if not self.world.registry.by_entity(Collider):
            return None
        from engine.navigation.level import Level

        level = self.world.resource(Level)
        level.update()
        found = level.mesh(profile).path(*ends)
        return found[0] if found else None


def steer_agents(world: Scene, dt: float) -> None:
    """Moves each NavAgent, or tells its character how to, for one fixed step."""
    if dt > 0 and world.registry.by_entity(NavAgent):
        from engine.navigation.crowd import Crowd

        world.resource(Crowd).step(dt)


def draw_navigation(world: Scene, dt: float) -> None:
    """Draws the debug view, while it is on."""
    if world.resource(Navigation).debug and world.registry.by_entity(Collider):
        from engine.navigation.debug_lines import draw_debug_lines

        draw_debug_lines(world)
