"""Keeping the solver's bodies and colliders up to date with a world's components."""

from __future__ import annotations

from typing import Any

import rapier3d as rapier
from pyglm import glm

from engine.model.mesh import Mesh
from engine.physics import shapes
from engine.physics.body import RigidBody
from engine.physics.character import CharacterController
from engine.physics.collider import Collider
from engine.physics.layers import LayerBits
from engine.physics.poses import SMOOTH_POSITION, SMOOTH_ROTATION, Placement, Poses
from engine.physics.records import BodyRecord, ColliderRecord, builder, configure
from engine.physics.values import Tuned
from engine.scene.assets import ModelSource
from engine.scene.instance import ModelInstance
from engine.scene.scene import Scene

_SKIN_MATERIAL = Collider()


class SolverSync:
    """Additions and edits wait for `sync`, when hierarchy and meshes are in place."""

    def __init__(self, scene: Scene, layers: LayerBits) -> None:
        self.scene, self.layers, self.poses = scene, layers, Poses(scene.tree)
        self.solver = rapier.PhysicsWorld()
        self.actors: dict[int, BodyRecord] = {}  # By entity, as are the next three.
        self.parts: dict[int, ColliderRecord] = {}
        self.characters: dict[int, BodyRecord] = {}
        self.nested: dict[int, BodyRecord] = {}  # Those below another actor.
        self.owners: dict[Any, tuple[int, bool]] = {}  # By handle: entity, and if it is a trigger.
        self.removed_handles: list[Any] = []  # Handles whose last events are still to come.
        self.kinematic_starts: dict[int, Any] = {}  # Their poses as the last step ended.
        self.saved_fits: dict[int, Mesh] = {}  # From `outdated_fits`, for the next fitting.
        self.in_fixed = False
        self.disturbed = True  # Whether the next step has work even if everything sleeps.
        self.index_stale = True  # Whether queries would miss a change.
        self.structure_version = 0  # Counts changes to which actors there are, and of what kind.
        self._stale_actors: dict[int, None] = {}
        self._stale_parts: dict[int, None] = {}
        self._stale_masses: dict[BodyRecord, None] = {}
        self._unfitted: dict[int, ColliderRecord] = {}  # Those that found no mesh.
        self._fitted_as_of = (-1, -1)
        self._mesh_edits = Mesh.edits
        self._bodies = scene.kind(RigidBody).components
        self._controllers = scene.kind(CharacterController).components
        self._colliders = scene.kind(Collider).components
        scene.watch(Mesh, self._remesh, self._remesh)
        scene.watch(ModelInstance, self._remesh, self._remesh)
        scene.watch(ModelSource, self._remesh, self._remesh)

    def added(self, entity: int, component: Any) -> None:
        if isinstance(component, Tuned):
            component._space = self
            self._drop_actor(entity)
            self._stale_actors[entity] = None
        else:
            self._stale_parts[entity] = None

    def removed(self, entity: int, component: Any) -> None:
        if isinstance(component, Tuned):
            self._drop_actor(entity)
            component._space = None
            self._stale_actors[entity] = None
        else:
            self._drop_part(entity)
            self._stale_parts.pop(entity, None)

    def retune(self, entity: int, settings: dict[str, Any]) -> None:
        if "layer" in settings:
            self.layers.of(settings)  # Raises if there are too many.
        self._stale_actors[entity] = None

    def _remesh(self, entity: int, component: object) -> None:
        if entity in self.parts and self.parts[entity].collider.fitted:
            self._stale_parts[entity] = None

    def sync(self) -> None:
        """Bring the solver up to date with components, Transforms and meshes."""
        self.scene.exists(0)
        edited, relinked = self.poses.edits(self.in_fixed)
        for entity in self._physical_under(relinked):
            self._stale_actors[entity] = None
            self.structure_version += 1
        moved = self._physical_under(edited)
        self._notice_meshes()
        if not (moved or self._stale_actors or self._stale_parts or self._stale_masses):
            return
        self.disturbed = self.index_stale = True
        for entity in moved:
            if entity in self.actors:
                self.place(self.actors[entity])
        both = [e for e in self._stale_actors if e in self._controllers and e in self._bodies]
        self._make_actors()
        self._make_parts(moved)
        if both:
            raise ValueError(
                f"entity {both[0]} has a RigidBody and a CharacterController, and only one can "
                "move it: remove the other"
            )

    def _physical_under(self, rows: list[int]) -> dict[int, None]:
        tree, found = self.scene.tree, dict[int, None]()
        for row in rows:
            below = map(tree.cells.entity.__getitem__, tree.subtree(row))
            physical = [e for e in below if e in self.actors or e in self.parts]
            found.update(dict.fromkeys(physical))
            if not physical:
                self.poses.release(row)
                self.poses.watched[row] = False
        return found

    def _notice_meshes(self) -> None:
        if self._mesh_edits != Mesh.edits:
            self._mesh_edits = Mesh.edits
            edited = (e for e, p in self.parts.items() if p.mesh and p.mesh.version != p.version)
            self._stale_parts.update(dict.fromkeys(edited))
        if self._unfitted:
            as_of = self.scene.drawables.makeup, self.scene.tree.links
            changed, self._fitted_as_of = as_of != self._fitted_as_of, as_of
            for entity, part in self._unfitted.items():
                if part.waiting != self._loading(entity) or (changed and self._shows(entity)):
                    self._stale_parts[entity] = None

    def _below(self, entity: int) -> list[int]:
        """`entity` and its descendants."""
        return [entity, *self.scene.descendants(entity)]

    def _loading(self, entity: int) -> bool:
        sources = (self.scene.try_get(below, ModelSource) for below in self._below(entity))
        return any(source and source.state == "loading" for source in sources)

    def _shows(self, entity: int) -> bool:
        return any(self.scene.has(below, Mesh) for below in self._below(entity))

    def _actor_over(self, row: int) -> BodyRecord | None:
        tree = self.scene.tree
        above = map(tree.cells.entity.__getitem__, tree.ancestry(row))
        return next(filter(None, map(self.actors.get, above)), None)

    def _make_actors(self) -> None:
        stale = [entity for entity in self._stale_actors if self.scene.exists(entity)]
        self._stale_actors = {}
        affected: dict[int, None] = {}
        for entity in stale:
            if component := self._controllers.get(entity) or self._bodies.get(entity):
                self._make_actor(entity, component)
            affected.update(dict.fromkeys(self._below(entity)))
        for entity in affected:
            if actor := self.actors.get(entity):
                self.poses.watch(actor.row)
                self.nested.pop(entity, None)
                if self._actor_over(self.scene.tree.cells.parent[actor.row]):
                    self.nested[entity] = actor
            if part := self.parts.get(entity):
                self.poses.watch(row := self.scene.row(entity))
                if part.actor is not self._actor_over(row):
                    self._stale_parts[entity] = None

    def _make_actor(self, entity: int, component: RigidBody | CharacterController) -> None:
        actor = self.actors.get(entity)
        was = actor and (actor.simulated, actor.movable)
        if actor is None:
            self.poses.watch(row := self.scene.row(entity))
            pose = shapes.isometry(*self.poses.placement(row)[:2])
            handle = self.solver.add_body(
                rapier.RigidBody.kinematic_position_based().position(pose)
            )
            native = self.solver.rigid_bodies[handle]
            actor = self.actors[entity] = BodyRecord(
                entity, row, component, handle, handle.index, native
            )
        if isinstance(component, RigidBody):
            configure(actor, component)
            self._stale_masses[actor] = None
            steered = component.kind == "kinematic" and not actor.simulated
            self.poses.smoothed[actor.row] = SMOOTH_POSITION | SMOOTH_ROTATION if steered else 0
        else:
            self._give_capsule(actor, component)
            self.poses.smoothed[actor.row] = SMOOTH_ROTATION
        if actor.simulated:
            self.kinematic_starts.pop(entity, None)
        self.structure_version += was != (actor.simulated, actor.movable)

    def _give_capsule(self, actor: BodyRecord, character: CharacterController) -> None:
        shape = shapes.capsule(min(character.radius, character.height / 2), character.height)
        groups = shapes.groups(*self.layers.of(character._settings))
        if actor.capsule is None:
            handle = self.solver.add_collider(builder(shape, groups, _SKIN_MATERIAL), actor.handle)
            self.owners[handle] = actor.entity, False
            actor.capsule, actor.simulated = self.solver.colliders[handle], True
            self.characters[actor.entity] = actor
        actor.capsule.shape, actor.capsule.collision_groups = shape, groups
        self._stand_upright(actor, character)

    def _stand_upright(self, actor: BodyRecord, character: CharacterController) -> None:
        undo = actor.native.rotation.inverse()
        middle = undo.transform_vector((0, character.height / 2 - character.origin_height, 0))
        actor.capsule.position_wrt_parent = rapier.Isometry3(middle, undo)

    def place(self, actor: BodyRecord) -> None:
        """Put a body where its Transform says."""
        self.poses.watch(actor.row)
        native, pose = actor.native, shapes.isometry(*self.poses.placement(actor.row)[:2])
        if native.is_kinematic and not actor.simulated:
            self.kinematic_starts.setdefault(actor.entity, native.position)
        teleported = (pose.translation - native.translation).norm() > 1e-4
        native.position = pose
        native.wake_up()
        if isinstance(actor.component, CharacterController):
            self._stand_upright(actor, actor.component)
            if teleported:
                actor.support, actor.component._drift = None, (0.0, 0.0, 0.0)
        self.disturbed = self.index_stale = True

    def _make_parts(self, moved: dict[int, None]) -> None:
        stale, self._stale_parts = self._stale_parts, {}
        made = [self._make_part(entity) for entity in stale if entity in self._colliders]
        for entity in moved:
            if entity in self.parts and entity not in stale:
                self._place_part(self.parts[entity])
        stale_masses, self._stale_masses = self._stale_masses, {}
        for actor in stale_masses:
            if isinstance(actor.component, RigidBody):
                self._update_mass(actor, actor.component)
        for part in made:
            if not (part.mesh or part.native or part.waiting or self._failed(part.entity)):
                raise ValueError(
                    f"the {part.collider.shape} Collider of entity {part.entity} has no mesh to "
                    "fit: give the entity a Mesh or a model, or give the collider a mesh"
                )

    def _failed(self, entity: int) -> bool:
        """Whether a ModelFailed event has told of the missing mesh."""
        return any(self.scene.has(below, ModelSource) for below in self._below(entity))

    def _fit(self, entity: int, row: int) -> Mesh | None:
        mesh = self.scene.try_get(entity, Mesh)
        if mesh is None and row in self.scene.tree.children:
            return shapes.merged_meshes(self.scene, row, (Collider, RigidBody, CharacterController))
        return mesh

    def outdated_fits(self) -> dict[int, Mesh]:
        """What colliders were fitted to, where their models have since moved out of that pose."""
        found = {}
        for entity, part in self.parts.items():
            if part.collider.fitted and (old := part.mesh):
                new = self._fit(entity, self.scene.row(entity))
                if new is not old and not (new and shapes.same_points(old, new)):
                    found[entity] = old
        return found

    def _make_part(self, entity: int) -> ColliderRecord:
        self._drop_part(entity)
        collider, row = self._colliders[entity], self.scene.row(entity)
        part = self.parts[entity] = ColliderRecord(
            entity, collider, self._actor_over(row), collider.source
        )
        if collider.fitted:
            part.mesh = self.saved_fits.pop(entity, None) or self._fit(entity, row)
            if part.mesh is None:
                self._unfitted[entity], part.waiting = part, self._loading(entity)
        part.version = part.mesh.version if part.mesh else 0
        if part.actor:
            part.actor.parts[entity] = part
            self._stale_masses[part.actor] = None
        self._place_part(part)
        return part

    def _place_part(self, part: ColliderRecord) -> None:
        self.poses.watch(row := self.scene.row(part.entity))
        placed, old = self.poses.placement(row), part.placed
        if part.actor:
            origin, turn, _ = (
                placed if part.actor.row == row else self.poses.placement(part.actor.row)
            )
            undo = glm.conjugate(turn)
            placed = Placement(undo * (placed.position - origin), undo * placed.rotation, placed[2])
        if part.waiting or (old and part.actor and all(map(_alike, placed, old))):
            return
        reshaped = old is None or not _alike(placed.stretch, old.stretch)
        if reshaped:
            shape, part.middle = shapes.shape_for(part.collider, part.mesh, placed.stretch)
        else:
            shape = part.native and part.native.shape
        part.placed = placed
        if shape is None:
            self._remove_collider(part)
            return
        pose = shapes.isometry(placed.position + placed.rotation * part.middle, placed.rotation)
        if part.native is None:
            groups = shapes.groups(*self.layers.of(vars(part.collider)))
            made = builder(shape, groups, part.collider).position(pose)
            part.handle = self.solver.add_collider(made, part.actor.handle if part.actor else None)
            part.native = self.solver.colliders[part.handle]
            self.owners[part.handle] = part.entity, part.collider.trigger
        else:
            if reshaped:
                part.native.shape = shape
            setattr(part.native, "position_wrt_parent" if part.actor else "position", pose)
        if part.actor:
            self._stale_masses[part.actor] = None

    def _update_mass(self, actor: BodyRecord, body: RigidBody) -> None:
        parts = actor.parts.values()
        solid = [part.native for part in parts if part.native and not part.collider.trigger]
        actor.native.set_additional_mass_properties(shapes.mass_properties(solid, body.mass))
        actor.native.recompute_mass_properties_from_colliders(self.solver.colliders)
        # With no shape yet, it would fall through the floor.
        actor.native.is_enabled = not any(part.waiting for part in parts)
        if body._held["is_sleeping"]:
            body._held["is_sleeping"] = False
            actor.native.sleep()

    def _remove_collider(self, part: ColliderRecord) -> None:
        if part.native is not None:
            self.solver.remove_collider(part.handle)
            self.removed_handles.append(part.handle)
            part.handle = part.native = None
            self.disturbed = True

    def _drop_part(self, entity: int) -> None:
        if part := self.parts.pop(entity, None):
            self._unfitted.pop(entity, None)
            self._remove_collider(part)
            if part.actor:
                del part.actor.parts[entity]
                self._stale_masses[part.actor] = None

    def _drop_actor(self, entity: int) -> None:
        actor = self.actors.pop(entity, None)
        if actor is None:
            return
        for attached in list(actor.parts):
            self._drop_part(attached)
            self._stale_parts[attached] = None
        if isinstance(body := actor.component, RigidBody):
            body._keep_motion()
            body._native, body._held["is_sleeping"] = None, False
        self.removed_handles += actor.native.colliders
        self.solver.remove_body(actor.handle)
        for by_entity in (self.characters, self.nested, self.kinematic_starts):
            by_entity.pop(entity, None)
        self._stale_masses.pop(actor, None)
        self.poses.release(actor.row)
        self.disturbed = True
        self.structure_version += 1


def _alike(a: Any, b: Any) -> bool:
    """Whether two glm vectors, quaternions or matrices differ only by rounding."""
    if isinstance(a, glm.dmat3x3):
        return all(glm.distance(a[i], b[i]) <= 1e-6 * glm.length(a[i]) for i in range(3))
    return bool(glm.length(a - b) < 1e-6)
