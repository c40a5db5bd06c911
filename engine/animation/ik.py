"""Inverse kinematics: components that turn bones toward targets, after clips have posed them."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from engine.animation import solvers
from engine.geometry.arrays import Floats, Ints
from engine.geometry.rotations import compose
from engine.scene.instance import ModelInstance
from engine.scene.scene import Scene
from engine.scene.transform import Transform
from engine.scene.tree import NO_PARENT, Tree
from engine.schema import Component, Entity, checks, field, private
from engine.schema.vectors import Vector, nonzero_xyz, xyz


def _place(value: Any, label: str) -> Any:
    return checks.entity(value, label) if isinstance(value, int | np.integer) else xyz(value, label)


class _IK(Component):
    requires = (Transform,)
    properties: ClassVar = {"turns": field(factory=list, internal=True)}
    joints: ClassVar[int]  # From the highest that turns down to the entity.

    _solver: IKSolver | None = private()
    _given: Sequence[Sequence[float]] = private(default=())

    @property
    def turns(self) -> list[Any]:
        """For each joint that it turns, the rotations before and after the last step's IK."""
        return self._solver.turns_of(self) if self._solver and not self._given else [*self._given]

    @turns.setter
    def turns(self, turns: list[Any]) -> None:
        self._given = [own and list(checks.numbers(8)(own, "an IK turn")) for own in turns]


class TwoBoneIK(_IK):
    """A component for a hand or foot: the two joints above it turn so that it reaches `target`.

    The middle joint points toward `pole`; without one it bends as it did. Each is an entity or a
    point in world space.
    """

    joints: ClassVar[int] = 3

    target: Entity | Vector = field(convert=_place)
    pole: Entity | Vector | None = field(None, convert=_place)
    weight: float = field(1.0, doc="From 0, for no effect, to 1.")


class LookAtIK(_IK):
    """A component for a head, eye or turret: it turns so that its own `axis` points at `target`."""

    joints: ClassVar[int] = 1

    target: Entity | Vector = field(convert=_place, doc="An entity, or a point in world space.")
    axis: Vector = field((0.0, 0.0, 1.0), convert=nonzero_xyz)
    weight: float = field(1.0, doc="From 0, for no effect, to 1.")
    limit: float = field(180.0, low=0, high=math.inf, unit="degrees", doc="The most that it turns.")


@dataclass
class _Wave:
    """Components of one type, none of which moves another's bones."""

    components: list[Any]
    chains: Ints  # (n, joints): rows, from the highest joint that turns down to the entity.
    above: Ints  # (n, depth): the rows above those, as `_lineages` gives them.


class IKSolver:
    """A world's resource that applies IK components, and undoes their work before the next pose."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._tree = scene, scene.graph.tree
        self._waves: list[_Wave] = []
        self._planned_for = -1
        self.applied: list[tuple[Ints, Floats, Floats]] = []  # Rows; rotations before and after.
        self._held: list[int] = []
        self._short: set[int] = set()  # Entities with too few joints above: reported once.
        self._restored: dict[int, _IK] = {}  # By id: copies that bring the turns of an original.
        for kind in (TwoBoneIK, LookAtIK):
            scene.registry.hook(kind, self._add, self._remove)

    def _add(self, entity: int, component: _IK) -> None:
        self._planned_for, component._solver = -1, self
        if component._given:
            self._restored[id(component)] = component

    def _remove(self, entity: int, component: _IK) -> None:
        if self._scene.exists(entity):
            self._undo(*self._turned_by(entity, component))
        self._planned_for, component._solver, component._given = -1, None, ()
        self._restored.pop(id(component), None)

    def _rows(self, entity: int, component: _IK) -> list[int]:
        """Those that a component turns, from the top."""
        above = self._tree.ancestry(self._scene.graph.row(entity))
        return list(itertools.islice(above, component.joints))[::-1][:2]

    def turns_of(self, component: _IK, entity: int = 0) -> list[list[float]]:
        turns: list[Any] = []
        for row in self._rows(entity or component.entity, component):
            own = [(b[i], a[i]) for rows, b, a in self.applied for i in (rows == row).nonzero()[0]]
            turns.append(own and [*own[0][0].tolist(), *own[-1][1].tolist()])
        return turns if any(turns) else []

    def _turned_by(self, entity: int, component: _IK) -> tuple[Ints, Floats, Floats]:
        turns = component._given or self.turns_of(component, entity)
        found = {
            row: own for row, own in zip(self._rows(entity, component), turns, strict=False) if own
        }
        rotations = np.array([*found.values()], np.float32).reshape(-1, 8)
        return np.array([*found], np.intp), rotations[:, :4], rotations[:, 4:]

    def undo(self) -> None:
        """Restore the rotations that nothing else has set since, so that nothing accumulates."""
        while self._restored:
            _, component = self._restored.popitem()
            self._undo(*self._turned_by(component.entity, component))
            component._given = ()
        while self.applied:
            self._undo(*self.applied.pop())

    def _undo(self, rows: Ints, before: Floats, after: Floats) -> None:
        tree = self._tree
        same = (tree.rotation[rows] == after).all(axis=1)
        tree.rotation[rows[same]] = before[same]
        tree.dirty[rows] = tree.turned[rows] = True

    def _plan(self) -> None:
        scene, tree = self._scene, self._tree
        found, short = [], []
        for kind in (LookAtIK, TwoBoneIK):
            joints = kind.joints
            for entity, component in sorted(scene.registry.by_entity(kind).items()):
                rows = list(tree.ancestry(scene.graph.row(entity)))
                if len(rows) >= joints:
                    found.append((component, rows[:joints][::-1], rows[joints:]))
                else:
                    short.append(entity)
        turned = {row for _, chain, _ in found for row in chain[:2]}
        waves: dict[tuple[int, int], list[Any]] = {}
        for item in found:
            waves.setdefault((len(turned.intersection(item[2])), len(item[1])), []).append(item)
        self._waves = []
        for _, items in sorted(waves.items()):
            components, chains, above = zip(*items, strict=True)
            self._waves.append(_Wave(list(components), np.array(chains), _lineages(above)))
        tree.hold(np.array(list(turned), np.intp))
        for row in self._held:
            tree.release(row)
        self._held, self._planned_for = sorted(turned), tree.links
        known, self._short = self._short, set(short)
        for entity in self._short - known:
            root = scene.parent(entity)
            instance = scene.try_get(root, ModelInstance) if root else None
            if not instance or instance.model.nodes:  # A model whose file is missing has none.
                raise ValueError(
                    f"the TwoBoneIK of entity {entity} needs two joints above it: "
                    "put it on the hand or foot"
                )

    def solve(self) -> None:
        if self._planned_for == -1 or (
            (self._waves or self._short) and self._planned_for != self._tree.links
        ):
            self._plan()
        for wave in self._waves:
            self._solve(wave)

    def _solve(self, wave: _Wave) -> None:
        """It works in the space above each chain, which may be scaled or mirrored."""
        tree, components = self._tree, wave.components
        weights = np.array([component.weight for component in components], np.float64)
        spaces = _world_matrices(tree, wave.above)
        targets = _into(spaces, self._points([component.target for component in components]))
        active = ((weights > 0) & np.isfinite(targets).all(axis=1)).nonzero()[0]
        if not len(active):
            return
        chains, targets = wave.chains[active].T, targets[active]
        weights = np.minimum(weights[active], 1)
        pose = [c[chains].astype(np.float64) for c in (tree.position, tree.rotation, tree.scale)]
        if len(chains) == 1:
            axes = np.array([tuple(component.axis) for component in components])[active]
            limits = np.radians([component.limit for component in components])[active]
            rotations = solvers.look_at(pose, targets, axes, limits, weights)
        else:
            poles = _into(spaces, self._points([component.pole for component in components]))
            rotations = solvers.two_bones(pose, targets, poles[active], weights)
        rows = chains[:2].ravel()
        before = tree.rotation[rows]
        tree.write("rotation", rows, rotations.reshape(-1, 4))
        self.applied.append((rows, before, tree.rotation[rows]))

    def _points(self, references: Sequence[Any]) -> Floats:
        """(n, 3) in world space; NaN for None and for an entity that is gone."""
        points = np.full((len(references), 3), math.nan)
        transforms = self._scene.registry.by_entity(Transform)
        rows = {}
        for index, reference in enumerate(references):
            if isinstance(reference, int | np.integer):
                if transform := transforms.get(int(reference)):
                    rows[index] = transform.row
            elif reference is not None:
                points[index] = reference
        if rows:
            lineages = [np.array(list(rows.values()))]
            while (above := self._tree.parent[lineages[-1]])[lineages[-1] >= 0].max() >= 0:
                lineages.append(np.where(lineages[-1] >= 0, above, NO_PARENT))
            points[list(rows)] = _world_matrices(self._tree, np.array(lineages).T)[:, :3, 3]
        return points


def _lineages(rows: Sequence[list[int]]) -> Ints:
    """(n, depth): lists of rows, each going upward, padded with NO_PARENT."""
    depth = max(1, *map(len, rows))
    return np.array([own + [NO_PARENT] * (depth - len(own)) for own in rows], np.intp)


def _world_matrices(tree: Tree, lineages: Ints) -> Floats:
    """Of each lineage's first row. Updating the whole tree for these would double its cost."""
    rows = lineages.T.ravel()
    local = compose(tree.position[rows], tree.rotation[rows], tree.scale[rows]).astype(np.float64)
    local[rows == NO_PARENT] = np.eye(4)
    levels = local.reshape(-1, len(lineages), 4, 4)
    return np.asarray(functools.reduce(np.matmul, levels[::-1]))


def _into(spaces: Floats, points: Floats) -> Floats:
    """World points in each space; NaN where that is scaled to nothing."""
    flat = np.linalg.det(spaces[:, :3, :3]) == 0
    inverses = np.linalg.inv(np.where(flat[:, None, None], np.eye(3), spaces[:, :3, :3]))
    inverses[flat] = math.nan
    return np.asarray(np.einsum("nij,nj->ni", inverses, points - spaces[:, :3, 3]))
