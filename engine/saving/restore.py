"""From a `Snapshot` to a world."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from typing import Any

from engine.model import Material, Mesh, Model
from engine.model.origin import RECORDS
from engine.saving import declared
from engine.saving.catalog import find_plugin
from engine.saving.declared import require_known
from engine.saving.nodes import Rows, editable_state, spawn_order
from engine.saving.placeholders import placeholder
from engine.saving.snapshot import EntityState, Lost, Place, SceneMemory, Snapshot
from engine.scene import ModelInstance, Morph, Name, Skeleton, Transform
from engine.scene.scene import CORE, Scene
from engine.scene.tree import NO_PARENT
from engine.schema import Component, checks
from engine.schema.copying import copy_component

_POSE = ("position", "rotation", "scale", "angles")


def restore(scene: Scene, snapshot: Snapshot, place: Place, warn: Callable[[str], None]) -> None:
    """Fill a new world, which takes the snapshot's objects as its own. Raises `AssetError`."""
    if scene.entities():
        raise ValueError("a scene loads only into a world that has no entities yet")
    plugins = list(filter(None, map(find_plugin, snapshot.plugins)))
    with place.reading():
        for name, saved in snapshot.plugins.items():
            if saved is not None and not find_plugin(name):
                raise ValueError(f"the plugin {name!r} is not known: import its package first")
        for plugin in plugins:
            scene.add_plugin(plugin)
        builder = Builder(scene, snapshot, place, warn)
        for factory in snapshot.resources:
            scene.resource(factory)
        for entity in scene.entities():  # A plugin made it, as it made the one that was saved.
            scene.despawn(entity)
        with scene.registry.callbacks:
            builder.build(
                int, max(snapshot.next_entity, max(snapshot.entities, default=0) + 1), None
            )
            for place.section, value in snapshot.settings.items():
                if place.section == "clock":
                    declared.set_state(scene.clock, value.to_state())
                else:
                    setattr(scene, place.section, value)
            for factory, state in snapshot.resources.items():
                place.section = factory.__name__
                declared.set_state(scene.resource(factory), state)
            for plugin in plugins:
                place.section, saved = plugin.name, snapshot.plugins[plugin.name]
                if plugin.load and saved is not None:
                    plugin.load(scene, saved)
            for step in snapshot.last_steps:
                step(scene, builder.row_at)
        scene.resource(SceneMemory).unknown = snapshot.unknown
        scene.graph.refresh()


def _free(component: Any) -> Any:
    """Format 1 let entities share some components that now belong to one."""
    is_taken = isinstance(component, Component) and component.entity
    return copy_component(component, {}) if is_taken else component


class Builder:
    """Spawns the entities of a snapshot in a world, once.

    Each entity is given `adopt` of each of its components.
    """

    def __init__(
        self,
        scene: Scene,
        snapshot: Snapshot,
        place: Place,
        warn: Callable[[str], None],
        adopt: Callable[[Any], Any] = _free,
    ) -> None:
        self._scene, self._graph, self._esper = scene, scene.graph, scene.registry.esper
        self._snapshot, self._place, self._warn, self._adopt = snapshot, place, warn, adopt
        self._rows: dict[tuple[int, str], dict[str, int]] = {}  # By owner and kind, then by key.
        self._numbers: dict[tuple[int, str, int | None], int] = {}  # Of nodes and parts.
        self._orders = {m: spawn_order(m, outline) for m, outline in snapshot.outlines.items()}
        self._poses: dict[str, dict[int, Any]] = {name: {} for name in _POSE}  # By row.
        self._instances: list[ModelInstance] = []
        self._despawned: list[int] = []  # Rows.
        self._strays: dict[int, Any] = {}  # By row: the parents of those that were moved first.
        classes = {cls: None for state in snapshot.entities.values() for cls in state.components}
        # Meeting a class also adds its plugin.
        self._families = {cls: scene.registry.info(cls).family.type for cls in classes}

    def build(self, number: Callable[[int], int], first_free: int, root: int | None) -> None:
        """`number` gives each entity its own, below `first_free`. The topmost go under `root`.

        Features' components come last, and so find the hierarchy whole.
        """
        self._number = number
        place, states = self._place, sorted(self._snapshot.entities.items())
        self._spare = itertools.count(first_free)
        try:
            for place.entity, state in states:
                if "@node" in state.notes:
                    owner, key = state.notes["@node"]
                    self._numbers[owner, key, state.notes.get("@part")] = number(place.entity)
            for place.entity, state in states:
                self._spawn(place.entity, state)
        finally:
            self._esper.next_number = next(self._spare)
        self._link(states, root)
        self._pose()
        self._despawn()
        last = max(self._scene.registry.alive, default=0)
        self._esper.next_number = max(first_free, last + 1)
        for place.entity, state in states:
            self._add_features(number(place.entity), state)
        place.entity, place.section, tree = 0, "order", self._graph.tree
        for row in map(self.row_at, itertools.chain.from_iterable(self._snapshot.order)):
            if row is not None and (siblings := tree.children.get(tree.cells.parent[row])):
                siblings[row] = siblings.pop(row)

    def row_at(self, address: Any) -> int | None:
        """Of an entity's saved number, or of a [root, kind, key]."""
        if isinstance(address, list):
            root, kind, key = address
            return self._rows[root, kind].get(key)
        return self._graph.row(self._number(checks.entity(address, "an address")))

    def _use_numbers(self, numbers: Iterable[int]) -> None:
        self._esper.ids = itertools.chain(numbers, self._spare)

    def _by_family(self, state: EntityState) -> dict[type, Any]:
        """Of two that count as one type, as format 1 allowed, the base's."""
        kept = {self._families[cls]: component for cls, component in state.components.items()}
        if len(kept) == len(state.components):
            return kept
        return kept | {cls: c for cls, c in state.components.items() if cls in kept}

    def _spawn(self, saved: int, state: EntityState) -> None:
        scene, notes, entity = self._scene, state.notes, self._number(saved)
        kept = self._by_family(state).items()
        core = {family: self._adopt(c) for family, c in kept if family in CORE.components}
        self._place.section = ""
        self._use_numbers([entity])
        if "@node" in notes or "@bone" in notes:
            self._claim(entity, state)
        else:
            placed = [core.pop(Transform, None) or Transform()] if "Transform" in notes else []
            # A root is named before its nodes, so that `find` gives it first, as it did.
            first = [core.pop(cls) for cls in [*core] if cls is Name or not state.model]
            scene.spawn(*placed, *first)
        if state.model:
            self._instantiate(saved, state, state.model)
        if core or state.without or state.edits:
            self._dress(entity, state, core)
        if (skeleton := scene.try_get(entity, Skeleton)) and not skeleton.borrowed:
            self._note_rows(saved, state, "bone", Rows.of_skeleton(skeleton).keys, skeleton)
        if notes.get("Transform", {}) != {}:
            self._place.section = "Transform"
            self._note_pose(self._graph.row(entity), notes["Transform"])

    def _claim(self, entity: int, state: EntityState) -> None:
        """Make sure of an entity that comes with another."""
        kind, is_part = "node" if "@node" in state.notes else "bone", "@part" in state.notes
        root, key = state.notes[f"@{kind}"]
        if (root, kind) not in self._rows:
            raise ValueError(f"there is no entity {root} with {kind}s before it")
        row = self._rows[root, kind].get(key, NO_PARENT)
        if row in self._graph.latent and not is_part:
            self._graph.entity_at(row)
        if not self._scene.exists(entity):
            self._lose(root, f"{'a part of ' * is_part}the {kind} {key!r}").nodes[entity] = state
            self._scene.spawn(*([] if is_part else [Name(key)]), parent=self._number(root))

    def _lose(self, root: int, what: str = "") -> Lost:
        model = self._scene.get(self._number(root), ModelInstance).model
        if what and not _is_missing(model):
            self._warn(f"{what} is no longer in its model: the scene keeps its edits")
        return self._scene.resource(SceneMemory).lost.setdefault(self._number(root), Lost(model))

    def _instantiate(self, saved: int, state: EntityState, model: Model) -> None:
        self._place.section, root = "ModelInstance", self._number(saved)
        order = self._orders[model]
        numbers = {at: self._numbers.get((saved, *at)) or next(self._spare) for at in order}
        if any(number <= root for number in numbers.values()):
            raise ValueError("a model's nodes must have higher numbers than its root")
        self._use_numbers(numbers.values())
        has_variant = state.variant is None or state.variant in model.variants
        instance = ModelInstance(model, state.variant if has_variant else None)
        self._scene.add(root, instance)
        self._instances.append(instance)
        if not has_variant:
            self._lose(saved, f"the variant {state.variant!r}").variant = state.variant
        self._note_rows(saved, state, "node", self._snapshot.outlines[model].keys, instance)
        for key, part in state.notes.get("@despawned_parts", ()):
            if (key, part) in numbers:
                self._despawned.append(self._graph.row(numbers[key, part]))
            else:
                self._lose(saved).notes.setdefault("@despawned_parts", []).append([key, part])
        if _is_missing(model) and not model.nodes:
            marker = {Mesh: placeholder("meshes"), Material: placeholder("materials")}
            self._lose(saved).marker = marker
            self._scene.add(root, *marker.values())

    def _note_rows(
        self, root: int, state: EntityState, kind: str, keys: list[str], owner: Any
    ) -> None:
        rows = self._rows[root, kind] = dict(zip(keys, owner.rows.tolist(), strict=True))
        for key, note in state.notes.get(f"@{kind}s", {}).items():
            if key not in rows:
                self._lose(root).notes.setdefault("@nodes", {})[key] = note
                continue
            if note.get("despawned"):
                self._despawned.append(rows[key])
                self._strays |= {rows[key]: note["parent"]} if "parent" in note else {}
            pose = {k: v for k, v in note.items() if k not in ("despawned", "parent")}
            self._note_pose(rows[key], pose)

    def _dress(self, entity: int, state: EntityState, core: dict[type, Any]) -> None:
        """Make what a model gave an entity into what it had."""
        scene, morph = self._scene, self._scene.try_get(entity, Morph)
        if morph and type(core.get(Morph)) is Morph and morph.names == core[Morph].names:
            morph.weights = core.pop(Morph).weights  # Clips know the model's own Morph.
        for cls in state.without:
            scene.try_remove(entity, cls)
        for cls, edits in state.edits.items():
            self._place.section, given = cls.__name__, scene.try_get(entity, cls)
            state_now: dict[str, Any] = editable_state(given) if given else {}
            if isinstance(given, Morph):
                given.weights = [edits.get(name, weight) for name, weight in state_now.items()]
            elif given:
                core[cls] = self._adopt(declared.make(cls, state_now | edits))
            left = {name: value for name, value in edits.items() if name not in state_now}
            if left and entity not in self._lose(root := state.notes["@node"][0]).nodes:
                what = f"the morph target {min(left)!r}" if given else f"a {cls.__name__}"
                self._lose(root, what).edits.setdefault(entity, {})[cls] = left
        scene.add(entity, *core.values())

    def _note_pose(self, row: int, pose: dict[str, Any]) -> None:
        for name, value in pose.items():
            if name not in _POSE:
                require_known(Transform, [name], _POSE)
            self._poses[name][row] = Transform.fields[name].check(value)

    def _pose(self) -> None:
        """Straight into the columns: normalising a rotation again could change its last bit."""
        tree, angles = self._graph.tree, self._poses.pop("angles")
        for name, values in self._poses.items():
            if rows := list(values):
                getattr(tree, name)[rows] = list(values.values())
                tree.dirty[rows] = tree.turned[rows] = True
        for row, typed in angles.items():
            self._scene.get(tree.cells.entity[row], Transform).angles = typed

    def _link(self, states: list[tuple[int, EntityState]], root: int | None) -> None:
        self._place.section, graph, number = "@parent", self._graph, self._number
        parents = {e: state.notes["@parent"] for e, state in states if "@parent" in state.notes}
        if root is not None:
            tops = (e for e, state in states if not state.notes.keys() & {"@node", "@bone"})
            parents = dict.fromkeys(tops) | parents
        for row in (*(graph.row(number(entity)) for entity in parents), *self._strays):
            graph.tree.link(row, NO_PARENT)  # First, or nodes that swapped would form a cycle.
        for self._place.entity, parent in sorted(parents.items()):
            above = root if parent is None else number(checks.entity(parent, "a parent"))
            graph.set_parent(number(self._place.entity), above)

    def _despawn(self) -> None:
        """A despawned bone has no entity, but keeps its place and still deforms its mesh."""
        tree = self._graph.tree
        for row in self._despawned:
            self._graph.clear_rows(list(tree.subtree(row)))
        for instance in self._instances if self._despawned else ():  # Those numbers are used again.
            instance.parts = [(e if self._scene.exists(e) else -e, p) for e, p in instance.parts]
        for row, address in self._strays.items():
            above = None if address is None else self.row_at(address)
            if above is not None and row not in tree.ancestry(above):
                tree.link(row, above)

    def _add_features(self, entity: int, state: EntityState) -> None:
        self._place.section = ""
        kept = self._by_family(state)
        if others := [c for family, c in kept.items() if family not in CORE.components]:
            self._scene.add(entity, *map(self._adopt, others))
        for cls, component in state.components.items() if len(kept) < len(state.components) else ():
            if kept[family := self._families[cls]] is not component:
                self._scene.spawn(self._adopt(component), parent=entity)
                self._warn(f"a {cls.__name__} is a second {family.__name__}, and is on a new child")
        for alias, component in state.aliased.items():
            self._scene.registry.add_as(entity, alias, self._adopt(component))


def _is_missing(model: Model) -> bool:
    return model in RECORDS and RECORDS[model].missing
