"""From a scene file to a world."""

from __future__ import annotations

import itertools
import math
import os
import warnings
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from engine.animation import Animator
from engine.animation.ik import Solver
from engine.ecs import Clock
from engine.errors import AssetError, nearest, printable
from engine.model import Clip, Material, Mesh, Model
from engine.model.origin import RECORDS
from engine.physics import Physics
from engine.saving import frames, restoring, text
from engine.saving.catalog import Catalog, UnknownTypeError
from engine.saving.decoder import Decoder
from engine.saving.frames import Frames, Lost, LostNodes
from engine.saving.model_edits import ModelEdits
from engine.saving.paths import Paths
from engine.saving.placeholders import placeholder
from engine.scene import ModelInstance, ModelSource, Morph, Name, Skeleton, Transform
from engine.scene.assets import Loads
from engine.scene.scene import Scene
from engine.scene.tree import NO_PARENT
from engine.schema.vectors import xyzw

_MAX_ENTITY = 2**53  # Every JSON reader keeps whole numbers up to here.
_SECTIONS = (
    "next_entity", "clock", "environment", "fog", "physics", "order", "before_ik", "entities",
    "assets",
)  # fmt: skip
_NOTES = (
    "@parent", "@node", "@bone", "@part", "@without", "@nodes", "@bones", "@despawned_parts",
    "@loaded",
)  # fmt: skip
# What the engine's constructors raise when they are given the wrong things.
_FAULTS = (
    ArithmeticError, AttributeError, LookupError, MemoryError, OSError, RecursionError, TypeError,
    ValueError, zlib.error,
)  # fmt: skip


def read_scene(
    scene: Scene, path: str | os.PathLike[str], components: Iterable[type], skip_unknown: bool
) -> None:
    """Fill a new, empty world from a file. Raises `AssetError`."""
    file, classes = Path(path), Catalog(components)
    if scene.entities():
        raise ValueError("a scene loads only into a world that has no entities yet")
    document = text.parse(file)
    decoder = Decoder(Paths(file), document.get("assets", {}), classes)
    reader = _Reader(scene, decoder, skip_unknown)
    try:
        with np.errstate(over="raise"):
            reader.read(document)
    except (AssetError, *_FAULTS) as error:
        cause = f"{error} is missing" if type(error) is KeyError else str(error)
        raise AssetError(file, cause, place=reader.place()) from error
    for note in decoder.warnings:
        warnings.warn(printable(f"{file}: {note}"), stacklevel=3)


class _Reader:
    def __init__(self, scene: Scene, decoder: Decoder, skip_unknown: bool) -> None:
        self.scene, self.decoder, self.skip_unknown = scene, decoder, skip_unknown
        self.entity, self.section = 0, ""  # Where the reading is, for errors.
        self._rows: dict[tuple[int, str], dict[str, int]] = {}  # By owner and kind, then by key.
        self._numbers: dict[tuple[int, str, int | None], int] = {}  # Of nodes and parts.
        self._models: dict[Model, tuple[list[str], list[tuple[str, int | None]]]] = {}
        self._poses: dict[str, dict[int, Any]] = {name: {} for name in scene.graph.tree.names}
        self._doomed: list[int] = []  # Rows.
        self._strays: dict[int, Any] = {}  # By row: the parents of those that were moved first.

    def place(self) -> str:
        entity = f"entity {self.entity}" if self.entity else ""
        return ", ".join(filter(None, (entity, self.section)))

    def read(self, document: dict[str, Any]) -> None:
        scene = self.scene
        _require_known(document, _SECTIONS)
        self.section = "entities"
        records = dict(sorted((_number(k), v) for k, v in document.get("entities", {}).items()))
        first_free = max(_number(str(document.get("next_entity", 1))), max(records, default=0) + 1)
        self._spare = itertools.count(first_free)
        for self.entity, record in records.items():
            if "@node" in record:
                root, key = record["@node"]
                self._numbers[root, key, record.get("@part")] = self.entity
        for self.entity, record in records.items():
            self._spawn(self.entity, record)
        restoring.count_from(scene, next(self._spare))
        self._link(records)
        self._pose()
        self._despawn()
        for self.entity, record in records.items():
            if "Animator" in record:
                self._animate(self.entity, record["Animator"])
        self.entity = 0
        self._read_settings(document)
        restoring.count_from(scene, max(first_free, max(scene.entities(), default=0) + 1))

    def _spawn(self, entity: int, record: dict[str, Any]) -> None:
        scene, components = self.scene, self._components(record)
        self.section = ""
        restoring.use_numbers(scene, [entity])
        if "@node" in record or "@bone" in record:
            self._claim(entity, record)
        elif "ModelInstance" not in record:
            scene.spawn(*components.values())
            components = {}
        else:
            scene.spawn()
        if "ModelInstance" in record:
            self._instantiate(entity, record)
        if components or "@without" in record:
            self._dress(entity, components, record.get("@without", ()))
        if "Skeleton" in record:
            skeleton = scene.get(entity, Skeleton)
            self._note_rows(entity, record, "bone", Frames.of_skeleton(skeleton).keys, skeleton)
        if record.get("@loaded"):
            vars(scene.get(entity, ModelSource)).update(state="loaded", progress=1.0)
            del scene.resource(Loads).asked[entity]
        if "Transform" in record:
            self.section = "Transform"
            self._note_pose(scene.graph.row(entity), record["Transform"])

    def _components(self, record: dict[str, Any]) -> dict[type, Any]:
        components: dict[type, Any] = {}
        for name, encoded in record.items():
            self.section = name
            if name == "Transform":
                if "@node" not in record and "@bone" not in record:
                    components[Transform] = Transform()
            elif name == "Animator":
                components[Animator] = Animator()
            elif name.startswith("@"):
                _require_known([name], _NOTES)
            elif name != "ModelInstance":
                try:
                    cls = self.decoder.classes.find(name)
                    components[cls] = self.decoder.component(cls, encoded)
                except UnknownTypeError as error:
                    if not self.skip_unknown:
                        raise
                    self.decoder.warn(f"{name} was left out: {error.name} is not known")
        return components

    def _claim(self, entity: int, record: dict[str, Any]) -> None:
        """Make sure of an entity that comes with another."""
        kind = "node" if "@node" in record else "bone"
        root, key = record[f"@{kind}"]
        if (root, kind) not in self._rows:
            raise ValueError(f"there is no entity {root} with {kind}s before it")
        row = self._rows[root, kind].get(key, NO_PARENT)
        if row in self.scene.graph.latent and "@part" not in record:
            self.scene.graph.entity_at(row)
        if not self.scene.exists(entity):
            lost = self._lose(root, f"{'a part of ' * ('@part' in record)}the {kind} {key!r}")
            lost.records[entity] = record
            restoring.use_numbers(self.scene, [entity])
            self.scene.spawn(*([] if "@part" in record else [Name(key)]), parent=root)

    def _lose(self, root: int, what: str) -> Lost:
        model = self.scene.get(root, ModelInstance).model
        if what and not _is_missing(model):
            self.decoder.warn(f"{what} is no longer in its model: the scene keeps its edits")
        return self.scene.resource(LostNodes).setdefault(root, Lost(model))

    def _instantiate(self, root: int, record: dict[str, Any]) -> None:
        self.section, scene = "ModelInstance", self.scene
        _require_known(fields := record["ModelInstance"], ("model", "variant"))
        model = self.decoder.component(Model, fields["model"])
        if model not in self._models:
            keys, parts, _ = ModelEdits().outline(model)
            order = frames.spawn_order(model)
            self._models[model] = (
                keys,
                [(keys[n], p if p is None else parts[n][p]) for n, p in order],
            )
        keys, made = self._models[model]
        numbers = {at: self._numbers.get((root, *at)) or next(self._spare) for at in made}
        if min(numbers.values(), default=math.inf) <= root:
            raise ValueError("a model's nodes must have higher numbers than its root")
        restoring.use_numbers(scene, numbers.values())
        scene.add(root, model)
        instance = scene.get(root, ModelInstance)
        if (variant := fields.get("variant")) in model.variants:
            instance.variant = variant
        elif variant is not None:
            self._lose(root, f"the variant {variant!r}").variant = str(variant)
        self._note_rows(root, record, "node", keys, instance)
        for key, part in record.get("@despawned_parts", ()):
            if (key, part) in numbers:
                self._doomed.append(scene.graph.row(numbers[key, part]))
            else:
                self._lose(root, "").notes.setdefault("@despawned_parts", []).append([key, part])
        if _is_missing(model) and not model.nodes and "Mesh" not in record:
            marker = {Mesh: placeholder("meshes"), Material: placeholder("materials")}
            self._lose(root, "").marker = marker
            scene.add(root, *marker.values())

    def _note_rows(
        self, root: int, record: dict[str, Any], kind: str, keys: list[str], owner: Any
    ) -> None:
        rows = self._rows[root, kind] = dict(zip(keys, owner.rows.tolist(), strict=True))
        for key, note in record.get(f"@{kind}s", {}).items():
            if key in rows:
                if note.pop("despawned", False):
                    self._doomed.append(rows[key])
                    if "parent" in note:
                        self._strays[rows[key]] = note.pop("parent")
                self._note_pose(rows[key], note)
            elif kind == "node":
                self._lose(root, "").notes.setdefault("@nodes", {})[key] = note

    def _dress(self, entity: int, components: dict[type, Any], without: Iterable[str]) -> None:
        scene, morph = self.scene, self.scene.try_get(entity, Morph)
        if morph and Morph in components and morph.names == components[Morph].names:
            morph.weights = components.pop(Morph).weights  # Clips know the model's own Morph.
        for cls in map(self.decoder.classes.find, without):
            if scene.has(entity, cls):
                scene.remove(entity, cls)
        scene.add(entity, *components.values())

    def _note_pose(self, row: int, pose: dict[str, Any]) -> None:
        for name, value in pose.items():
            if name not in self._poses:
                _require_known([name], self._poses)
            if name == "rotation":
                value = _rotation(value)
            elif len(value) != 3 or not all(abs(number) < 3e38 for number in value):
                raise ValueError(f"a {name} takes three finite numbers, not {value!r:.60}")
            self._poses[name][row] = value

    def _pose(self) -> None:
        """Straight into the columns: normalising a rotation again could change its last bit."""
        tree = self.scene.graph.tree
        for name, values in self._poses.items():
            if rows := list(values):
                getattr(tree, name)[rows] = list(values.values())
                tree.dirty[rows] = tree.turned[rows] = True

    def _row(self, address: Any) -> int | None:
        if isinstance(address, list):
            root, kind, key = address
            return self._rows[root, kind].get(key)
        return self.scene.graph.row(address)

    def _link(self, records: dict[int, Any]) -> None:
        self.section, scene = "@parent", self.scene
        parents = {e: record["@parent"] for e, record in records.items() if "@parent" in record}
        for row in (*map(scene.graph.row, parents), *self._strays):
            scene.graph.tree.link(
                row, NO_PARENT
            )  # First, or nodes that swapped would form a cycle.
        for self.entity, parent in parents.items():
            if isinstance(parent, list):
                raise TypeError(f"a parent is an entity, not {parent!r:.60}")
            scene.set_parent(self.entity, parent)

    def _despawn(self) -> None:
        """A despawned bone has no entity, but keeps its place and still deforms its mesh."""
        tree = self.scene.graph.tree
        for row in self._doomed:
            self.scene.graph.clear_rows(list(tree.subtree(row)))
        for row, address in self._strays.items():
            above = None if address is None else self._row(address)
            if above is not None and row not in tree.ancestry(above):
                tree.link(row, above)

    def _animate(self, entity: int, encoded: dict[str, Any]) -> None:
        self.section = "Animator"
        _require_known(fields := self.decoder.value(encoded), ("state", "clips"))
        if not all(isinstance(clip, Clip) for clip in fields.get("clips", {}).values()):
            raise TypeError("an Animator's clips must be Clips")
        self.scene.get(entity, Animator).restore(fields.get("state", {}), fields.get("clips"))

    def _read_settings(self, document: dict[str, Any]) -> None:
        scene, tree = self.scene, self.scene.graph.tree
        self.section = "order"
        for row in map(self._row, itertools.chain.from_iterable(document.get("order", ()))):
            if row is not None and (siblings := tree.children.get(tree.cells.parent[row])):
                siblings[row] = siblings.pop(row)
        self.section = "before_ik"
        for address, rotation in document.get("before_ik", ()):
            if (row := self._row(address)) is not None:
                before = np.array([_rotation(rotation)], np.float32)
                scene.resource(Solver).applied.append(
                    (np.array([row]), before, tree.rotation[[row]])
                )
        for self.section in ("environment", "fog"):
            if self.section in document:
                setattr(scene, self.section, self.decoder.value(document[self.section]))
        self.section = "clock"
        _set_clock(scene.clock, Clock(**document.get("clock", {})))
        self.section = "physics"
        scene.resource(Physics).restore(self.decoder.value(document.get("physics", {})))
        self.section = ""
        scene.graph.refresh()


def _is_missing(model: Model) -> bool:
    return model in RECORDS and RECORDS[model].missing


def _require_known(names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"{name!r} means nothing here{nearest(name, known)}")


def _number(key: str) -> int:
    if not (key.isdecimal() and key == str(int(key)) and 0 < int(key) < _MAX_ENTITY):
        raise ValueError(f"{key!r:.40} is not an entity's number")
    return int(key)


def _rotation(value: Any) -> Any:
    unit = xyzw(value)
    return value if abs(math.hypot(*value) - 1) < 1e-5 else unit


def _set_clock(clock: Clock, saved: Clock) -> None:
    values = saved.to_state()
    finite = all(-1e-3 < value < math.inf for value in values.values())
    if not (finite and saved.fixed_dt > 0 and saved.time_scale >= 0):
        raise ValueError("its numbers must be finite and not negative, and fixed_dt positive")
    values["owed"] = min(saved.owed, saved.fixed_dt)
    for name, value in values.items():
        setattr(clock, name, value)
