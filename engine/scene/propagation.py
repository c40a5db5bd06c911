"""Turning local transforms into world matrices, a whole level of the hierarchy at a time."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from pyglm import glm

from engine.geometry.arrays import Bools, Floats, Ints, as_slice, put_rows, stable_order, view_rows
from engine.geometry.rotations import compose_lanes, lane_product, to_lanes

_MOST_LEVELS = 48  # Past this depth, twice the products in few passes beat a pass for each level.
_FEW = 6  # So many rows, such as a camera and a player, are quicker done one by one.

# Places among some rows, and for each the place whose matrix multiplies its own from the left.
Pass: TypeAlias = tuple[Ints | slice, Ints]


class Columns(Protocol):
    """What propagation reads and writes of a `Tree`."""

    position: Floats
    rotation: Floats
    scale: Floats
    matrix: Floats
    parent: Ints
    turned: Bools
    has_children: Bools
    cells: Any
    count: int
    links: int

    def subtree(self, row: int) -> Iterator[int]: ...


class Branches(NamedTuple):
    """Changed rows with their descendants, and the products that place them."""

    rows: Ints  # By depth.
    where: Ints | slice  # The same, quicker to index with.
    passes: list[Pass]  # From local matrices to world ones.
    anchored: Ints  # The places of those whose parent exists but did not change.
    turned: Ints  # The rows that do more than translate.
    made_for: object = None  # The changes and links that it follows from.


class Plan(NamedTuple):
    """The work that follows from one set of changes. Animation repeats it every frame."""

    moved: Ints  # The changed rows and their descendants, ascending.
    turned: Ints  # Those of them that do more than translate, ascending.
    slid: Ints | slice | None  # Rows with neither parent nor child that only translate.
    lone: Branches  # Such rows that do more.
    linked: Branches  # All the others.


def plan_for(tree: Columns, changed: Ints, last: Plan | None) -> Plan:
    """The plan for these ascending rows. It reuses the last one's hierarchies if they are the same.

    What comes and goes in every frame, such as bullets, mostly has neither parent nor child.
    """
    turns = tree.turned.take(changed)
    is_lone = ~tree.has_children.take(changed) & (tree.parent.take(changed) < 0)
    slid, lone, tops = changed[is_lone & ~turns], changed[is_lone & turns], changed[~is_lone]
    key = tree.links, tops.tobytes(), turns[~is_lone].tobytes()
    linked = last.linked if last and last.linked.made_for == key else _branches(tree, tops, key)
    moved, turned = changed, lone
    if len(tops):
        moved = np.sort(np.concatenate([slid, lone, linked.rows]))
        turned = np.sort(np.concatenate([lone, linked.turned]))
    alone = Branches(lone, as_slice(lone, ascending=True), [], lone[:0], lone)
    return Plan(moved, turned, as_slice(slid, ascending=True) if len(slid) else None, alone, linked)


def _branches(tree: Columns, changed: Ints, key: object) -> Branches:
    rows, passes, tops = changed, [], len(changed)
    if tree.has_children[changed].any():
        rows = _with_descendants(tree, changed)
        place = np.full(tree.count + 1, -1)  # The last one answers for "no parent".
        place[rows] = np.arange(len(rows))
        depths = _depths(place[tree.parent[rows]])
        order = stable_order(depths)
        rows, depths = rows[order], depths[order]
        place[rows] = np.arange(len(rows))
        passes = _passes(place[tree.parent[rows]], depths)
        tops = int(np.searchsorted(depths, 1))
    anchored, turns = np.flatnonzero(tree.parent[rows[:tops]] >= 0), tree.turned.take(rows)
    for places, sources in passes:
        turns[places] |= turns.take(sources)
    return Branches(rows, as_slice(rows), passes, anchored, rows[turns], key)


def _with_descendants(tree: Columns, changed: Ints) -> Ints:
    budget = tree.count // 32  # Walking is quicker for a few rows, sweeping for many.
    if len(changed) < budget:
        below = itertools.chain.from_iterable(map(tree.subtree, changed.tolist()))
        walked = list(itertools.islice(below, budget))
        if len(walked) < budget:
            return np.array(sorted(set(walked)))
    affected = np.zeros(tree.count, bool)
    affected[changed] = True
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


def _passes(parents: Ints, depths: Ints) -> list[Pass]:
    if depths[-1] < _MOST_LEVELS:
        levels = itertools.pairwise(np.cumsum(np.bincount(depths)).tolist())
        return [(slice(start, stop), parents[start:stop]) for start, stop in levels]
    # Brent and Kung's scan: every second level takes in its parents, which halves the depth. Once
    # those levels are solved in the same way, the ones between follow from them.
    halving: list[Pass] = []
    filling: list[Pass] = []
    places = np.arange(len(parents))
    while len(places):
        second = depths % 2 == 1
        between = places[~second & (depths > 0)]
        filling.append((between, parents[between]))
        places, depths = places[second], depths[second] // 2
        halving.append((places, parents[places]))
        parents[places] = parents[parents[places]]
    return halving + filling[::-1]


def run(tree: Columns, plan: Plan) -> None:
    """Update the plan's world matrices."""
    if plan.slid is not None:
        positions = view_rows(tree.position, plan.slid)
        for axis in range(3):
            tree.matrix[:, axis, 3][plan.slid] = positions[:, axis]
    if len(plan.lone.rows) > _FEW:
        _compose(tree, plan.lone)
    else:
        for row in plan.lone.rows.tolist():
            numbers = glm.transpose(tree.cells.local_matrix(row)).to_bytes()
            tree.cells.matrix[64 * row : 64 * row + 64] = numbers
    if len(plan.linked.rows):
        _compose(tree, plan.linked)


@np.errstate(over="ignore", invalid="ignore")
def _compose(tree: Columns, branches: Branches) -> None:
    where = branches.where
    positions, rotations = view_rows(tree.position, where), view_rows(tree.rotation, where)
    lanes = compose_lanes(positions, rotations, view_rows(tree.scale, where))
    if len(anchored := branches.anchored):
        above = to_lanes(tree.matrix.take(tree.parent[branches.rows[anchored]], axis=0))
        lanes[:3, :, anchored] = lane_product(above, lanes.take(anchored, axis=2))
    for places, sources in branches.passes:
        lanes[:3, :, places] = lane_product(lanes[:3].take(sources, axis=2), lanes[..., places])
    put_rows(tree.matrix, where, lanes.transpose(2, 0, 1))
