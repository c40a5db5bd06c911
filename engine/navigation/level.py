"""Keeping a world's navigation meshes up to date with its colliders."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from engine.navigation.agent import NavAgent
from engine.navigation.layout import Profile
from engine.navigation.navmesh import NavMesh
from engine.physics import Physics
from engine.scene.scene import Scene

if TYPE_CHECKING:  # It needs the solver, whose absence `Physics` reports.
    from engine.physics.solids import Solid


class Level:
    """A world's solids and the meshes made of them: a resource, made when a way is first sought."""

    def __init__(self, world: Scene) -> None:
        self.meshes: dict[Profile, NavMesh] = {}
        self._world = world
        self._watcher = world.resource(Physics).watch_solids()
        self._agents = world.registry.by_entity(NavAgent)
        self._solids: dict[int, Sequence[Solid]] = {}  # By entity, as they are now.
        self._shown: dict[int, Sequence[Solid]] = {}  # As the meshes have them.
        self._moving: set[int] = set()  # Those that changed in the last fixed step.
        self._moved: set[int] = set()  # And since.
        self._unsure: set[int] = set()  # Those that may not be shown as they should be.
        world.watch(NavAgent, self._note_agent, self._note_agent)

    def _note_agent(self, entity: int, agent: NavAgent) -> None:
        self._unsure |= self._solids.keys() & {entity, *self._world.descendants(entity)}

    def mesh(self, profile: Profile) -> NavMesh:
        """Made on first use."""
        if profile not in self.meshes:
            self.meshes[profile] = NavMesh(profile)
            self.meshes[profile].replace(self._shown)
        return self.meshes[profile]

    def update(self, *, stepping: bool = False) -> None:
        """Take in every change. When `stepping`, what keeps moving is left out until it stops.

        Otherwise a lift or a ferry would have its tiles rebuilt in every step.
        """
        changes = self._watcher.changes()
        self._solids |= changes
        self._moved |= changes.keys()
        unsure, hidden = self._unsure | changes.keys(), set()
        if stepping:
            hidden = self._moved & self._moving
            self._moving, self._moved = self._moved, set()
        self._unsure, different = hidden, {}
        for entity in sorted(unsure | hidden):
            solids = self._solids.get(entity, ())
            if not solids:
                self._solids.pop(entity, None)
            elif entity in hidden or self._is_carried(entity):
                solids = ()
            if solids is not self._shown.pop(entity, ()):
                different[entity] = solids
            if solids:
                self._shown[entity] = solids
        for mesh in self.meshes.values() if different else ():
            mesh.replace(different)

    def _is_carried(self, entity: int) -> bool:
        """An agent's own collider must not wall it in."""
        graph = self._world.graph
        above = graph.tree.ancestry(graph.row(entity)) if self._agents else ()
        return any(graph.tree.cells.entity[row] in self._agents for row in above)
