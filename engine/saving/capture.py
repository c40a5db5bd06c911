"""From a world to a `Snapshot`."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine.ecs.plugin import FOR_MODELS, built_in_plugin
from engine.model import Material, Mesh, Model
from engine.saving import declared
from engine.saving.arrays import short_floats
from engine.saving.model_edits import ModelEdits
from engine.saving.nodes import Rows, carried_by, editable_state
from engine.saving.snapshot import EntityState, Lost, Place, SceneMemory, Snapshot
from engine.scene import Camera, Extras, ModelInstance, Name, Skeleton, Transform
from engine.scene.instance import layout_of
from engine.scene.scene import Scene
from engine.scene.tree import NO_PARENT
from engine.schema import Component, Record

SETTINGS = ("clock", "environment", "fog", "indirect_light")

_CHANNELS = {"position": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
_PLACING = (Transform, ModelInstance)
_ANYWHERE = -2  # A parent row that no entity has.


class _Brought(NamedTuple):
    """An entity that comes with another: its address there, and what it comes with."""

    address: dict[str, Any]
    parent_row: int
    components: dict[type, Any]


def capture(scene: Scene, edits: ModelEdits, place: Place, as_objects: bool = False) -> Snapshot:
    """`as_objects` keeps each component whole, for a copy in which other objects refer to one."""
    scene.graph.refresh()
    plugins = {each.name: each.save(scene) if each.save else None for each in scene.plugins}
    survey = _Survey(scene, edits, place)
    return Snapshot(
        next_entity=scene.registry.esper.next_number,
        entities={entity: survey.state_of(entity, as_objects) for entity in scene.entities()},
        order=survey.orders(),
        outlines=survey.outlines,
        settings={name: getattr(scene, name) for name in SETTINGS},
        resources=declared.resource_states(scene),
        plugins=plugins,
        unknown=scene.resource(SceneMemory).unknown,
    )


def capture_entities(scene: Scene, entities: list[int]) -> Snapshot:
    """Of some entities alone, with the whole of any model or skeleton that they belong to."""
    scene.graph.refresh()
    survey = _Survey(scene, ModelEdits(), Place(Path("the scene")), entities)
    states = {entity: survey.state_of(entity, False) for entity in entities}
    return Snapshot(entities=states, order=survey.orders(), outlines=survey.outlines)


@cache
def _given_to_roots() -> dict[type, Any]:
    """What spawning a model gives its root, besides its place."""
    world = Scene()
    world.add_plugin(built_in_plugin(FOR_MODELS))
    held = world.registry.held_by(world.spawn(Model(())))
    return {cls: component for cls, component in held.items() if cls not in _PLACING}


class _Survey:
    """Finds which entities and rows come with a model or a skeleton, and how they differ."""

    def __init__(
        self, scene: Scene, edits: ModelEdits, place: Place, only: list[int] | None = None
    ) -> None:
        self._scene, self._graph, self._tree = scene, scene.graph, scene.graph.tree
        self._place = place
        self._brought: dict[int, _Brought] = {}
        self._notes: dict[int, dict[str, Any]] = {}  # By entity: on what it brings.
        self._addresses: dict[int, list[Any]] = {}  # By row, of those that are no entity.
        self._unowned: list[tuple[int, int, dict[str, Any]]] = []  # Row, first parent, note.
        self._rest = [
            np.full((self._tree.count, len(v)), v, np.float32) for v in _CHANNELS.values()
        ]
        entities = scene.entities() if only is None else only
        instances, skeletons = (_held(scene, cls, entities) for cls in (ModelInstance, Skeleton))
        self._rows = [self._graph.rows[entity] for entity in entities if entity in self._graph.rows]
        models = dict.fromkeys(instance.model for instance in instances.values())
        self.outlines = {model: edits.outline(model) for model in models}
        self._models = {
            m: (Rows.of_model(m, o), list(map(carried_by, m.nodes)))
            for m, o in self.outlines.items()
        }
        for root, instance in instances.items():
            self._survey_instance(root, instance)
        for root, skeleton in skeletons.items():
            if not skeleton.borrowed:
                self._survey(root, Rows.of_skeleton(skeleton), skeleton.rows.tolist())
        self._poses = self._changed_poses()
        for row, first_parent, note in self._unowned:
            note.update(self._poses.get(row, {}))
            if (above := self._tree.cells.parent[row]) != first_parent:
                note["parent"] = self._address(above)
        self._lost: dict[int, Lost] = {}
        self._kept: dict[int, EntityState] = {}
        for root, lost in scene.resource(SceneMemory).lost.items():
            if root in instances and instances[root].model is lost.model:
                self._survey_lost(root, lost)

    def _survey(self, root: int, made: Rows, rows: list[int]) -> None:
        for rest, column in zip(self._rest, made.rest, strict=True):
            rest[rows] = column
        notes = self._notes.setdefault(root, {}).setdefault(f"@{made.kind}s", {})
        for row, name, key, parent in zip(rows, made.names, made.keys, made.parents, strict=True):
            above = self._graph.row(root) if parent < 0 else rows[parent]
            if entity := self._tree.cells.entity[row]:
                address = {f"@{made.kind}": [root, key]}
                self._brought[entity] = _Brought(address, above, {Name: Name(name)})
            else:
                notes[key] = {} if row in self._graph.latent else {"despawned": True}
                self._unowned.append((row, above, notes[key]))
                self._addresses[row] = [root, made.kind, key]
                self._rows.append(row)

    def _survey_instance(self, root: int, instance: ModelInstance) -> None:
        model, rows = instance.model, instance.rows.tolist()
        parts = sum(len(node.parts) for node in model.nodes)
        if (len(rows), len(instance.parts)) != (len(model.nodes), parts):
            self._place.entity, self._place.section = root, "ModelInstance"
            raise self._place.error("its model has gained or lost nodes or parts: spawn it again")
        (made, carried), numbers = self._models[model], self.outlines[model].parts
        self._survey(root, made, rows)
        gone = self._notes[root].setdefault("@despawned_parts", [])
        paint = None if root in self._graph.meshes else self._graph.materials.get(root)
        holders = (holder for holder, _ in instance.parts)
        for index, (node, row, key) in enumerate(zip(model.nodes, rows, made.keys, strict=True)):
            brought = self._brought.get(self._tree.cells.entity[row])
            given = brought.components if brought else {}
            given |= carried[index]
            for number, part, holder in zip(numbers[index], node.parts, holders, strict=False):
                material = paint or part.variants.get(instance.variant or "", part.material)
                drawn = {Mesh: part.mesh, Material: material}
                if len(node.parts) == 1:
                    given |= drawn
                elif self._scene.exists(holder):
                    address = {"@node": [root, key], "@part": number}
                    self._brought[holder] = _Brought(address, row, drawn)
                else:
                    gone.append([key, number])

    def _survey_lost(self, root: int, lost: Lost) -> None:
        notes, self._lost[root] = self._notes[root], lost
        notes["@nodes"] |= lost.notes.get("@nodes", {})
        notes["@despawned_parts"] += lost.notes.get("@despawned_parts", ())
        self._kept |= {entity: EntityState(edits=edits) for entity, edits in lost.edits.items()}
        for entity, state in lost.nodes.items():
            key, part = state.notes["@node"][1], state.notes.get("@part")
            if self._scene.exists(entity):
                address = {"@node": [root, key]} | ({} if part is None else {"@part": part})
                above = _ANYWHERE if "@parent" in state.notes else self._graph.row(root)
                given: dict[type, Any] = {Name: Name(key)} if part is None else {}
                self._brought[entity], self._kept[entity] = _Brought(address, above, given), state
                # Its rest pose is not known, so what was an edit stays one, even if it is zero.
                edited = state.notes.get("Transform", {}).keys()
                pose = {k: list(map(float, v)) for k, v in _CHANNELS.items() if k in edited}
                row = self._graph.row(entity)
                self._poses[row] = pose | self._poses.get(row, {})
            elif part is None:
                notes["@nodes"][key] = {"despawned": True}
            else:
                notes["@despawned_parts"].append([key, part])

    def _changed_poses(self) -> dict[int, dict[str, Any]]:
        """By row: the local values that differ from those that it is made with."""
        poses: dict[int, dict[str, Any]] = {}
        surveyed = np.array(self._rows, np.intp)
        for name, rest in zip(_CHANNELS, self._rest, strict=True):
            values = getattr(self._tree, name)
            rows = surveyed[(values[surveyed] != rest[surveyed]).any(axis=1)]
            for row, value in zip(rows.tolist(), short_floats(values[rows]), strict=True):
                poses.setdefault(row, {})[name] = value
        return poses

    def state_of(self, entity: int, as_objects: bool) -> EntityState:
        registry, brought = self._scene.registry, self._brought.get(entity)
        state = EntityState(dict(brought.address) if brought else {})
        held, given = dict(registry.held_by(entity)), brought.components if brought else {}
        self._place.entity = entity
        if Transform in held:
            self._note_place(state, entity, held[Transform], brought)
            if as_objects:
                state.notes.pop("Transform", None)
            elif type(held[Transform]) is Transform:
                del held[Transform]
        if instance := held.pop(ModelInstance, None):
            lost = self._lost.get(entity)
            state.model = instance.model
            state.variant = instance.variant or (lost.variant if lost else None)
            given = given | _given_to_roots() | (lost.marker if lost else {})
            given |= {Skeleton: None} if layout_of(instance.model).is_bone else {}
        state.without = [cls for cls in given if cls not in held]
        for key, component in held.items():
            is_whole = as_objects and isinstance(component, Component) and key is not Skeleton
            if key is not type(component) and key is not registry.info(type(component)).family.type:
                state.aliased[key] = component
            elif is_whole or key not in given or not _note_edits(state, component, given[key]):
                state.components[type(component)] = component
        if Camera in held:
            self._require_range(held[Camera])
        if kept := self._kept.get(entity):
            for cls in kept.edits.keys() - state.components.keys() - set(state.without):
                state.edits[cls] = kept.edits[cls] | state.edits.get(cls, {})
            state.without += [cls for cls in kept.without if cls not in (*held, *state.without)]
        for name, notes in self._notes.get(entity, {}).items():
            used = {k: v for k, v in notes.items() if v} if isinstance(notes, dict) else notes
            state.notes |= {name: used} if used else {}
        return state

    def _note_place(
        self, state: EntityState, entity: int, transform: Transform, brought: _Brought | None
    ) -> None:
        row, deformers = transform.row, self._graph.deformers
        above, pose = self._tree.cells.parent[row], self._poses.get(row, {})
        if above != (brought.parent_row if brought else NO_PARENT):
            state.notes["@parent"] = self._address(above)
        if angles := transform.angles:
            pose = pose | {"angles": list(angles)}
        if type(transform) is Transform and (pose or not brought):
            state.notes["Transform"] = pose
        skinned = row in deformers.meshes and deformers.skinning[row]
        if skinned and not brought and not deformers.skeleton_at(row):
            self._place.section = "Mesh"
            raise self._place.error("it is skinned to the bones of a model that has been despawned")

    def _require_range(self, camera: Camera) -> None:
        """`near` and `far` are checked together only as a camera is made, so it would not load."""
        self._place.section = "Camera"
        with self._place.reading():
            camera.check_range()

    def _address(self, row: int) -> Any:
        if row == NO_PARENT:
            return None
        return self._tree.cells.entity[row] or self._addresses.get(row)

    def orders(self) -> list[list[Any]]:
        """The lists of siblings that loading would otherwise put in another order."""
        orders, entities = [], self._tree.cells.entity
        for above in filter(self._tree.children.__contains__, self._rows):
            rows, ranks = self._tree.children[above], []
            for entity in map(entities.__getitem__, rows):
                brought = self._brought.get(entity)
                ranks.append(0 if brought and brought.parent_row == above else entity)
            if ranks != sorted(ranks):
                orders.append(list(filter(None, map(self._address, rows))))
        return sorted(orders, key=repr)


def _held(scene: Scene, cls: type[Any], entities: list[int]) -> dict[int, Any]:
    components = scene.registry.by_entity(cls)
    return {entity: components[entity] for entity in entities if entity in components}


def _note_edits(state: EntityState, component: Any, given: Any) -> bool:
    """Note how a component differs from what its model gives. False if it must be stored whole."""
    if isinstance(component, Skeleton):
        return component.borrowed
    if component is given or type(component) is not type(given):
        return component is given
    if isinstance(component, Record) and not isinstance(component, Material):
        now, was = editable_state(component), editable_state(given)
        edits = {k: v for k, v in now.items() if not declared.is_same(v, was.get(k))}
        if "@node" not in state.notes or state.model or now.keys() != was.keys():
            return not edits and now.keys() == was.keys()
        state.edits |= {type(component): edits} if edits else {}
        return True
    return component.value is given.value if isinstance(component, Extras) else component == given
