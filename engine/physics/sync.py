"""Keeping the solver's bodies and colliders up to date with a world's components."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from typing import Any

import rapier3d as rapier
from pyglm import glm

from engine.model.mesh import Mesh
from engine.physics import fitting, shapes
from engine.physics.body import RigidBody
from engine.physics.character import CharacterController
from engine.physics.collider import Collider
from engine.physics.driving import Driver
from engine.physics.forces import Forces
from engine.physics.hooks import MODIFY
from engine.physics.joint import Joint
from engine.physics.joint_set import JointSet
from engine.physics.layers import LayerBits
from engine.physics.poses import SMOOTH_POSITION, SMOOTH_ROTATION, Placement, Poses, fold_down
from engine.physics.records import BodyRecord, ColliderRecord, builder, configure
from engine.physics.sweeps import Faces
from engine.physics.values import Simulated
from engine.physics.vehicle import Vehicle
from engine.physics.walking import Walker
from engine.scene.assets import ModelSource
from engine.scene.instance import ModelInstance
from engine.scene.movers import Movers
from engine.scene.scene import Scene

_SKIN_MATERIAL = Collider()
_FARTHEST = 10_000.0  # Metres. Here, neighbouring 32-bit numbers are a millimetre apart.


class SolverSync:
    """Additions and edits wait for `sync`, when hierarchy and meshes are in place."""

    def __init__(self, scene: Scene, layers: LayerBits) -> None:
        self.scene, self.layers, self.tree = scene, layers, scene.graph.tree
        self.poses = Poses(self.tree)
        self.solver = rapier.PhysicsWorld()
        self.actors: dict[int, BodyRecord] = {}  # By entity, as are the next three.
        self.parts: dict[int, ColliderRecord] = {}
        self.characters: dict[int, Walker] = {}
        self.nested: dict[int, BodyRecord] = {}  # Those below another actor.
        self.owners: dict[Any, tuple[int, bool]] = {}  # By handle: entity, and if it is a trigger.
        self.capsules: dict[Any, Walker] = {}  # By handle, as is the next.
        self.faces: dict[Any, Faces] = {}
        self.unjoined: dict[Any, None] = {}  # Handles that have yet to be checked for seams.
        self.forces = Forces(scene)
        self.drowsy: dict[int, None] = {}  # Entities that are to fall asleep in the next step.
        self.drivers: dict[int, Driver] = {}  # By entity.
        self.joints = JointSet(scene, self.solver, self.poses, self.parts, self._actor_over)
        self.removed_handles: list[Any] = []  # Handles whose last events are still to come.
        self.kinematic_starts: dict[int, Any] = {}  # Their poses as the last step ended.
        self.saved_fits: dict[int, Mesh] = {}  # From `outdated_fits`, for the next fitting.
        self.part_watchers: list[set[int]] = []  # Each gains the entities whose parts change.
        self.disturbed = True  # Whether the next step has work even if everything sleeps.
        self.index_stale = True  # Whether queries would miss a change.
        self.structure_version = 0  # Counts changes to which actors there are, and of what kind.
        self._stale_actors: dict[int, None] = {}
        self._stale_parts: dict[int, None] = {}
        self._stale_masses: dict[BodyRecord, None] = {}
        self._unfitted: dict[int, ColliderRecord] = {}  # Those that found no mesh.
        self._waiting: dict[int, ColliderRecord] = {}  # Of those, the ones whose model is loading.
        self._fitted_as_of = (-1, -1)
        self._actors_over: dict[int, BodyRecord | None] = {}  # By row, during a `sync`.
        self._warned_of_distance = self._has_voxels = False
        self._mesh_edits = Mesh.edits
        self._bodies = scene.registry.by_entity(RigidBody)
        self._controllers = scene.registry.by_entity(CharacterController)
        self._colliders = scene.registry.by_entity(Collider)
        scene.registry.hook(Mesh, self._remesh, self._remesh)
        scene.registry.hook(ModelInstance, self._remesh, self._remesh)
        scene.registry.hook(ModelSource, self._remesh, self._remesh)

    def added(self, entity: int, component: Any) -> None:
        if isinstance(component, Simulated):
            component._space = self
        if isinstance(component, Joint):
            self.joints.add(component)
        elif isinstance(component, Vehicle):
            self.drivers[entity] = Driver(self.scene, self.solver, self.poses, component)
            self._remesh(entity, component)
        elif isinstance(component, Simulated):
            self._drop_actor(entity)
            self._stale_actors[entity] = None
            if isinstance(component, CharacterController):
                self.scene.resource(Movers)[entity] = component.displace
        else:
            self._stale_parts[entity] = None

    def removed(self, entity: int, component: Any) -> None:
        if isinstance(component, Joint):
            self.joints.remove(entity, component)
            self.disturbed = True
        elif isinstance(component, Vehicle):
            self.drivers.pop(entity).reset_wheels()
            self._stale_actors[entity] = None  # For its own inertia.
            self._remesh(entity, component)
        elif isinstance(component, Simulated):
            self._drop_actor(entity)
            if isinstance(component, CharacterController):
                self.scene.resource(Movers).pop(entity, None)
            self._stale_actors[entity] = None
        else:
            self._drop_part(entity)
            self._stale_parts.pop(entity, None)
        if isinstance(component, Simulated):
            component._space = None

    def retune(self, component: Simulated) -> None:
        if isinstance(component, Joint):
            self.joints.stale[component.entity] = None
            return
        if isinstance(component, CharacterController):
            self.layers.of(component)  # Raises if there are too many.
        self._stale_actors[component.entity] = None

    def _remesh(self, entity: int, component: object) -> None:
        if entity in self.parts and self.parts[entity].collider.fitted:
            self._stale_parts[entity] = None

    def sync(self) -> None:
        """Bring the solver up to date with components, Transforms and meshes."""
        self.scene.registry.sync()
        edited, relinked = self.poses.edits(self.forces.in_fixed)
        for entity in self._physical_under(relinked):
            self._stale_actors[entity] = None
            self.structure_version += 1
        moved = self._physical_under(edited)
        self._notice_meshes()
        stale = self._stale_actors or self._stale_parts or self._stale_masses or self.joints.stale
        if not (moved or stale):
            return
        self.disturbed = self.index_stale = True
        for entity in moved:
            if entity in self.actors:
                self.place(self.actors[entity])
        both = [e for e in self._stale_actors if e in self._controllers and e in self._bodies]
        self._actors_over.clear()
        self._make_actors()
        self.joints.touch((*moved, *self._stale_parts))
        self._make_parts(moved)
        self.joints.sync()
        if both:
            raise ValueError(
                f"entity {both[0]} has a RigidBody and a CharacterController, and only one can "
                "move it: remove the other"
            )

    def _rows_under(self, rows: Iterable[int]) -> list[int]:
        """`rows` and all below them, once each."""
        pending, found = list(rows)[::-1], dict[int, None]()
        while pending:
            if (row := pending.pop()) not in found:
                found[row] = None
                pending += reversed(self.tree.children.get(row, {}))
        return list(found)

    def _physical_under(self, rows: list[int]) -> dict[int, None]:
        """The entities with records at or below `rows`. Rows with none are no longer watched."""
        if not rows:
            return {}
        tree, needed = self.tree, dict[int, bool]()
        entity_at = tree.cells.entity
        physical = [
            row
            for row in self._rows_under(rows)
            if (entity := entity_at[row]) in self.actors
            or entity in self.parts
            or entity in self.joints.by_end
        ]
        for row in physical:
            fold_down(tree, row, needed, True, lambda *_: True)
        for row in rows:
            if row not in needed:
                self.poses.release(row)
                self.poses.watched[row] = False
        return dict.fromkeys(entity_at[row] for row in physical)

    def _notice_meshes(self) -> None:
        if self._mesh_edits != Mesh.edits:
            self._mesh_edits = Mesh.edits
            edited = (e for e, p in self.parts.items() if p.mesh and p.mesh.version != p.version)
            self._stale_parts.update(dict.fromkeys(edited))
        if self._unfitted:
            as_of = self.scene.graph.drawables.structure_version, self.tree.links
            changed, self._fitted_as_of = as_of != self._fitted_as_of, as_of
            for entity, part in (self._unfitted if changed else self._waiting).items():
                if part.waiting != fitting.is_loading(self.scene, entity) or (
                    changed and fitting.has_meshes(self.scene, entity)
                ):
                    self._stale_parts[entity] = None

    def _actor_over(self, row: int) -> BodyRecord | None:
        tree = self.tree

        def nearest(above: BodyRecord | None, row: int) -> BodyRecord | None:
            return self.actors.get(tree.cells.entity[row], above)

        return fold_down(tree, row, self._actors_over, None, nearest)

    def _make_actors(self) -> None:
        stale = [entity for entity in self._stale_actors if self.scene.exists(entity)]
        self._stale_actors = {}
        for entity in stale:
            if component := self._controllers.get(entity) or self._bodies.get(entity):
                self._make_actor(entity, component)
        cells = self.tree.cells
        for row in self._rows_under(map(self.scene.graph.row, stale)):
            entity = cells.entity[row]
            self.joints.touch([entity])
            if actor := self.actors.get(entity):
                self.nested.pop(entity, None)
                if self._actor_over(cells.parent[row]):
                    self.nested[entity] = actor
            if (part := self.parts.get(entity)) and part.actor is not self._actor_over(row):
                self._stale_parts[entity] = None

    def _make_actor(self, entity: int, component: RigidBody | CharacterController) -> None:
        actor = self.actors.get(entity)
        was = actor and (actor.simulated, actor.movable)
        if actor is None:
            row = self.scene.graph.row(entity)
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
            pending = any((*component.pending_force, *component.pending_torque))
            if pending or component.frame_force or component.frame_torque:
                self.forces.bodies[entity] = component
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
        if actor.entity not in self.characters:
            made = builder(shapes.capsule(1, 2), shapes.groups(0, 0), _SKIN_MATERIAL)
            handle = self.solver.add_collider(made.active_hooks(MODIFY), actor.handle)
            self.owners[handle], actor.simulated = (actor.entity, False), True
            walker = Walker(self.solver, self.faces, actor, handle)
            self.characters[actor.entity] = self.capsules[handle] = walker
        self.characters[actor.entity].configure(*self.layers.of(character))

    def place(self, actor: BodyRecord) -> None:
        """Put a body where its Transform says."""
        native, pose = actor.native, shapes.isometry(*self.poses.placement(actor.row)[:2])
        if native.is_kinematic and not actor.simulated:
            self.kinematic_starts.setdefault(actor.entity, native.position)
        teleported = (pose.translation - native.translation).norm() > 1e-4
        native.position = pose
        native.wake_up()
        if driver := self.drivers.get(actor.entity):
            driver.stale = True  # Its scale may have changed.
        if walker := self.characters.get(actor.entity):
            walker.stand_upright()
            if teleported:
                walker.teleported()
        self.disturbed = self.index_stale = True

    def check_distance(self, entity: int, position: Any) -> None:
        """Warn, once for a world, of something that is too far out to be simulated well."""
        if not self._warned_of_distance and max(map(abs, position)) > _FARTHEST:
            self._warned_of_distance = True
            logging.getLogger("engine").warning(
                "entity %d is more than %g km from the origin, where positions are rounded to "
                "over a millimetre: move the level nearer, or despawn what has fallen out of it",
                entity,
                _FARTHEST / 1000,
            )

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
            made_of = part.mesh or part.native or fitting.model_sources(self.scene, part.entity)
            if not made_of:  # A model that failed to load has been told of already.
                raise ValueError(
                    f"the {part.collider.shape} Collider of entity {part.entity} has no mesh to "
                    "fit: give the entity a Mesh or a model, or give the collider a mesh"
                )

    def outdated_fits(self) -> dict[int, Mesh]:
        """What colliders were fitted to, where their models have since moved out of that pose."""
        found = {}
        for entity, part in self.parts.items():
            if part.collider.fitted and (old := part.mesh):
                new = fitting.fitted_mesh(self.scene, entity)
                if new is not old and not (new and fitting.same_points(old, new)):
                    found[entity] = old
        return found

    def _make_part(self, entity: int) -> ColliderRecord:
        self._drop_part(entity)
        collider, row = self._colliders[entity], self.scene.graph.row(entity)
        part = self.parts[entity] = ColliderRecord(
            entity, collider, self._actor_over(row), collider.source
        )
        if collider.fitted:
            part.mesh = self.saved_fits.pop(entity, None) or fitting.fitted_mesh(self.scene, entity)
            if part.mesh is None:
                self._unfitted[entity], part.waiting = part, fitting.is_loading(self.scene, entity)
                if part.waiting:
                    self._waiting[entity] = part
        part.version = part.mesh.version if part.mesh else 0
        if part.actor:
            part.actor.parts[entity] = part
            self._stale_masses[part.actor] = None
        self._place_part(part)
        return part

    def _tell_watchers(self, entities: Iterable[int]) -> None:
        for watcher in self.part_watchers:
            watcher.update(entities)

    def _place_part(self, part: ColliderRecord) -> None:
        self._tell_watchers([part.entity])
        row = self.scene.graph.row(part.entity)
        placed, old = self.poses.placement(row), part.placed
        self.check_distance(part.entity, placed.position)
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
            self._remove_shape(part)
            return
        if part.collider.shape == "voxels" and not self._has_voxels:
            self._has_voxels = True
            for other in self.parts.values():
                if other.native and other.native.shape.as_ball():
                    other.native.shape = shapes.safe_with_voxels(other.native.shape)
        if self._has_voxels:
            shape = shapes.safe_with_voxels(shape)
        pose = shapes.isometry(placed.position + placed.rotation * part.middle, placed.rotation)
        if part.native is None:
            groups = shapes.groups(*self.layers.of(part.collider))
            made = builder(shape, groups, part.collider).position(pose)
            part.handle = self.solver.add_collider(made, part.actor.handle if part.actor else None)
            part.native = self.solver.colliders[part.handle]
            self.owners[part.handle] = part.entity, part.collider.trigger
        else:
            if reshaped:
                part.native.shape = shape
            if part.actor:
                part.native.position_wrt_parent = pose
            part.native.position = part.actor.native.position * pose if part.actor else pose
        if part.actor:
            self._stale_masses[part.actor] = None
        elif not part.collider.trigger:
            self.unjoined[part.handle] = None
        if reshaped:
            self.faces[part.handle] = Faces(shape)

    def _update_mass(self, actor: BodyRecord, body: RigidBody) -> None:
        self._tell_watchers(actor.parts)  # Its kind may have changed.
        parts = actor.parts.values()
        solid = {p.handle: p.native for p in parts if p.native and not p.collider.trigger}
        actor.native.set_additional_mass_properties(
            shapes.mass_properties(solid.values(), body.mass)
        )
        actor.native.recompute_mass_properties_from_colliders(self.solver.colliders)
        for collider in solid.values():
            collider.active_hooks = rapier.ActiveHooks.NONE if body.kind == "dynamic" else MODIFY
        if body.kind != "dynamic":
            self.unjoined.update(dict.fromkeys(solid))
        if driver := self.drivers.get(actor.entity):
            driver.stale = True
        # With no shape yet, it would fall through the floor.
        actor.native.is_enabled = not any(part.waiting for part in parts)
        if body._sleeping:
            self.drowsy[actor.entity] = None

    def remove_collider(self, handle: Any) -> None:
        """Take one out of the solver, and out of the tables here."""
        self.solver.remove_collider(handle)
        self.removed_handles.append(handle)
        self.unjoined.pop(handle, None)
        del self.faces[handle]
        self.disturbed = self.index_stale = True

    def _remove_shape(self, part: ColliderRecord) -> None:
        if part.native is not None:
            self.remove_collider(part.handle)
            part.handle = part.native = None

    def _drop_part(self, entity: int) -> None:
        if part := self.parts.pop(entity, None):
            self._tell_watchers([entity])
            self._unfitted.pop(entity, None)
            self._waiting.pop(entity, None)
            self._remove_shape(part)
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
            body._native, body._sleeping = None, False
        self.removed_handles += actor.native.colliders
        self.solver.remove_body(actor.handle)
        if walker := self.characters.pop(entity, None):
            del self.capsules[walker.handle]
        for by_entity in (self.nested, self.kinematic_starts, self.forces.bodies):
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
