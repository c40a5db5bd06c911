"""The shapes that things collide with."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Any, Literal, Self, TypeAlias, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from engine.model.mesh import Mesh
from engine.physics import values
from engine.physics.values import LEAST, MOST, ZERO, Layer, Layers, LayersField, Triple
from engine.schema import Field, Record, TakesFields, checks, field
from engine.schema.vectors import Vector

Shape: TypeAlias = Literal[
    "cube", "sphere", "capsule", "cylinder", "hull", "mesh", "decomposition", "voxels"
]

_MEASURES = {
    "cube": ("size",),
    "sphere": ("radius",),
    "capsule": ("radius", "height"),
    "cylinder": ("radius", "height"),
    "hull": ("source",),
    "mesh": ("source",),
    "decomposition": ("source",),
    "voxels": ("source", "size"),
}


def _size(value: Any, what: str) -> tuple[float, ...]:
    sides = values.vector(value if np.ndim(value) else [value] * 3, what)
    return tuple(values.positive(side, what) for side in sides)


def _source(value: Any, what: str) -> Mesh:
    if not isinstance(value, Mesh):
        raise TypeError(f"{what} takes a Mesh, not {value!r}; a model is fitted if none is given")
    return value


class _Settings(TypedDict, total=False):
    offset: Vector
    friction: float
    bounce: float
    trigger: bool
    layer: Layer
    collides_with: Layers | None
    ignores: Layers | None


class Collider(Record):
    """A shared, unchanging component: a shape in its entity's space, scaled along with it.

    Measures that are left out are fitted to the entity's mesh or model. It is part of the nearest
    `RigidBody` at or above its entity, and static if there is none. A `trigger` blocks nothing and
    reports what enters it. Two colliders meet unless one `ignores` the other's `layer` or leaves
    it out of `collides_with`.
    """

    shared = True

    shape: Shape = field("cube", readonly=True)
    _: KW_ONLY
    size: Field[Triple | None, Vector | float | None] = field(None, convert=_size, readonly=True)
    radius: float | None = field(None, low=LEAST, high=MOST, unit="m", readonly=True)
    height: float | None = field(None, low=LEAST, high=MOST, unit="m", readonly=True)
    source: Mesh | None = field(None, convert=_source, readonly=True)
    offset: Field[Triple, Vector] = field(ZERO, convert=values.vector, unit="m", readonly=True)
    friction: float = field(0.5, low=0, high=MOST, readonly=True)
    bounce: float = field(0.0, low=0, high=1, readonly=True)
    trigger: bool = field(False, readonly=True)
    layer: Layer = field("default", convert=values.layer, readonly=True)
    collides_with: LayersField = field(None, convert=values.layers, readonly=True)
    ignores: LayersField = field(None, convert=values.layers, readonly=True)

    def __post_init__(self) -> None:
        for name in ("size", "radius", "height", "source"):
            if getattr(self, name) is not None and name not in _MEASURES[self.shape]:
                raise TypeError(f"a {self.shape} collider has no {name}")
        if self.shape == "capsule" and (self.height or np.inf) < 2 * (self.radius or 0):
            raise ValueError("a capsule's height includes its caps: make it at least 2 * radius")
        if self.shape == "voxels":
            if self.fitted:
                raise TypeError("make a collider of voxels with Collider.voxels(filled)")
        elif self.source and not len(self.source.indices):
            raise ValueError("a collider cannot be made of an empty mesh")
        if (
            self.source
            and self.shape in ("mesh", "decomposition")
            and self.source.topology != "triangles"
        ):
            raise ValueError(f"a {self.shape} collider needs triangles, not {self.source.topology}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Collider) and self.to_state() == other.to_state()

    def __hash__(self) -> int:
        return hash(tuple(self.to_state().values()))

    @property
    def fitted(self) -> bool:
        """Whether some measure comes from the entity's mesh or model."""
        return any(getattr(self, name) is None for name in _MEASURES[self.shape])

    @property
    def blocks_camera(self) -> bool:
        """Whether `Follow` takes it for a wall: unless it is a trigger."""
        return not self.trigger

    @TakesFields
    def replace(self, **changes: Any) -> Self:
        """A collider with these settings changed, to `world.add` in this one's place."""
        return self.from_state(self.to_state() | changes)

    @classmethod
    def cube(cls, size: Vector | float | None = None, **settings: Unpack[_Settings]) -> Self:
        """`size` is one whole side or (x, y, z), as for `Mesh.cube`."""
        return cls("cube", size=size, **settings)

    @classmethod
    def sphere(cls, radius: float | None = None, **settings: Unpack[_Settings]) -> Self:
        """A ball."""
        return cls("sphere", radius=radius, **settings)

    @classmethod
    def capsule(
        cls, radius: float | None = None, height: float | None = None, **settings: Unpack[_Settings]
    ) -> Self:
        """Upright; `height` includes both caps."""
        return cls("capsule", radius=radius, height=height, **settings)

    @classmethod
    def cylinder(
        cls, radius: float | None = None, height: float | None = None, **settings: Unpack[_Settings]
    ) -> Self:
        """Upright."""
        return cls("cylinder", radius=radius, height=height, **settings)

    @classmethod
    def hull(cls, points: Mesh | ArrayLike | None = None, **settings: Unpack[_Settings]) -> Self:
        """The convex hull of a mesh or of (n, 3) points."""
        if not isinstance(points, Mesh | None):
            points = Mesh(points, topology="points")
        return cls("hull", source=points, **settings)

    @classmethod
    def mesh(cls, mesh: Mesh | None = None, **settings: Unpack[_Settings]) -> Self:
        """The exact triangles, hollow and two-sided: for levels and other things that stay put."""
        return cls("mesh", source=mesh, **settings)

    @classmethod
    def decomposition(cls, mesh: Mesh | None = None, **settings: Unpack[_Settings]) -> Self:
        """Convex pieces that roughly fill a mesh: for hollow or bent things that move."""
        return cls("decomposition", source=mesh, **settings)

    @classmethod
    def heightfield(
        cls, heights: ArrayLike, size: Sequence[float] | float, **settings: Unpack[_Settings]
    ) -> Self:
        """Ground from `heights[z, x]` in metres, centred on the origin and `size` (x, z) across.

        It is a mesh collider, since the solver's own height field trips bodies at each cell.
        Its `source` can be drawn.
        """
        grid = np.asarray(heights, np.float32)
        if grid.ndim != 2 or min(grid.shape) < 2 or not np.isfinite(grid).all():
            raise ValueError(
                f"heights are finite, in at least 2 rows and columns: got {grid.shape}"
            )
        sides = checks.numbers(2, values.positive)(size if np.ndim(size) else [size] * 2, "size")
        u, v = np.meshgrid(*(np.linspace(0, 1, count) for count in grid.shape[::-1]))
        points = np.stack([(u - 0.5) * sides[0], grid, (v - 0.5) * sides[1]], axis=-1)
        index = np.arange(grid.size).reshape(grid.shape)
        a, b, c, d = index[:-1, :-1], index[1:, :-1], index[:-1, 1:], index[1:, 1:]
        faces, uvs = np.stack([a, b, c, c, b, d], axis=-1), np.stack([u, v], axis=-1)
        mesh = Mesh(points.reshape(-1, 3), faces.reshape(-1, 3), uvs=uvs.reshape(-1, 2))
        return cls.mesh(mesh, **settings)

    @classmethod
    def voxels(
        cls, filled: ArrayLike, size: Vector | float = 1.0, **settings: Unpack[_Settings]
    ) -> Self:
        """A block of `size` wherever `filled[x, y, z]` is true, from the origin outward."""
        if np.ndim(filled) != 3:
            raise ValueError(f"filled is an array of 3 dimensions, not of shape {np.shape(filled)}")
        cells = Mesh(np.argwhere(np.asarray(filled)), topology="points")
        return cls("voxels", source=cells, size=size, **settings)
