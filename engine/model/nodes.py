"""The parts of a model's tree, as plain data."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from engine.geometry.arrays import Floats, Ints
from engine.model.color import Color
from engine.model.material import WHITE, Material
from engine.model.mesh import Mesh
from engine.schema import Strict
from engine.schema.record import require_attribute
from engine.schema.vectors import QUATS, xyzw


@dataclass(slots=True)
class Part:
    """One mesh with one material. `variants` are other materials, by the variant's name."""

    mesh: Mesh
    material: Material
    variants: dict[str, Material] = field(default_factory=dict)


@dataclass(eq=False)
class Skin(Strict):
    """What a skinned mesh's `joints` mean: a vertex goes to `world[node] @ inverse_bind @ vertex`.

    The transform of the mesh's own node plays no part, as in glTF.
    """

    joints: Ints  # (bones,) node indices
    inverse_binds: Floats  # (bones, 4, 4), acting on column vectors
    dual_quaternion: bool = False


@dataclass
class LightData(Strict):
    """A light in a file. Units are glTF's; angles are degrees from the axis."""

    kind: Literal["sun", "point", "spot"]
    color: Color = WHITE
    intensity: float = 1.0
    range: float = math.inf
    inner_angle: float = 0.0
    outer_angle: float = 45.0


@dataclass
class CameraData(Strict):
    """A camera in a file: orthographic if it has a `height` in metres. `fov` is vertical."""

    fov: float = 45.0
    near: float = 0.1
    far: float = math.inf
    height: float | None = None


@dataclass
class Node:
    """A place in a model, relative to the node at index `parent`, which comes before it."""

    name: str
    parent: int = -1
    position: tuple[float, float, float] = (0.0, 0.0, 0.0)
    rotation: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)  # x, y, z, w
    scale: tuple[float, float, float] = (1.0, 1.0, 1.0)
    parts: list[Part] = field(default_factory=list)
    skin: Skin | None = None  # For those of its parts that have joints.
    weights: tuple[float, ...] = ()  # Of its parts' morph targets, at rest.
    light: LightData | None = None
    camera: CameraData | None = None
    extras: Any = None
    hidden: bool = False  # With all below it. Its entity is spawned with `Hidden`.
    human_bone: str = ""  # The part of the body that its file says it is, such as "leftUpperArm".

    if not TYPE_CHECKING:  # Or type checkers would allow every name.

        def __setattr__(self, name, value):
            if name not in self.__dataclass_fields__:
                require_attribute(self, name)
            elif name == "rotation" and isinstance(value, QUATS):  # It would list w first.
                value = xyzw(value)
            self.__dict__[name] = value
