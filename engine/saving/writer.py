"""From a world to a scene file."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine.animation import Animator
from engine.animation.ik import Solver
from engine.errors import AssetError
from engine.formats.files import opened, write_atomically
from engine.formats.limits import require_within
from engine.model import Model
from engine.model.format_table import READERS
from engine.physics import Physics
from engine.saving import arrays, frames, restoring, text
from engine.saving.arrays import short_floats
from engine.saving.encoder import Encoder, UnsavableError
from engine.saving.frames import Frames, Lost, LostNodes
from engine.saving.model_edits import ModelEdits
from engine.saving.outline import Outline
from engine.saving.paths import Paths
from engine.scene import Camera, Extras, ModelInstance, ModelSource, Name, Skeleton, Transform
from engine.scene.instance import layout_of
from engine.scene.scene import Scene
from engine.scene.tree import NO_PARENT

_ANYWHERE = -2  # A parent row that no entity has.
_CHANNELS = {"position": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


class _Brought(NamedTuple):
    """An entity that comes with another: its address there, and what it comes with."""

    address: dict[str, Any]
    parent_row: int
    components: dict[type, Any]


def write_scene(scene: Scene, path: str | os.PathLike[str]) -> None:
    """Save a world, atomically. Raises `AssetError`, having written nothing."""
    file = Path(path)
    _require_scene_name(file)
    scene.graph.refresh()
    writer = _Writer(scene, file)
    document = writer.document({})
    if writer.encoder.repeated:
        document = writer.document(writer.encoder.repeated)
    content = text.lay_out(document)
    require_within(file, len(content), text.MAX_BYTES, "bytes")
    require_within(file, writer.encoder.array_bytes, arrays.MAX_BYTES, "bytes of arrays")
    write_atomically({file: content})


def _require_scene_name(path: Path) -> None:
    """A slip of the name must not cost a model, a picture or a program."""
    real = Path(os.path.realpath(path))
    if real.suffix.lower() == ".scene":
        return
    if {path.suffix.lower(), real.suffix.lower()} & (READERS.keys() - {".scene"}):
        raise AssetError(path, "this is a model's file name: end a scene's with .scene")
    if real.is_file():
        with opened(real) as (file, size):
            if size and not re.match(rb'\W*"scene"\s*:\s*\d', file.read(64)):
                raise AssetError(path, "this file is no scene: end a scene's name with .scene")


class _Writer:
    def __init__(self, scene: Scene, path: Path) -> None:
        self.scene, self.path, self.tree = scene, path, scene.graph.tree
        self.physics = scene.resource(Physics).state()
        self.brought: dict[int, _Brought] = {}
        self.notes: dict[int, dict[str, Any]] = {}  # By entity: on what it brings.
        self.addresses: dict[int, list[Any]] = {}  # By row, of those that are no entity.
        self.edits = ModelEdits()
        self.models: dict[Model, tuple[Frames, Outline]] = {}
        self.lost: dict[int, Lost] = {}
        self._unowned: list[tuple[int, int, dict[str, Any]]] = []  # Row, first parent, note.
        count = self.tree.count
        self._rest = [
            np.tile(np.array(usual, np.float32), (count, 1)) for usual in _CHANNELS.values()
        ]
        for root, instance in scene.query(ModelInstance):
            self._survey_instance(root, instance)
        for root, skeleton in scene.query(Skeleton):
            if not skeleton.borrowed:
                self._survey(root, Frames.of_skeleton(skeleton), skeleton.rows.tolist())
        self.poses = self._changed_poses()
        for root, lost in self.lost.items():
            self._survey_lost(root, lost)
        for row, first_parent, note in self._unowned:
            note.update(self.poses.get(row, {}))
            if (above := self.tree.cells.parent[row]) != first_parent:
                note["parent"] = None if above == NO_PARENT else self._address(above)

    def _survey(self, root: int, made: Frames, rows: list[int]) -> None:
        for rest, column in zip(self._rest, made.rest, strict=True):
            rest[rows] = column
        notes = self.notes.setdefault(root, {}).setdefault(f"@{made.kind}s", {})
        for row, name, key, parent in zip(rows, made.names, made.keys, made.parents, strict=True):
            above = self.scene.graph.row(root) if parent < 0 else rows[parent]
            if entity := self.tree.cells.entity[row]:
                address = {f"@{made.kind}": [root, key]}
                self.brought[entity] = _Brought(address, above, {Name: Name(name)})
            else:
                notes[key] = {} if row in self.scene.graph.latent else {"despawned": True}
                self._unowned.append((row, above, notes[key]))
                self.addresses[row] = [root, made.kind, key]

    def _survey_instance(self, root: int, instance: ModelInstance) -> None:
        model, rows = instance.model, instance.rows.tolist()
        if (len(rows), len(instance.parts)) != (
            len(model.nodes),
            sum(len(node.parts) for node in model.nodes),
        ):
            cause = "its model has gained or lost nodes or parts since: spawn it again"
            raise AssetError(self.path, cause, place=f"entity {root}, ModelInstance")
        if model not in self.models:
            outline = self.edits.outline(model)
            self.models[model] = Frames.of_model(model, outline), outline
        made, outline = self.models[model]
        self._survey(root, made, rows)
        if (lost := self.scene.resource(LostNodes).get(root)) and lost.model is model:
            self.lost[root] = lost
        holders = (holder for holder, _ in instance.parts)
        for index, (node, row) in enumerate(zip(model.nodes, rows, strict=True)):
            if brought := self.brought.get(self.tree.cells.entity[row]):
                brought.components.update(frames.node_components(instance, index))
            for number, part, holder in zip(
                outline.parts[index], node.parts, holders, strict=False
            ):
                if len(node.parts) > 1 and self.scene.exists(holder):
                    address = {"@node": [root, made.keys[index]], "@part": number}
                    components = frames.part_components(instance, part)
                    self.brought[holder] = _Brought(address, row, components)
                elif len(node.parts) > 1:
                    gone = self.notes[root].setdefault("@despawned_parts", [])
                    gone.append([made.keys[index], number])

    def _survey_lost(self, root: int, lost: Lost) -> None:
        notes, scene = self.notes[root], self.scene
        notes["@nodes"] |= lost.notes.get("@nodes", {})
        gone = notes.setdefault("@despawned_parts", [])
        gone += lost.notes.get("@despawned_parts", ())
        for entity, record in lost.records.items():
            key, is_part = record["@node"][1], "@part" in record
            if scene.exists(entity):
                address = {k: v for k, v in record.items() if k in ("@node", "@part", "@without")}
                above = _ANYWHERE if "@parent" in record else scene.graph.row(root)
                self.brought[entity] = _Brought(
                    address, above, {} if is_part else {Name: Name(key)}
                )
                if pose := record.get("Transform"):  # Its rest pose is not known: all is an edit.
                    pose = {name: list(_CHANNELS[name]) for name in pose}
                    self.poses[scene.graph.row(entity)] = pose | self.poses.get(
                        scene.graph.row(entity), {}
                    )
            elif is_part:
                gone.append([key, record["@part"]])
            else:
                notes["@nodes"][key] = {"despawned": True}

    def _changed_poses(self) -> dict[int, dict[str, Any]]:
        """By row: the local values that differ from those that it is made with."""
        poses: dict[int, dict[str, Any]] = {}
        for name, rest in zip(_CHANNELS, self._rest, strict=True):
            values = getattr(self.tree, name)[: len(rest)]
            rows = np.flatnonzero((values != rest).any(axis=1))
            for row, value in zip(rows.tolist(), short_floats(values[rows]), strict=True):
                poses.setdefault(row, {})[name] = value
        return poses

    def document(self, shared: dict[int, Any]) -> dict[str, Any]:
        scene = self.scene
        self.encoder = encoder = Encoder(Paths(self.path), shared, self.edits)
        settings = {
            "clock": scene.clock.to_state(),
            "environment": scene.environment,
            "fog": scene.fog,
        }
        document = {"next_entity": restoring.next_number(scene)} | encoder.fields(settings)
        entities = {str(entity): self._record(entity) for entity in scene.entities()}
        physics = encoder.fields(self.physics)
        optional = {"physics": physics, "order": self._orders(), "before_ik": self._ik()}
        document |= {name: value for name, value in optional.items() if value}
        return document | {"entities": entities, "assets": encoder.assets}

    def _record(self, entity: int) -> dict[str, Any]:
        brought = self.brought.get(entity)
        record, given = (dict(brought.address), dict(brought.components)) if brought else ({}, {})
        components = {type(component): component for component in self.scene.components(entity)}
        if transform := components.pop(Transform, None):
            above = self.tree.cells.parent[transform.row]
            if above != (brought.parent_row if brought else NO_PARENT):
                record["@parent"] = None if above == NO_PARENT else self._address(above)
            if not brought or transform.row in self.poses:
                record["Transform"] = self.poses.get(transform.row, {})
            self._require_bones(entity, transform.row)
        if instance := components.get(ModelInstance):
            given[Animator] = frames.REMADE
            if layout_of(instance.model).is_bone:
                given[Skeleton] = frames.REMADE
        if missing := [cls.__name__ for cls in given if cls not in components]:
            record["@without"] = missing
        if entity in self.lost:
            given |= self.lost[entity].marker
        for cls, component in sorted(components.items(), key=lambda item: item[0].__name__):
            if not (given and _as_given(component, given.get(cls))):
                self._put(record, entity, component, instance is not None)
        for name, notes in self.notes.get(entity, {}).items():
            kept = {k: v for k, v in notes.items() if v} if isinstance(notes, dict) else notes
            record.update({name: kept} if kept else {})
        return dict(sorted(record.items()))

    def _put(self, record: dict[str, Any], entity: int, component: Any, is_root: bool) -> None:
        encoder, cls = self.encoder, type(component)
        try:
            if cls is ModelInstance:
                variant = self.lost[entity].variant if entity in self.lost else None
                fields = {"model": component.model, "variant": component.variant or variant}
                encoded = encoder.fields({k: v for k, v in fields.items() if v is not None})
            elif cls is Animator:
                encoded = encoder.fields(_animator_fields(component))
                if is_root and not encoded:
                    return
            else:
                if cls is Camera:
                    _require_range(component)
                encoded = encoder.component(component)
                if cls is ModelSource and component.state == "loaded":
                    record["@loaded"] = True
            record[encoder.name(cls)] = encoded
        except UnsavableError as error:
            place = f"entity {entity}, {cls.__name__}{error.steps}"
            raise AssetError(self.path, error.cause, place=place) from None
        except RecursionError:
            place = f"entity {entity}, {cls.__name__}"
            raise AssetError(self.path, "its values are nested too deeply", place=place) from None

    def _require_bones(self, entity: int, row: int) -> None:
        deformers = self.scene.graph.deformers
        skinned = row in deformers.meshes and deformers.skinning[row]
        if skinned and entity not in self.brought and not deformers.skeleton_at(row):
            cause = "it is skinned to the bones of a model that has been despawned"
            raise AssetError(self.path, cause, place=f"entity {entity}, Mesh")

    def _address(self, row: int) -> Any:
        return self.tree.cells.entity[row] or self.addresses.get(row)

    def _orders(self) -> list[list[Any]]:
        """The lists of siblings that loading would otherwise put in another order."""
        orders, entities = [], self.tree.cells.entity
        for above, rows in self.tree.children.items():
            ranks = []
            for entity in map(entities.__getitem__, rows):
                brought = self.brought.get(entity)
                ranks.append(0 if brought and brought.parent_row == above else entity)
            if ranks != sorted(ranks):
                orders.append(list(filter(None, map(self._address, rows))))
        return sorted(orders, key=text.line)

    def _ik(self) -> list[list[Any]]:
        """The rotations that inverse kinematics will start from in the next step."""
        start: dict[int, Any] = {}
        for rows, before, after in reversed(self.scene.resource(Solver).applied):
            for row, was, became in zip(rows.tolist(), before, after, strict=True):
                if (start.get(row, self.tree.rotation[row]) == became).all():
                    start[row] = was
        found = [[self._address(row), short_floats(rotation)] for row, rotation in start.items()]
        return sorted((entry for entry in found if entry[0]), key=text.line)


def _require_range(camera: Camera) -> None:
    """`near` and `far` are checked together only as a camera is made, so it would not load."""
    try:
        camera.check_range()
    except ValueError as error:
        raise UnsavableError(str(error)) from None


def _as_given(component: Any, given: Any) -> bool:
    if isinstance(component, Skeleton):
        return component.borrowed
    if isinstance(component, Extras) and isinstance(given, Extras):
        return component.value is given.value
    return bool(component == given) if isinstance(component, Name) else component is given


def _animator_fields(animator: Animator) -> dict[str, Any]:
    fields = {"state": animator.state(), "clips": animator.clips_in_use()}
    return {name: value for name, value in fields.items() if value}
