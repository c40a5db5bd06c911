"""Finding the meshes that would hide a camera's target."""

from __future__ import annotations

from typing import Any

from pyglm import glm

from engine.geometry.arrays import Ints
from engine.model.mesh import Mesh
from engine.scene.scene import Scene

_WALL_GAP = 0.05  # Kept between the camera and a wall, as a part of the distance.


class Walls:
    """A world's resource that casts `Follow`'s rays.

    It keeps their answers until the step or a mesh changes, since each picture asks them again.
    """

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._known: dict[tuple[Any, ...], float] = {}
        self._as_of: object = None
        scene.graph.tree.on_moved.append(self._note_moves)

    def _note_moves(self, rows: Ints, turned: Ints) -> None:
        if self._known and self._scene.graph.drawables.slot[rows].any():
            self._known.clear()

    def free_share(self, goal: glm.vec3, eye: glm.vec3, *ignored: int) -> float:
        """How much of the way from the goal to the eye the walls leave."""
        scene = self._scene
        scene.graph.refresh()
        as_of = scene.clock.steps, scene.graph.drawables.structure_version, Mesh.edits
        if as_of != self._as_of:
            self._as_of, self._known = as_of, {}
        if (key := (*goal, *eye, *ignored)) not in self._known:
            self._known[key] = self._cast(goal, eye, list(ignored))
        return self._known[key]

    def _cast(self, goal: glm.vec3, eye: glm.vec3, ignored: list[int]) -> float:
        length = glm.distance(goal, eye)
        while (
            hit := self._scene.raycast(goal, eye - goal, length * (1 + _WALL_GAP), ignored)
        ) and (passing := _passable(self._scene, hit.entity)):
            ignored.append(passing)
        return max(hit.distance / length - _WALL_GAP, hit.distance / length / 2) if hit else 1.0


def _passable(scene: Scene, entity: int) -> int | None:
    """The entity at or above this one that says it is no wall, if there is one."""
    for row in scene.graph.tree.ancestry(scene.graph.row(entity)):
        above: int = scene.graph.tree.cells.entity[row]
        if above and not all(getattr(c, "blocks_camera", True) for c in scene.components(above)):
            return above
    return None
