"""`world.physics`, and the systems that run it. The solver is loaded when first needed."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

from pyglm import glm

from engine.ecs.schedule import EngineSystem
from engine.errors import import_extra
from engine.model.mesh import Mesh
from engine.physics.body import RigidBody
from engine.physics.character import CharacterController
from engine.physics.collider import Collider
from engine.physics.events import Contact
from engine.physics.joint import Joint
from engine.physics.layers import LayerBits
from engine.physics.ragdoll import Ragdoll
from engine.physics.values import Layers, vector
from engine.physics.vehicle import Vehicle
from engine.scene.queries import Hit
from engine.scene.scene import Scene
from engine.scene.transform import Transform
from engine.schema import Record, Vec3Field, field
from engine.schema.vectors import Rotation, Vec3, Vector, xyzw

if TYPE_CHECKING:
    from engine.physics.queries import Query
    from engine.physics.solids import SolidWatcher
    from engine.physics.space import Space

Entities: TypeAlias = int | Iterable[int] | None

_EARTH = (0.0, -9.81, 0.0)


class Physics(Record):
    """A world's gravity, and questions about its colliders, at their true poses.

    Casts and overlaps look only at `layers`, if given, skip the entities in `ignore` with their
    descendants, and pass through triggers unless `triggers` is true.
    """

    world: Scene = field(saved=False, readonly=True)
    gravity: Vec3Field = Vec3Field(
        _EARTH,
        unit="m/s²",
        doc="Characters feel only its vertical part.",
        convert=vector,
        changed=lambda physics: physics._space and physics._space.set_gravity(physics._gravity),
    )
    debug: bool = field(False, saved=False, doc="Draws the outlines of colliders and joints.")
    _gravity = _EARTH

    def __post_init__(self) -> None:
        self._layers = LayerBits()
        self._space: Space | None = None
        self.world.registry.info(Collider).requires = (Transform,)
        self.world.watch(Joint, lambda _, joint: self._running().joints.bind(joint))
        for component_type in (Collider, RigidBody, CharacterController, Joint, Vehicle):
            self.world.registry.info(component_type).check = self._check
            self.world.registry.hook(
                component_type,
                lambda entity, component: self._running().added(entity, component),
                lambda entity, component: self._running().removed(entity, component),
            )

    def _running(self) -> Space:
        if self._space is None:
            import_extra("rapier3d", "physics", "physics")
            from engine.physics.space import Space

            self._space = Space(self.world, self._layers)
            self._space.set_gravity(self._gravity)
        return self._space

    def _check(self, component: Any) -> None:
        self._running()
        if isinstance(component, Collider | CharacterController):
            self._layers.of(component)
        elif isinstance(component, Joint) and not component.frame_a:
            for end in filter(None, (component.a, component.b)):
                self.world.registry.require(end)

    def position(self, entity: int) -> glm.vec3:
        """An entity's world position as of the last fixed step, without interpolation."""
        self.world.get(entity, Transform)
        space, row = self._running(), self.world.graph.row(entity)
        space.sync()
        space.forces.note_true_read(entity)
        return Vec3(space.poses.placement(row).position)

    def _query(self, layers: Layers | None, ignore: Entities, triggers: bool) -> Query:
        space = self._running()
        from engine.physics.queries import Query

        return Query(space, layers, ignore, triggers)

    def raycast(
        self,
        origin: Vector,
        direction: Vector,
        max_distance: float = math.inf,
        *,
        layers: Layers | None = None,
        ignore: Entities = None,
        triggers: bool = False,
    ) -> Hit | None:
        """The nearest collider along a ray; at distance 0 if the ray starts inside one.

        The hit's `root` has the body that the collider is part of; for a static one it is `entity`.
        """
        return self._query(layers, ignore, triggers).ray(origin, direction, max_distance)

    def shapecast(
        self,
        shape: Collider,
        origin: Vector,
        direction: Vector,
        max_distance: float = math.inf,
        *,
        rotation: Rotation | None = None,
        layers: Layers | None = None,
        ignore: Entities = None,
        triggers: bool = False,
    ) -> Hit | None:
        """The first collider that a shape, such as `Collider.sphere(0.5)`, would run into."""
        query = self._query(layers, ignore, triggers)
        return query.cast(shape, origin, rotation, direction, max_distance)

    def overlap(
        self,
        shape: Collider,
        position: Vector,
        *,
        rotation: Rotation | None = None,
        layers: Layers | None = None,
        ignore: Entities = None,
        triggers: bool = False,
    ) -> list[int]:
        """The entities whose colliders a shape at `position` would touch, ascending."""
        return self._query(layers, ignore, triggers).overlap(shape, position, rotation)

    def touching(self, entity: int) -> list[int]:
        """What an entity collided with, was inside or held, as of the last fixed step."""
        pairs = self._space.touches.announced if self._space else ()
        others = {a + b - entity for a, b, _ in pairs if entity in (a, b)}
        return sorted(filter(self.world.exists, others))

    def contacts(self, entity: int) -> list[Contact]:
        """Where, and how hard, a dynamic body and others pressed in the last fixed step."""
        self.world.registry.require(entity)
        space = self._running()
        from engine.physics.queries import contacts

        return contacts(space, entity)

    def ragdoll(self, entity: int, mass: float = 70.0) -> Ragdoll:
        """Let a humanoid go limp: give it a body for each limb, and a `Ragdoll` that follows them.

        It takes over from the entity's CharacterController, or RigidBody and Collider, and keeps
        their velocity. Raises `ValueError` unless there is a humanoid Skeleton at or below it.
        """
        from engine.physics.ragdoll_builder import make_ragdoll

        return make_ragdoll(self.world, entity, mass)

    def watch_solids(self) -> SolidWatcher:
        """Internal: a new listener for the triangles of the colliders that no force moves."""
        space = self._running()
        from engine.physics.solids import SolidWatcher

        return SolidWatcher(space)

    def state(self) -> dict[str, Any]:
        """Internal: what a saved scene holds of the physics, besides fields."""
        state: dict[str, Any] = {}
        if space := self._space:
            space.sync()
            entities, steps = self.world.graph.tree.entity, space.poses.last_step()
            state["touching"] = [list(pair) for pair in sorted(space.touches.announced)]
            state["fitted"] = [list(fit) for fit in sorted(space.outdated_fits().items())]
            state["moving"] = sorted(
                [int(entities[row]), *(values.tolist() for values in ends)]
                for row, ends in steps.items()
            )
        return {name: value for name, value in state.items() if value}

    def restore(self, state: dict[str, Any]) -> None:
        """Internal: take back what `state` gave, once the entities are there, before any step."""
        self.gravity = state.get("gravity", self._gravity)  # Where format 1 has it.
        if state.keys() - {"gravity"}:
            space = self._running()
            space.saved_fits = dict(state.get("fitted", ()))
            if not all(isinstance(mesh, Mesh) for mesh in space.saved_fits.values()):
                raise TypeError("a collider is fitted to a Mesh")
            space.touches.assume((int(a), int(b), bool(c)) for a, b, c in state.get("touching", ()))
            steps: dict[int, Any] = {}
            for entity, start, start_turn, end, end_turn in state.get("moving", ()):
                xyzw(start_turn), xyzw(end_turn)  # Checked, but kept exact.
                start, end = vector(start, "a position"), vector(end, "a position")
                steps[self.world.graph.row(entity)] = start, start_turn, end, end_turn
            space.poses.resume(steps)
            space.resume()


class TruePoseSystem(EngineSystem[Scene]):
    """Undoes the interpolation, so that fixed systems see where things really are."""

    def process(self, dt: float = 0.0) -> None:
        if space := self.world.resource(Physics)._space:
            space.begin_step()


class PhysicsSystem(EngineSystem[Scene]):
    """Moves bodies and characters by one fixed step, and emits collision and trigger events."""

    def process(self, dt: float = 1 / 60) -> None:
        if dt > 0 and (space := self.world.resource(Physics)._space):
            space.step(dt)


class InterpolationSystem(EngineSystem[Scene]):
    """Shows moving things part of the way through the last fixed step."""

    def process(self, dt: float = 0.0) -> None:
        if space := self.world.resource(Physics)._space:
            space.show()


def draw_outlines(world: Scene, dt: float) -> None:
    """Draws the debug view, while it is on."""
    physics = world.resource(Physics)
    if physics.debug and physics._space:
        from engine.physics.debug_lines import draw_debug_lines

        draw_debug_lines(physics._space)
