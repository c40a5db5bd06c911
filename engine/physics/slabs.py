"""Merging static boxes that fit together, such as floor tiles, into one box for the solver.

A merged floor has no seams for `ContactHooks` to mend, which would take a Python call for each
contact. Its tiles stay, for events, queries and characters, but only the slab holds bodies up.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import rapier3d as rapier

from engine.physics import shapes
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
    tiles: list[ColliderRecord]
    handle: Any = None


class Slabs:
    """A world's slabs. Its `Space` has it catch up before each step."""

    def __init__(self, space: SolverSync) -> None:
        self._space = space
        self.over: dict[int, Slab] = {}  # By the entity of each tile.
        self._changed: set[int] = set()
        self._settled: dict[int, ColliderRecord] = {}  # Every static box that has been looked at.
        space.part_watchers.append(self._changed)

    def update(self) -> bool:
        """Break up the slabs whose tiles changed, and merge what is new. Says if it did either."""
        space = self._space
        changed = self._changed | (space.joints.apart.keys() & self.over.keys())
        self._changed.clear()
        broken = dict.fromkeys(self.over[e] for e in sorted(changed) if e in self.over)
        tiles = [t for slab in broken for t in self._break(slab) if t.entity not in changed]
        for entity in sorted(changed):
            old, part = self._settled.pop(entity, None), space.parts.get(entity)
            if part and part.native and not (part.actor or part.collider.trigger):
                self._settled[entity] = part
                # One that has been moved may be again, and would break a slab each time.
                if part is not old and entity not in space.joints.apart:
                    tiles.append(part)
        slabs = [slab for slab in _merged(tiles) if len(slab.tiles) > 1] if tiles else []
        for slab in slabs:
            self._add(slab)
        return bool(broken or slabs)

    def _add(self, slab: Slab) -> None:
        space, collider = self._space, slab.tiles[0].collider
        own, meets = space.layers.of(collider)
        sides = list(zip(slab.low, slab.high, strict=True))
        shape = rapier.SharedShape.cuboid(*((high - low) / 2 for low, high in sides))
        # Every collider accepts the queries' bit, but no query or character looks for it.
        made = builder(shape, shapes.groups(own, meets), collider)
        made = made.collision_groups(shapes.groups(QUERY_BIT, meets & ~QUERY_BIT))
        slab.handle = space.solver.add_collider(made.translation([sum(s) / 2 for s in sides]))
        space.owners[slab.handle], space.faces[slab.handle] = (0, False), Faces(shape)
        space.unjoined[slab.handle] = None
        for tile in slab.tiles:
            self.over[tile.entity] = slab
            tile.native.solver_groups = shapes.groups(0, 0)
            tile.native.active_hooks = rapier.ActiveHooks.NONE
            space.unjoined.pop(tile.handle, None)

    def _break(self, slab: Slab) -> list[ColliderRecord]:
        """Gives the tiles that are left."""
        self._space.remove_collider(slab.handle)
        for tile in slab.tiles:
            del self.over[tile.entity]
        left = [tile for tile in slab.tiles if tile.native]
        for tile in left:
            tile.native.solver_groups = tile.native.collision_groups
            self._space.unjoined[tile.handle] = None
        return left


def _merged(tiles: list[ColliderRecord]) -> list[Slab]:
    """Join square-set boxes into rows, those into sheets, and those into blocks."""
    slabs = [slab for tile in tiles if (slab := _slab_of(tile))]
    for axis in (0, 2, 1):
        ends: dict[Any, Slab] = {}  # By the surface, and the face, that each ends with.
        for slab in sorted(slabs, key=lambda each: each.low[axis]):
            own = slab.tiles[0].collider
            surface = own.friction, own.bounce, own.layer, own.collides_with, own.ignores
            if before := ends.pop((surface, _face(slab, axis, slab.low[axis])), None):
                before.high[axis], tiles, slab.tiles = slab.high[axis], slab.tiles, []
                before.tiles += tiles
            ends[surface, _face(slab, axis, slab.high[axis])] = before or slab
        slabs = [slab for slab in slabs if slab.tiles]
    return slabs


def _slab_of(tile: ColliderRecord) -> Slab | None:
    """A slab of one, if it is a box along the world's axes."""
    cuboid, box = tile.native.shape.as_cuboid(), tile.native.compute_aabb()
    if cuboid is None or 2 * min(box.half_extents) < _SMALLEST:
        return None
    if sum(box.half_extents) - sum(cuboid.half_extents) > _GRID / 10:
        return None
    return Slab(list(box.mins), list(box.maxs), [tile])


def _face(slab: Slab, axis: int, at: float) -> tuple[int, ...]:
    corners = [*slab.low, *slab.high]
    corners[axis] = corners[axis + 3] = at
    return tuple(round(each / _GRID) for each in corners)
