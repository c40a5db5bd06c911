"""A world that is being edited, and all that can be done to it. It needs no window."""

from __future__ import annotations

import copy
import dataclasses
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pyglm import glm

from engine.animation import AnimationSystem, Animator
from engine.editor.history import History, Target
from engine.formats import load
from engine.model import Model
from engine.scene import Camera, Hidden, ModelInstance, Name, Skeleton, Transform
from engine.schema import Record
from engine.schema.vectors import Vector
from engine.world import World

_POSE = ("position", "rotation", "scale", "angles")


@dataclasses.dataclass
class Import:
    """How a model is fitted as it comes in: its file's `up` axis, and a `scale` or a `height`."""

    up: Literal["y", "z"] = "y"
    scale: float = 1.0
    height: float | None = None


class Document:
    """A world with its selection and history. Every method is one edit, or else changes nothing.

    The editor has one for the scene, and another for the copy that is playing.
    """

    def __init__(self, world: World, components: Iterable[type] = ()) -> None:
        self.world, self.history, self.components = world, History(world), list(components)
        self._selection: list[int] = []

    @property
    def selection(self) -> list[int]:
        """The last is the one that the inspector shows."""
        return list(filter(self.world.exists, self._selection))

    @selection.setter
    def selection(self, entities: Iterable[int]) -> None:
        self._selection = list(dict.fromkeys(entities))

    def toggle(self, entity: int) -> None:
        others = [each for each in self.selection if each != entity]
        self.selection = others if entity in self._selection else [*others, entity]

    def lineage(self, entity: int) -> list[int]:
        """An entity and those above it. Unlike `world.parent`, it makes no entity of a bone."""
        graph = self.world.graph
        rows = graph.tree.ancestry(graph.rows[entity]) if entity in graph.rows else ()
        return [graph.tree.cells.entity[r] for r in rows if graph.tree.cells.entity[r]] or [entity]

    def topmost(self) -> list[int]:
        """The selected entities that are below no other."""
        chosen = set(self.selection)
        return [each for each in self.selection if chosen.isdisjoint(self.lineage(each)[1:])]

    def movable(self) -> list[int]:
        return [each for each in self.topmost() if self.world.has(each, Transform)]

    def name(self, entity: int) -> str:
        if name := self.world.try_get(entity, Name):
            return str(name)
        kinds = [type(each).__name__ for each in self.world.components(entity)]
        return f"{next((kind for kind in kinds if kind != 'Transform'), 'Entity')} {entity}"

    def target(self, entity: int, key: type) -> Target:
        return lambda: self.world.registry.held_by(entity)[key]

    # Entities

    def spawn(self, name: str, *components: object, at: Vector = (0, 0, 0)) -> int:
        """It stands on the point `at`."""
        with self.history.changing_tree(f"Add {name}", ()):
            placed = () if any(isinstance(c, Transform) for c in components) else (Transform(),)
            entity = self.world.spawn(Name(name), *placed, *components)
            self._stand(entity, at)
        self.selection = [entity]
        return entity

    def bring_in(self, path: Path, at: Vector = (0, 0, 0), fit: Import | None = None) -> int:
        """Spawn a model or a prefab."""
        fit, model = fit or Import(), self._model(path.absolute())
        size = model.bounds.size
        tall = size.z if fit.up == "z" else size.y
        scale = fit.height / tall if fit.height and tall else fit.scale
        turn = (-math.sqrt(0.5), 0, 0, math.sqrt(0.5)) if fit.up == "z" else None
        return self.spawn(path.stem, model, Transform(rotation=turn, scale=scale), at=at)

    def _model(self, path: Path) -> Model:
        """Instances of one file share their model."""
        models = (instance.model for _, instance in self.world.query(ModelInstance))
        known = next((m for m in models if m.path == path and m.nodes and not m.load_options), None)
        return known or load(path, components=self.components)

    def _stand(self, entity: int, at: Vector) -> None:
        transform, box = self.world.get(entity, Transform), self.world.bounds(entity)
        lift = transform.y - box.min.y if box.radius else 0
        transform.position = glm.vec3(transform.position) + glm.vec3(*at) + glm.vec3(0, lift, 0)

    def delete(self) -> None:
        if entities := self.topmost():
            with self.history.changing_tree("Delete", entities):
                for entity in entities:
                    self.world.despawn(entity)

    def duplicate(self) -> None:
        if entities := self.topmost():
            with self.history.changing_tree("Duplicate", self._with_bones(entities)):
                copies = [self.world.clone(entity) for entity in entities]
            self.selection = copies

    def _with_bones(self, entities: list[int]) -> list[int]:
        """Those under a bone, which becomes an entity when it is asked for as their parent."""
        graph = self.world.graph
        rows = {entity: graph.rows[entity] for entity in entities if entity in graph.rows}
        return [e for e, row in rows.items() if graph.tree.cells.parent[row] in graph.latent]

    def reparent(self, entities: list[int], parent: int | None) -> None:
        """They stay where they are in the world."""
        loose = [] if parent is None or self.world.has(parent, Transform) else [parent]
        with self.history.changing_tree("Reparent", [*entities, *loose]):
            for entity in entities:
                self.world.set_parent(entity, parent, keep_world=True)

    def reveal_bones(self, entity: int) -> None:
        """Make entities of a skeleton's bones, so that things can hang from them."""
        with self.history.changing_tree("Show bones", [entity]):
            for row in self.world.get(entity, Skeleton).rows.tolist():
                self.world.graph.entity_at(row)

    # Components

    def put(self, entity: int, component: object, label: str = "", gesture: object = None) -> None:
        """Add a component, or replace the one of its type."""
        label = label or f"Add {type(component).__name__}"
        with self.history.changing_tree(label, [entity], gesture):
            self.world.add(entity, component)

    def remove(self, entity: int, key: type) -> None:
        with self.history.changing_tree(f"Remove {key.__name__}", [entity]):
            self.world.remove(entity, key)

    def rename(self, entity: int, name: str) -> None:
        if name != self.world.try_get(entity, Name):
            self.put(entity, Name(name), "Rename")

    def hide(self, entities: list[int]) -> None:
        """Show them instead if all are hidden."""
        show = all(self.world.has(entity, Hidden) for entity in entities)
        with self.history.changing_tree("Show" if show else "Hide", entities):
            for entity in entities:
                self.world.try_remove(entity, Hidden) if show else self.world.add(entity, Hidden())

    def set_field(self, entity: int, key: type, name: str, value: Any) -> None:
        """A component that cannot change is replaced. Writes to one field in a row are one edit."""
        target, gesture = self.target(entity, key), (entity, key, name)
        if not is_fixed(target(), name):
            return self.write(target, name, value, gesture)
        with self.history.changing_tree(f"Set {name}", [entity], gesture):
            changed = replaced(target(), name, value)
            if isinstance(changed, key):
                self.world.add(entity, changed)
            else:
                self.world.registry.add_as(entity, key, changed)

    def write(self, target: Target, name: str, value: Any, gesture: object = None) -> None:
        """Set a field of a component or a resource, or a setting of the world."""
        names = _POSE if isinstance(target(), Transform) and name in (*_POSE, "euler") else [name]
        with self.history.changing_fields(f"Set {name}", [target], names, gesture):
            setattr(target(), name, value)
            if isinstance(target(), Camera):
                target().check_range()

    def set_variant(self, entity: int, name: str | None) -> None:
        with self.history.changing_tree("Set variant", [entity]):
            self.world.get(entity, ModelInstance).variant = name

    def pose(self, entity: int, clip: str | None, time: float) -> None:
        """Hold a model at a time in a clip, from which it plays when the scene starts."""
        with self.history.changing_tree("Pose", [entity], (entity, clip)):
            animator = copy.copy(self.world.get(entity, Animator))  # The old one is for undoing.
            self.world.add(entity, animator)
            animator.stop() if clip is None else animator.play(clip, start=time)
            AnimationSystem(self.world).process(0)

    # Placing

    @contextmanager
    def moving(self, label: str, gesture: object = None) -> Iterator[dict[int, Transform]]:
        """Gives the Transforms of the selection, to write to."""
        targets = {entity: partial(self.world.get, entity, Transform) for entity in self.movable()}
        with self.history.changing_fields(label, list(targets.values()), _POSE, gesture):
            yield {entity: target() for entity, target in targets.items()}

    def drop(self) -> None:
        """Put the selection down on the surface below it, or else on the level of the origin."""
        if self.movable():
            with self.moving("Drop") as transforms:
                for entity, transform in transforms.items():
                    box = self.world.bounds(entity)
                    hit = self.world.raycast(box.center, (0, -1, 0), ignore=entity)
                    fall = box.min.y - (hit.point.y if hit else 0)
                    transform.world_position = transform.world_position - glm.vec3(0, fall, 0)


def is_fixed(owner: Any, name: str) -> bool:
    """Whether a field can be changed only by replacing its owner."""
    if isinstance(owner, Record):
        return name in owner.fields and owner.fields[name].readonly
    return isinstance(owner, tuple) or owner.__dataclass_params__.frozen


def replaced(owner: Any, name: str, value: Any) -> Any:
    """A copy of a record, a dataclass or a named tuple, with one field changed."""
    if isinstance(owner, Record):
        return owner.from_state(owner.to_state() | {name: value})
    if isinstance(owner, tuple):
        return type(owner)(*(value if k == name else getattr(owner, k) for k in owner._fields))  # type: ignore[attr-defined]
    object.__setattr__(changed := copy.copy(owner), name, value)
    return changed
