"""A navigation mesh: the tiles that have been built, joined into one graph."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from engine.geometry.arrays import Floats
from engine.geometry.threads import in_parallel
from engine.navigation import search
from engine.navigation.graph import link_polygons
from engine.navigation.layout import (
    EAST,
    FARTHEST,
    NODE,
    POLYGON,
    PORTAL,
    QUEUED,
    ROW,
    RUN,
    RUN_KEY,
    SHIFT,
    SOUTH,
    STEPS,
    TILE,
    Profile,
    Table,
)
from engine.navigation.tiles import Tile, TileKey, border_of, build_tile, extent, join

if TYPE_CHECKING:  # It needs the solver, whose absence `Physics` reports.
    from engine.physics.solids import Solid

_BUILT_WHOLE = 400  # Tiles. A level that is larger is built only where paths lead.
_MOST_TILES = 10_000  # For one path.
_LONGEST_DETOUR = 32 * TILE  # Cells that a search builds for, past the straight way's length.
_REACH = 4  # Radii from the mesh that a path's end may be.
_FEW_NODES = 300  # If the scout needs no more, the exact search is free to leave its corridor.
_HASTE = 1.1  # How much more the scout minds the way ahead than the way behind.


class Spot(NamedTuple):
    """A point on a mesh, in its units, until the mesh next changes."""

    polygon: int
    x: float
    y: float
    z: float


class NavMesh:
    """Where characters of one profile can walk. `Navigation` makes it, and keeps it up to date."""

    def __init__(self, profile: Profile) -> None:
        self.profile, self.cell = profile, profile.cell
        self.reach = _REACH * profile.margin, profile.height  # In cells across, and metres up.
        self.climb = min(max(profile.step_height, 2 * self.cell), profile.height / 2)
        self.tiles: dict[TileKey, Tile] = {}
        self.version = 0  # Counts changes to the colliders.
        self.stamp = 0  # Counts searches.
        self.work = 0  # Counts their nodes.
        self._make_room(1 << 12)
        self._solids: dict[int, tuple[Sequence[Solid], tuple[int, ...]]] = {}  # With tile ranges.
        self._ranges: Any = np.zeros((0, 4), int)  # Those ranges: x0, z0, x1 and z1.
        self._changed, self._whole = False, True
        self._link()

    def to_cells(self, point: Iterable[float]) -> tuple[float, float, float]:
        x, y, z = point
        x, z = x / self.cell + SHIFT, z / self.cell + SHIFT
        return min(max(x, -FARTHEST), FARTHEST), y, min(max(z, -FARTHEST), FARTHEST)

    def to_metres(self, points: Floats) -> Floats:
        return np.asarray((points - (SHIFT, 0, SHIFT)) * (self.cell, 1, self.cell))

    # Building

    def replace(self, changes: Mapping[int, Sequence[Solid]]) -> None:
        """Take each entity's solids in place of its old ones. The tiles of both are dropped."""
        touched = [self._solids.pop(entity)[1] for entity in changes if entity in self._solids]
        border = border_of(self.profile) + 1
        for entity, solids in changes.items():
            if solids and self.profile.meets(solids[0].collider):
                x0, z0, x1, z1 = extent(solids)
                (x0, _, z0), (x1, _, z1) = self.to_cells((x0, 0, z0)), self.to_cells((x1, 0, z1))
                box = x0 - border, z0 - border, x1 + border, z1 + border
                touched.append(tuple(int(end // TILE) for end in box))
                self._solids[entity] = solids, touched[-1]
        if touched:
            self._changed, self.version = True, self.version + 1
            keys = np.array(list(self.tiles), int).reshape(-1, 2)
            for ends in set(touched) if self.tiles else ():
                for x, z in keys[_covering(np.array(ends), keys.T)].tolist():
                    self.tiles.pop((x, z), None)

    def refresh(self) -> None:
        """Catch up with `replace`. Call it before using the mesh."""
        if self._changed:
            self._changed = False
            self._ranges = np.array([ends for _, ends in self._solids.values()], int).reshape(-1, 4)
            keys = self._keys_within(-math.inf, -math.inf, math.inf, math.inf, _BUILT_WHOLE)
            self._whole = keys is not None
            if not self._build(keys or ()):
                self._link()

    def _keys_within(
        self, x0: float, z0: float, x1: float, z1: float, most: float = math.inf
    ) -> list[TileKey] | None:
        """The tiles that lie in a box of cells and within the level; None if past `most`."""
        if not len(self._ranges):
            return []
        low = np.maximum(self._ranges[:, :2].min(axis=0), np.floor(np.divide((x0, z0), TILE)))
        high = np.minimum(self._ranges[:, 2:].max(axis=0), np.floor(np.divide((x1, z1), TILE)))
        xs, zs = (range(int(a), int(b) + 1) for a, b in zip(low, high, strict=True))
        return None if len(xs) * len(zs) > most else list(product(xs, zs))

    def build_around(self, point: Sequence[float], cells: float) -> None:
        """Make sure of the tiles near a point, which is in cells."""
        if not self._whole:
            x, _, z = point
            xs, zs = (range(int((c - cells) // TILE), int((c + cells) // TILE) + 1) for c in (x, z))
            self._build(product(xs, zs))

    def _build_between(self, a: Spot, b: Spot, length: float) -> bool:
        """Build wherever a path of this length could lead: an ellipse. Says if that was new."""
        straight = math.hypot(a.x - b.x, a.z - b.z)
        wide = math.sqrt(max(length**2 - straight**2, 0)) / 2 + (length - straight) / 2
        box = min(a.x, b.x) - wide, min(a.z, b.z) - wide, max(a.x, b.x) + wide, max(a.z, b.z) + wide
        keys = self._keys_within(*box, 100 * _MOST_TILES)
        if keys:
            x, z = (np.array(keys).T + 0.5) * TILE
            near = np.hypot(x - a.x, z - a.z) + np.hypot(x - b.x, z - b.z) <= length + 1.5 * TILE
            keys = [keys[index] for index in near.nonzero()[0]]
        if keys is None or len(keys) > _MOST_TILES:
            raise ValueError(
                f"a path of {straight * self.cell:.0f} m is too long for a radius of "
                f"{self.profile.radius:g} m: it needs over {_MOST_TILES} tiles. Go by nearer points"
            )
        return self._build(keys)

    def _build(self, keys: Iterable[TileKey]) -> bool:
        """Build those that are missing, and say if there were any."""
        missing = [key for key in keys if key not in self.tiles]
        if not missing:
            return False
        listed = [solids for solids, _ in self._solids.values()]

        def build(key: TileKey) -> Tile:
            near = _covering(self._ranges, key).nonzero()[0]
            return build_tile(key, [s for index in near for s in listed[index]], self.profile)

        self.tiles.update(zip(missing, in_parallel(build, missing), strict=True))
        for x, z in missing:
            for side in (EAST, SOUTH):
                if before := self.tiles.get((x - STEPS[side][0], z - STEPS[side][1])):
                    before.seams.pop(side, None)
        self._link()
        return True

    def _link(self) -> None:
        """Number all tiles' polygons as one, in arrays for the kernels."""
        tiles = [self.tiles[key] for key in sorted(self.tiles)]
        firsts = np.cumsum([0, *(tile.polygon_count for tile in tiles)]).tolist()
        first_of = dict(zip(tiles, firsts, strict=False))
        polygons = self.polygons = np.zeros(firsts[-1], POLYGON)
        groups: list[tuple[Table, int, int]] = []  # Portals, and what to add to their a and b.
        for tile, first in first_of.items():
            groups.append((tile.portals, first, first))
            for side, (dx, dz) in enumerate(STEPS):
                beyond = self.tiles.get((tile.key[0] + dx, tile.key[1] + dz))
                if beyond is None:
                    polygons["frontier"][first + tile.exits[side]["polygon"]] = 1
                elif side in (EAST, SOUTH):
                    if side not in tile.seams:
                        tile.seams[side] = join(tile, side, beyond)
                    groups.append((tile.seams[side], first, first_of[beyond]))
        portals = _joined([group[0] for group in groups], PORTAL)
        for column, name in ((1, "a"), (2, "b")):
            portals[name] += _spread([g[column] for g in groups], [g[0] for g in groups])
        self.links = link_polygons(polygons, portals)
        self._open_islands = set(polygons["island"][polygons["frontier"] > 0].tolist())

        parts = [tile.runs for tile in tiles]
        runs = _joined(parts, RUN)
        runs["polygon"] += _spread(firsts[:-1], parts)
        runs["start"] += _spread(np.cumsum([0, *(len(t.heights) for t in tiles)])[:-1], parts)
        polygons["rows"] = np.bincount(runs["polygon"], minlength=len(polygons))
        polygons["run"] = polygons["rows"].cumsum() - polygons["rows"]
        keys, index = runs["z"].astype(np.int64) * ROW + runs["x0"], np.empty(len(runs), RUN_KEY)
        index["run"] = order = keys.argsort(kind="stable")
        index["key"] = keys[order]
        self.ground = runs, index, _joined([t.heights for t in tiles], np.float32), polygons
        if len(self.nodes) < 2 * len(self.links):
            self._make_room(4 * len(self.links))

    def _make_room(self, nodes: int) -> None:
        self.nodes, self.queue = np.empty(nodes, NODE), np.empty(nodes, QUEUED)

    # Asking

    def _locate(self, point: Sequence[float], island: int = -1) -> Spot | None:
        """The nearest spot within reach, or else the nearest of an island's, however far."""
        reach = self.reach if island < 0 else (4 * FARTHEST, math.inf)
        spot = Spot(*search.locate(*self.ground, *point, self.cell, self.climb, *reach, island))
        return spot if spot.polygon >= 0 else None

    def _search(self, a: Spot, b: Spot) -> tuple[int, bool]:
        """The last node or `NO_WAY`, and whether tiles that are not built might give a better."""
        islands = {int(self.polygons[spot.polygon]["island"]) for spot in (a, b)}
        if len(islands) == 2:
            return search.NO_WAY, islands <= self._open_islands
        ends = a.polygon, a.x, a.z, b.polygon, b.x, b.z
        used, unsure = self._run(search.scout, *ends, _HASTE)
        corridor = self.stamp if used > _FEW_NODES else 0
        while True:
            last, more, met_frontier = self._run(search.search, *ends, corridor)
            if last != search.OUT_OF_NODES:
                self.work += used + more
                return last, unsure or met_frontier
            self._make_room(4 * more)

    def _run(self, kernel: Any, *given: float) -> Any:
        self.stamp += 1
        return kernel(self.polygons, self.links, self.nodes, self.queue, self.stamp, *given)

    def path(
        self, start: Iterable[float], goal: Iterable[float], *, partial: bool = False
    ) -> tuple[Floats, bool] | None:
        """The corners of a path in metres, and whether it reaches the goal.

        One that cannot is None, or if `partial` leads as near as it can.
        """
        self.refresh()
        ends, detour = (self.to_cells(start), self.to_cells(goal)), TILE / 2
        for end in ends:
            self.build_around(end, self.reach[0])
        while True:
            a, b = self._locate(ends[0]), self._locate(ends[1])
            last, unsure = self._search(a, b) if a and b else (search.NO_WAY, False)
            if not (unsure and a and b):
                break
            straight = math.hypot(a.x - b.x, a.z - b.z)
            length = straight + detour if last < 0 else float(self.nodes[last]["cost"])
            if not self._build_between(a, b, min(length, straight + _LONGEST_DETOUR)):
                if last >= 0 or detour >= _LONGEST_DETOUR:
                    break
                detour *= 4
        complete = last >= 0
        if a and partial and not complete:
            b = self._locate(ends[1], int(self.polygons[a.polygon]["island"]))
            last = self._search(a, b)[0] if b else last
        return (self._corners(a, b, last), complete) if a and b and last >= 0 else None

    def _corners(self, a: Spot, b: Spot, last: int) -> Floats:
        points = np.empty((last + int(self.nodes[last]["cost"]) + 2, 4))
        tolerance = max(self.cell, 0.6 * self.profile.step_height)  # Stairs are one slope.
        given = *self.ground, self.links, self.nodes, last, a.polygon, a.y, b.y, tolerance
        count = search.trace(*given, points)
        return self.to_metres(points[count - 1 :: -1, :3] if count > 1 else points[[0, 0], :3])


def _covering(ranges: Any, key: Any) -> Any:
    """Whether ranges of tiles hold a key. Either can be many."""
    x0, z0, x1, z1 = ranges.T
    return (x0 <= key[0]) & (key[0] <= x1) & (z0 <= key[1]) & (key[1] <= z1)


def _joined(parts: Sequence[Table], kind: Any) -> Table:
    """numpy's own `concatenate` compares the fields of every part's type, which is slow."""
    joined: Table = np.concatenate([np.zeros(0, np.uint8), *(p.view(np.uint8) for p in parts)])
    return np.asarray(joined.view(kind))


def _spread(values: Any, parts: Sequence[Table]) -> Any:
    """Each value, once for each row of its part."""
    return np.repeat(np.array(values, np.int32), np.array([len(part) for part in parts], int))
