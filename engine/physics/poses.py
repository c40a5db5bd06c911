"""The true poses behind the interpolated ones that Transforms show between fixed steps."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
from pyglm import glm

from engine.geometry.arrays import (
    Bools,
    Floats,
    Ints,
    any_per_row,
    as_slice,
    grown,
    put_rows,
    take_rows,
)
from engine.geometry.rotations import multiply
from engine.scene.tree import NO_PARENT, Tree

T = TypeVar("T")
_World: TypeAlias = tuple[glm.dvec3, glm.dquat, glm.dmat3x3]  # Position, rotation, linear part.

_ORIGIN: _World = (glm.dvec3(), glm.dquat(), glm.dmat3())
_POSE = ("position", "rotation")
_LOCAL = (*_POSE, "scale", "parent")
_NO_ROWS: Ints = np.zeros(0, np.intp)

SMOOTH_POSITION, SMOOTH_ROTATION = 1, 2


class Placement(NamedTuple):
    """Where something is: a rigid motion, after a `stretch` that holds all scale and shear."""

    position: glm.dvec3
    rotation: glm.dquat
    stretch: glm.dmat3x3


def fold_down(tree: Tree, row: int, known: dict[int, T], top: T, step: Callable[[T, int], T]) -> T:
    """A value that each row derives from its parent's. `known` keeps a long chain linear."""
    pending = []
    for above in tree.ancestry(row):
        if above in known:
            top = known[above]
            break
        pending.append(above)
    for below in reversed(pending):
        top = known[below] = step(top, below)
    return top


class Poses:
    """Local values by tree row, for physical entities and everything above them.

    A user's write is whatever makes the tree differ from `seen`, the values last read or written
    here. `true` is the pose after the last fixed step, and `before` that before it.
    """

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.seen = {name: getattr(tree, name).copy() for name in _LOCAL}
        self.true = {name: getattr(tree, name).copy() for name in _POSE}
        self.before = {name: getattr(tree, name).copy() for name in _POSE}
        self.watched: Bools = np.zeros(len(tree.parent), bool)
        self.smoothed = np.zeros(len(tree.parent), np.uint8)  # Which writes in FIXED are smoothed.
        self._propagated: Bools = self.watched.copy()
        self._moving = _NO_ROWS  # The rows whose `before` and `true` may differ.
        self._where: Ints | slice = _NO_ROWS
        self._smoothed_rows: list[Ints] = []
        self._dropped: list[int] = []
        self._placed: dict[int, _World] = {}  # Until anything moves.
        self._blend = 1.0  # How far from `before` to `true` the tree is.
        tree.on_grown.append(self._grow)
        tree.on_moved.append(self._note)

    def _grow(self, capacity: int) -> None:
        for columns in (self.seen, self.true, self.before):
            columns.update({name: grown(column, capacity) for name, column in columns.items()})
        self.watched, self.smoothed = grown(self.watched, capacity), grown(self.smoothed, capacity)
        self._propagated = grown(self._propagated, capacity)

    def _note(self, rows: Ints, turned: Ints) -> None:
        self._propagated[rows] = True

    def _watch(self, row: int) -> None:
        self.watched[row] = True
        for columns in (self.seen, self.true, self.before):
            for name, column in columns.items():
                column[row] = getattr(self.tree, name)[row]

    def release(self, row: int) -> None:
        """Stop moving a row, which stays as it is shown."""
        self._dropped.append(row)
        self._placed.clear()
        self.smoothed[row] = 0
        for name in _POSE:
            self.true[name][row] = self.before[name][row] = self.seen[name][row]

    def edits(self, in_fixed: bool) -> tuple[list[int], list[int]]:
        """Take in users' writes. Gives the rows written to, and those that have a new parent."""
        tree, count = self.tree, self.tree.count
        suspects = (tree.dirty[:count] | self._propagated[:count]) & self.watched[:count]
        rows = suspects.nonzero()[0]
        if not len(rows):
            return [], []
        self._propagated[:count] = False
        self._prune()
        where, written = as_slice(rows), dict[str, Ints]()
        for name in _LOCAL:
            now, seen = take_rows(getattr(tree, name), where), take_rows(self.seen[name], where)
            if now.tobytes() == seen.tobytes():
                continue
            changed = written[name] = rows[any_per_row(now != seen)]
            self.seen[name][changed] = getattr(tree, name)[changed]
            if name in _POSE:
                self.true[name][changed] = self.seen[name][changed]
                if in_fixed:
                    smooth = self.smoothed[changed] & (1 << _POSE.index(name)) > 0
                    self._smoothed_rows.append(changed[smooth])
                    changed = changed[~smooth]
                self.before[name][changed] = self.seen[name][changed]
        if not written:
            return [], []
        self._placed.clear()
        edited = np.unique(np.concatenate(list(written.values())))
        return edited.tolist(), written.get("parent", _NO_ROWS).tolist()

    def _prune(self) -> None:
        if self._dropped:
            self._smoothed_rows = [
                np.setdiff1d(rows, self._dropped) for rows in self._smoothed_rows
            ]
            self._set_moving(np.setdiff1d(self._moving, self._dropped, assume_unique=True))
            self._dropped = []

    def _set_moving(self, rows: Ints) -> None:
        if rows is not self._moving:
            self._moving, self._where = rows, as_slice(rows)

    def placement(self, row: int) -> Placement:
        """A row's true place in the world. From now on, writes to it and above it are noticed."""
        position, rotation, linear = fold_down(self.tree, row, self._placed, _ORIGIN, self._place)
        return Placement(position, rotation, glm.mat3_cast(glm.conjugate(rotation)) * linear)

    def _place(self, parent: _World, row: int) -> _World:
        if not self.watched[row]:
            self._watch(row)
        position, rotation, linear = parent
        x, y, z, w = self.true["rotation"][row].tolist()
        turn = glm.normalize(glm.dquat(w, x, y, z))
        x, y, z = self.seen["scale"][row].tolist()
        local = glm.mat3_cast(turn) * glm.dmat3(x, 0, 0, 0, y, 0, 0, 0, z)
        offset = linear * glm.dvec3(self.true["position"][row].tolist())
        return position + offset, rotation * turn, linear * local

    def begin_step(self) -> None:
        """Put the true poses in the tree."""
        self.show(1.0)
        if len(self._moving):
            for name in _POSE:
                put_rows(self.before[name], self._where, take_rows(self.true[name], self._where))

    def end_step(self, rows: Ints, poses: Floats, families: list[tuple[int, Ints]]) -> None:
        """Take the world poses (n, 7: rotation, position) of ascending `rows`.

        `families` has each parent, from the top down, with the places in `rows` of its children.
        """
        self._prune()
        self._placed.clear()
        self._set_moving(rows)
        put_rows(self.true["rotation"], self._where, poses[:, :4])
        put_rows(self.true["position"], self._where, poses[:, 4:])
        for parent, places in families:
            position, q, stretch = self.placement(parent)
            inverse = np.linalg.pinv(np.array(glm.mat3_cast(q) * stretch))
            self.true["position"][rows[places]] = (poses[places, 4:] - tuple(position)) @ inverse.T
            undo = np.array([[-q.x, -q.y, -q.z, q.w]])
            self.true["rotation"][rows[places]] = multiply(undo, poses[places, :4])
        if self._smoothed_rows:
            self._set_moving(np.unique(np.concatenate([rows, *self._smoothed_rows])))
            self._smoothed_rows = []
        self._blend = 0.0
        self.show(1.0)

    def show(self, blend: float) -> None:
        """Put in the tree the poses that lie `blend` of the way through the last fixed step."""
        self._prune()
        blend = blend if blend > 1e-6 else 0.0
        if blend == self._blend or not len(self._moving):
            return
        self._blend, where = blend, self._where
        for name in _POSE:
            shown = take_rows((self.true if blend else self.before)[name], where)
            if 0 < blend < 1:
                shown = _between(take_rows(self.before[name], where), shown, blend)
            put_rows(getattr(self.tree, name), where, shown)
            put_rows(self.seen[name], where, shown)
        self.tree.dirty[where] = self.tree.turned[where] = True

    def last_step(self) -> dict[int, list[Floats]]:
        """By row, the last fixed step's first position and rotation, then its last."""
        self._prune()
        columns = [ends[name] for ends in (self.before, self.true) for name in _POSE]
        return {row: [column[row] for column in columns] for row in self._moving.tolist()}

    def resume(self, steps: dict[int, list[Floats]]) -> None:
        """Take back what `last_step` gave."""
        columns = [ends[name] for ends in (self.before, self.true) for name in _POSE]
        for row, ends in steps.items():
            self.placement(row)
            for column, value in zip(columns, ends, strict=True):
                column[row] = value
        self._set_moving(np.array(sorted(steps), np.intp))
        self._blend = -1.0
        self._placed.clear()

    def families(self, rows: Ints) -> list[tuple[int, Ints]]:
        """For `end_step`."""
        parents = self.tree.parent[rows]
        places = np.flatnonzero(parents != NO_PARENT)
        if not len(places):
            return []
        places = places[np.argsort(parents[places], kind="stable")]
        distinct, firsts = np.unique(parents[places], return_index=True)
        groups = zip(distinct.tolist(), np.split(places, firsts[1:]), strict=True)
        depths: dict[int, int] = {}
        return sorted(
            groups, key=lambda g: fold_down(self.tree, g[0], depths, 0, lambda n, _: n + 1)
        )


def _between(start: Floats, end: Floats, blend: float) -> Floats:
    """Positions (n, 3) or rotations (n, 4), the short way round."""
    if start.shape[1] == 3:
        return start + (end - start) * blend
    opposed = np.einsum("ij,ij->i", start, end) < 0
    if opposed.any():
        end = np.where(opposed[:, None], -end, end)
    mixed: Floats = start + (end - start) * blend
    mixed /= np.sqrt(np.einsum("ij,ij->i", mixed, mixed))[:, None]
    return mixed
