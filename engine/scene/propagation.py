"""Turning local transforms into world matrices, a whole level of the hierarchy at a time."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from engine.geometry.arrays import Ints, as_slice, put_rows, take_rows
from engine.geometry.rotations import compose

if TYPE_CHECKING:
    from engine.scene.tree import Tree

_MOST_LEVELS = 48  # Past this depth, repeated squaring is quicker than a pass for each level.


@dataclass
class Plan:
    """The work that follows from one set of changed rows. Animation repeats it every frame."""

    changed: Ints
    links: int
    rows: Ints  # The changed rows and their descendants, by depth.
    where: Ints | slice  # The same, quicker to index with.
    parents: Ints  # Each one's parent as a place in `rows`, or -1 if that did not change.
    level_starts: list[int]
    anchored: Ints  # The places of those whose parent exists but did not change.


def plan_for(tree: Tree, changed: Ints) -> Plan:
    rows, parents, starts = changed, changed[:0], [0, len(changed)]
    if tree.has_children[changed].any():
        rows = _with_descendants(tree, changed)
        place = np.full(tree.count + 1, -1)  # The last one answers for "no parent".
        place[rows] = np.arange(len(rows))
        depths = _depths(place[tree.parent[rows]])
        rows = rows[np.argsort(depths, kind="stable")]
        place[rows] = np.arange(len(rows))
        parents = place[tree.parent[rows]]
        starts = [0, *np.cumsum(np.bincount(depths)).tolist()]
    anchored = np.flatnonzero(tree.parent[rows[: starts[1]]] >= 0)
    return Plan(changed, tree.links, rows, as_slice(rows), parents, starts, anchored)


def _with_descendants(tree: Tree, changed: Ints) -> Ints:
    budget = tree.count // 32  # Walking is quicker for a few rows, sweeping for many.
    if len(changed) < budget:
        below = itertools.chain.from_iterable(map(tree.subtree, changed.tolist()))
        walked = list(itertools.islice(below, budget))
        if len(walked) < budget:
            return np.unique(walked)
    affected = tree.dirty[: tree.count].copy()
    above = tree.parent[: tree.count].copy()
    climbing = np.flatnonzero(above >= 0)
    while len(climbing):
        affected[climbing] |= affected[above[climbing]]
        above[climbing] = above[above[climbing]]
        climbing = climbing[above[climbing] >= 0]
    return np.flatnonzero(affected)


def _depths(parents: Ints) -> Ints:
    above, depths = parents.copy(), (parents >= 0).astype(np.intp)
    climbing = np.flatnonzero(depths)
    while len(climbing):
        depths[climbing] += depths[above[climbing]]
        above[climbing] = above[above[climbing]]
        climbing = climbing[above[climbing] >= 0]
    return depths


def run(tree: Tree, plan: Plan) -> bool:
    """Update the plan's world matrices. Returns False if they only translated."""
    rows, where, starts = plan.rows, plan.where, plan.level_starts
    positions = take_rows(tree.position, where)
    if len(starts) == 2 and not len(plan.anchored) and not tree.turned[where].any():
        for axis in range(3):
            tree.matrix[:, axis, 3][where] = positions[:, axis]
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        matrices = compose(positions, take_rows(tree.rotation, where), take_rows(tree.scale, where))
        if len(plan.anchored):
            above = tree.matrix.take(tree.parent[rows[plan.anchored]], axis=0)
            put_rows(matrices, plan.anchored, above @ matrices.take(plan.anchored, axis=0))
        if len(starts) <= _MOST_LEVELS:
            for start, stop in itertools.pairwise(starts[1:]):
                above = matrices.take(plan.parents[start:stop], axis=0)
                matrices[start:stop] = above @ matrices[start:stop]
        else:
            parents, reach = plan.parents.copy(), 1
            while reach < len(starts) - 1:
                start = starts[reach]
                matrices[start:] = matrices.take(parents[start:], axis=0) @ matrices[start:]
                parents[start:] = parents[parents[start:]]
                reach *= 2
    put_rows(tree.matrix, where, matrices)
    return True
