"""The shapes that things collide with."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from engine.model.mesh import Mesh
from engine.model.texture import require_choice
from engine.physics import values
from engine.physics.values import Layer, Layers
from engine.schema.vectors import Vector

Shape: TypeAlias = Literal["cube", "sphere", "capsule", "cylinder", "hull", "mesh"]

_MEASURES = {
    "cube": ("size",),
    "sphere": ("radius",),
    "capsule": ("radius", "height"),
    "cylinder": ("radius", "height"),
    "hull": ("source",),
    "mesh": ("source",),
}


def _size(value: Any, what: str) -> tuple[float, ...]:
    sides = values.vector(value if np.ndim(value) else [value] * 3, what)
    return tuple(values.positive(side, what) for side in sides)


def _source(value: Any, what: str) -> Mesh:
    if not isinstance(value, Mesh):
        raise TypeError(f"{what} takes a Mesh, not {value!r}; a model is fitted if none is given")
    return value


_CHECKS: dict[str, values.Check] = {
    "size": _size,
    "radius": values.positive,
    "height": values.positive,
    "source": _source,
    "offset": values.vector,
    "friction": values.not_negative,
    "bounce": values.number(0, 1),
    "trigger": values.flag,
    "layer": values.layer,
    "collides_with": values.layers,
    "ignores": values.layers,
}


@dataclass(frozen=True)
class Collider:
    """A shared, unchanging component: a shape in its entity's space, scaled along with it.

    Measures that are left out are fitted to the entity's mesh or model. It is part of the nearest
    `RigidBody` at or above its entity, and static if there is none. A `trigger` blocks nothing and
    reports what enters it. Two colliders meet unless one `ignores` the other's `layer` or leaves
    it out of `collides_with`.
    """

    shape: Shape = "cube"
    _: dataclasses.KW_ONLY
    size: Vector | float | None = None
    radius: float | None = None
    height: float | None = None
    source: Mesh | None = None
    offset: Vector = (0.0, 0.0, 0.0)
    friction: float = 0.5
    bounce: float = 0.0
    trigger: bool = False
    layer: Layer = "default"
    collides_with: Layers | None = None
    ignores: Layers | None = None

    def __post_init__(self) -> None:
        require_choice("shape", self.shape, get_args(Shape))
        for name, check in _CHECKS.items():
            value = getattr(self, name)
            if value is not getattr(Collider, name):
                object.__setattr__(self, name, check(value, f"Collider.{name}"))
        for name in ("size", "radius", "height", "source"):
            if getattr(self, name) is not None and name not in _MEASURES[self.shape]:
                raise TypeError(f"a {self.shape} collider has no {name}")
        if self.shape == "capsule" and (self.height or np.inf) < 2 * (self.radius or 0):
            raise ValueError("a capsule's height includes its caps: make it at least 2 * radius")
        if self.source and not len(self.source.indices):
            raise ValueError("a collider cannot be made of an empty mesh")
        if self.source and self.shape == "mesh" and self.source.topology != "triangles":
            raise ValueError(f"a mesh collider needs triangles, not {self.source.topology}")

    @property
    def fitted(self) -> bool:
        """Whether some measure comes from the entity's mesh or model."""
        return any(getattr(self, name) is None for name in _MEASURES[self.shape])

    @property
    def blocks_camera(self) -> bool:
        """Whether `Follow` takes it for a wall: unless it is a trigger."""
        return not self.trigger

    def replace(self, **changes: Any) -> Self:
        """A collider with these settings changed, to `world.add` in this one's place."""
        return dataclasses.replace(self, **changes)

    @classmethod
    def cube(cls, size: Vector | float | None = None, **settings: Any) -> Self:
        """`size` is one whole side or (x, y, z), as for `Mesh.cube`."""
        return cls("cube", size=size, **settings)

    @classmethod
    def sphere(cls, radius: float | None = None, **settings: Any) -> Self:
        """A ball."""
        return cls("sphere", radius=radius, **settings)

    @classmethod
    def capsule(
        cls, radius: float | None = None, height: float | None = None, **settings: Any
    ) -> Self:
        """Upright; `height` includes both caps."""
        return cls("capsule", radius=radius, height=height, **settings)

    @classmethod
    def cylinder(
        cls, radius: float | None = None, height: float | None = None, **settings: Any
    ) -> Self:
        """Upright."""
        return cls("cylinder", radius=radius, height=height, **settings)

    @classmethod
    def hull(cls, points: Mesh | ArrayLike | None = None, **settings: Any) -> Self:
        """The convex hull of a mesh or of (n, 3) points."""
        if not isinstance(points, Mesh | None):
            points = Mesh(points, topology="points")
        return cls("hull", source=points, **settings)

    @classmethod
    def mesh(cls, mesh: Mesh | None = None, **settings: Any) -> Self:
        """The exact triangles, hollow and two-sided: for levels and other things that stay put."""
        return cls("mesh", source=mesh, **settings)
