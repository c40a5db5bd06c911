"""The grid that a navigation mesh lies on, and the arrays that its kernels share.

In these arrays x and z are in cells, and y is in metres. "Left" is as seen along a direction
when x is drawn to the right and z upward: where the cross product is positive.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from engine.physics import CharacterController, Collider
from engine.physics.values import Layer

Table: TypeAlias = NDArray[Any]  # Of one of the record types below.

TILE = 128  # Cells along a side.
SHIFT = 0.4871  # Cells. Walls are built at round numbers, which must not fall on cells' edges.
FARTHEST = 1e8  # Cells from the origin.
ROW = 1 << 32
EAST, SOUTH, WEST, NORTH = range(4)  # +x, +z, -x and -z.
STEPS = ((1, 0), (0, 1), (-1, 0), (0, -1))

_WIDEST_CELL = 0.15  # Metres. A stair's tread must hold two.


def record(**kinds: str) -> Any:
    """A record type, from the names of its fields under each numpy type code."""
    return np.dtype(
        [(name, kind) for kind, names in kinds.items() for name in names.split()], align=True
    )


# Something solid in one column of cells. `floor` is the highest gentle slope in it, and `rise`
# how far that climbs across a cell.
SPAN = record(f4="low top floor rise")
# Walkable cells in a row, from `x0` up to `x1`. Cell x is at the height
# `heights[start + stride * (x - x0)]`, so a level run holds just one.
RUN = record(i4="z x0 x1 start stride polygon")
# Where to find a run, in the order of `z * ROW + x0`.
RUN_KEY = record(i8="key run")
# A convex piece of ground: `rows` runs from `run` onward. Its links are at `first` up to
# `end`. A `frontier` one leads on to a tile that is not built.
POLYGON = record(i4="run rows first end island number frontier")
# An edge between two polygons, with its left and right ends as seen going from `a` to `b`.
PORTAL = record(i4="a b lx lz rx rz")
# A portal as a way into the polygon `to`; `twin` is the way back. It is of use only if the goal
# polygon's `number` is from `low` up to `high`. The rest belongs to the search
# that `stamp` numbers: the shortest way found to each end, and the shortest that turned there.
LINK = record(
    i4="lx lz rx rz to twin low high", i8="stamp corridor", f8="left right turned_left turned_right"
)
# A cell on a tile's edge that leads out by `side`, `at` cells along it, to the height `beyond`.
EXIT = record(f4="y beyond", i4="side at polygon")
# A step of a search: the part of a link that is in sight from the corner (x, z), `cost` from
# the start. The link is -1 at the start and at the goal.
NODE = record(f8="x z cost lx lz rx rz", i4="link parent")
QUEUED = record(f8="estimate", i8="node")

# A NavAgent, all in metres.
AGENT = record(
    f8="x y z goal_x goal_y goal_z"  # Its feet, and its target's.
    " radius height speed stop turn lift"  # Its origin is `lift` above its feet.
    " planned_x planned_y planned_z spacing remaining"  # Its route's goal, step and length left.
    " rest_x rest_z leeway"  # The goal that it arrived at, and how far it may be pushed from it.
    " impatience stuck"  # From 0 to 1 as it is held up; seconds of that with right of way.
    " waited"  # Seconds that it has spent against a crowd at its goal.
    " wish_x wish_z rank vx vz climb",  # The last step's results. A lower rank has right of way.
    i8="entity row target target_row mesh"  # `target` is 0 for a point.
    " plan planned_at count next",  # Its route has `count` points, and it heads for `next`.
    b1="active avoid driven complete beside arrived",
    # A `driven` one has a CharacterController. A route ends `beside` a target that is solid.
)
LOST, STALE, FOLLOWING = range(3)  # A `plan`: none, one that should be made again, or a good one.


@dataclass(frozen=True)
class Profile:
    """What decides where a character can go. A world has a mesh for each that it uses."""

    radius: float
    height: float
    step_height: float
    max_slope: float
    layer: Layer
    collides_with: tuple[Layer, ...] | None
    ignores: tuple[Layer, ...] | None

    @classmethod
    def of(cls, character: CharacterController) -> Profile:
        """Sizes are rounded up, so that a crowd of slightly different ones needs few meshes."""
        rest = (getattr(character, name) for name in list(cls.__dataclass_fields__)[2:])
        return cls(_rounded_up(character.radius), _rounded_up(character.height), *rest)

    def resized(self, radius: float, height: float) -> Profile:
        return replace(self, radius=_rounded_up(radius), height=_rounded_up(height))

    @property
    def margin(self) -> int:
        """The radius, in cells."""
        return min(max(3, math.ceil(self.radius / _WIDEST_CELL - 1e-6)), TILE // 4)

    @property
    def cell(self) -> float:
        """A cell's side, in metres."""
        return self.radius / self.margin

    def meets(self, collider: Collider) -> bool:
        """Whether the layers of each let it touch the other."""
        return _accepts(self, collider.layer) and _accepts(collider, self.layer)


def _rounded_up(metres: float) -> float:
    """To 5 cm from 0.2 m to 4 m, and in proportion for the tiny and the huge."""
    unit = 0.05 if 0.2 <= metres <= 4 else 2.0 ** math.floor(math.log2(metres / 8))
    return round(math.ceil(metres / unit - 1e-4) * unit, 9)


def _accepts(one: Profile | Collider, layer: Layer) -> bool:
    wanted = one.collides_with
    return (wanted is None or layer in wanted) and layer not in (one.ignores or ())


DEFAULT = Profile.of(CharacterController())
