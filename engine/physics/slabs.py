"""Merging static boxes that fit together, such as floor tiles, into one box for the solver.

A merged floor has no seams for `ContactHooks` to mend, which would take a Python call for each
contact. Its tiles stay, for events, queries and characters, but only the slab holds bodies up.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import rapier3d as rapier

from engine.physics import shapes
from engine.physics.collider import Collider
from engine.physics.hooks import MODIFY
from engine.physics.layers import QUERY_BIT
from engine.physics.records import ColliderRecord, builder
from engine.physics.sweeps import Faces
from engine.physics.sync import SolverSync

_GRID = 1e-3  # Metres. Faces that round to the same multiple of it are flush.
_SMALLEST = 0.01  # Metres across.


@dataclass(eq=False, slots=True)
class Slab:
    """A box along the world's axes that `tiles` fill. It lasts until one of them changes."""

    low: list[float]
    high: list[float]
    corners: list[int]  # Those two, as multiples of `_GRID`.
    collider: Collider  # Of one tile. All have the same surface.
    tiles: set[int]  # Entities.
    pieces: Sequence[Slab] = ()  # The sheets, rows or tiles that it was joined from.
    handle: Any = None

    def without(self, tiles: set[int]) -> Iterator[Slab]:
        """The largest pieces that have none of these tiles."""
        if self.tiles.isdisjoint(tiles):
            yield self
        else:
            for piece in self.pieces:
                yield from piece.without(tiles)


class Slabs:
    """A world's slabs. Its `Space` has it catch up before each step."""

    def __init__(self, space: SolverSync) -> None:
        self._space = space
        self.over: dict[int, Slab] = {}  # By the entity of each tile.
        self._changed: set[int] = set()
        self._settled: dict[int, ColliderRecord] = {}  # The static colliders that it has looked at.
        space.part_watchers.append(self._changed)

    def update(self) -> bool:
        """Break up the slabs whose tiles changed, and merge what is new. Says if it did either."""
        space = self._space
        changed = self._changed | (space.joints.apart.keys() & self.over.keys())
        if not changed:
            return False
        self._changed.clear()
        broken = dict.fromkeys(self.over[e] for e in sorted(changed) if e in self.over)
        pieces = [piece for slab in broken for piece in slab.without(changed)]
        new = {slab: entity for entity in sorted(changed) if (slab := self._new_tile(entity))}
        merged = _merged([*pieces, *new])
        slabs = [slab for slab in merged if slab.pieces]
        alone = {entity for slab in merged if not slab.pieces for entity in slab.tiles}
        joining = set(new.values()) - alone
        for slab in broken:
            space.remove_collider(slab.handle)
        for entity in sorted(e for e in (changed | alone) - joining if e in self.over):
            del self.over[entity]
            if (part := space.parts.get(entity)) and part.native:
                part.native.solver_groups = part.native.collision_groups
                if not (part.actor or part.collider.trigger):
                    space.unjoined[part.handle] = None
        for part in map(space.parts.__getitem__, sorted(joining)):
            part.native.solver_groups = shapes.groups(0, 0)
            part.native.active_hooks = rapier.ActiveHooks.NONE
            space.unjoined.pop(part.handle, None)
        for slab in slabs:
            self._add(slab)
            if joining.isdisjoint(slab.tiles):  # It has seams now, and its neighbours know of it.
                space.solver.colliders[slab.handle].active_hooks = MODIFY
            else:
                space.unjoined[slab.handle] = None
        return bool(broken or slabs)

    def _new_tile(self, entity: int) -> Slab | None:
        old, part = self._settled.pop(entity, None), self._space.parts.get(entity)
        if not (part and part.native) or part.actor or part.collider.trigger:
            return None
        self._settled[entity] = part
        # One that has been moved may be again, and would break a slab each time.
        return None if part is old or entity in self._space.joints.apart else _slab_of(part)

    def _add(self, slab: Slab) -> None:
        space = self._space
        own, meets = space.layers.of(slab.collider)
        sides = list(zip(slab.low, slab.high, strict=True))
        shape = rapier.SharedShape.cuboid(*((high - low) / 2 for low, high in sides))
        # Every collider accepts the queries' bit, but no query or character looks for it.
        made = builder(shape, shapes.groups(own, meets), slab.collider)
        made = made.collision_groups(shapes.groups(QUERY_BIT, meets & ~QUERY_BIT))
        slab.handle = space.solver.add_collider(made.translation([sum(s) / 2 for s in sides]))
        space.owners[slab.handle], space.faces[slab.handle] = (0, False), Faces(shape)
        self.over.update(dict.fromkeys(slab.tiles, slab))


def _merged(slabs: list[Slab]) -> list[Slab]:
    """Join boxes into rows, those into sheets, and those into blocks."""
    for axis in (0, 2, 1):
        runs: list[list[Slab]] = []
        ends: dict[Any, list[Slab]] = {}  # By the face that each run ends with.
        for slab in sorted(slabs, key=lambda each: each.low[axis]):
            if not (run := ends.pop(_face(slab, axis, slab.corners[axis]), [])):
                runs.append(run)
            run.append(slab)
            ends[_face(slab, axis, slab.corners[axis + 3])] = run
        slabs = [run[0] if len(run) == 1 else _joined(run) for run in runs]
    return slabs


def _joined(run: list[Slab]) -> Slab:
    first, last, tiles = run[0], run[-1], set[int]().union(*(slab.tiles for slab in run))
    corners = first.corners[:3] + last.corners[3:]
    return Slab(first.low, last.high, corners, first.collider, tiles, run)


def _slab_of(tile: ColliderRecord) -> Slab | None:
    """A slab of one, if it is a box along the world's axes."""
    cuboid, box = tile.native.shape.as_cuboid(), tile.native.compute_aabb()
    if cuboid is None or 2 * min(box.half_extents) < _SMALLEST:
        return None
    if sum(box.half_extents) - sum(cuboid.half_extents) > _GRID / 10:
        return None
    low, high = list(box.mins), list(box.maxs)
    corners = [round(each / _GRID) for each in low + high]
    return Slab(low, high, corners, tile.collider, {tile.entity})


def _face(slab: Slab, axis: int, at: int) -> tuple[Any, ...]:
    """Its surface, and its section across an axis. Slabs can join where these are equal."""
    own, corners = slab.collider, slab.corners.copy()
    corners[axis] = corners[axis + 3] = at
    surface = own.friction, own.bounce, own.layer, own.collides_with, own.ignores
    return surface, *corners
