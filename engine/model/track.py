"""The keys of one animated property."""

from __future__ import annotations

import functools
import re
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import nearest
from engine.geometry.arrays import Floats, all_finite, normalized
from engine.geometry.rotations import IDENTITY
from engine.model.color import Color
from engine.model.material import Material
from engine.schema import Strict
from engine.schema.checks import require_choice
from engine.schema.vectors import QUATS, xyzw

Interpolation: TypeAlias = Literal["linear", "step", "cubic"]

_INTERPOLATIONS = get_args(Interpolation)
_WIDTHS = {"position": 3, "rotation": 4, "scale": 3, "visible": 1, "light.color": 3}
_WIDTHS |= {f"light.{name}": 1 for name in ("intensity", "range", "inner_angle", "outer_angle")}
_WIDTHS |= {f"camera.{name}": 1 for name in ("fov", "near", "far", "height")}
_TEXTURE_WIDTHS = {"offset": 2, "scale": 2, "rotation": 1}
_PLAIN = Material()
_PREFIX = re.compile(r"^(.*[:|])?(mixamorig\d*_?)?", re.DOTALL)


def bare_name(name: str) -> str:
    """A bone's name without what exporters put first: "Armature|", "mixamorig1:", "mixamorig_"."""
    return _PREFIX.sub("", name)


@functools.lru_cache(512)
def width_of(property: str) -> int:
    """How many numbers a key has; 0 for "weights", which varies, and for what is no property."""
    match property.split("."):
        case ["weights", target]:
            return int(target.isdecimal())
        case ["material", name]:
            value = getattr(_PLAIN, name, None)
            return (
                3 + (name == "color") if isinstance(value, Color) else int(isinstance(value, float))
            )
        case ["material", name, part] if name.endswith("_map") and hasattr(Material, name):
            return _TEXTURE_WIDTHS.get(part, 0)
    return _WIDTHS.get(property, 0)


class Track(Strict):
    """Keys for one property of the node, bone or material named `target`.

    `property` is "position", "rotation", "scale", "weights", "weights.2" for one morph target,
    "visible", or a field such as "light.intensity", "camera.fov", "material.color" or
    "material.color_map.offset". `times` are ascending seconds. `values` has a row per key: numbers,
    a rotation (a `glm.quat` or x, y, z, w), or a colour (a name, a `Color`, or linear numbers).
    For "cubic" it is (keys, 3, width): in-tangent, value and out-tangent, as in glTF. `node` is the
    target's index in the nodes or materials of the clip's model, which tells namesakes apart.
    """

    target: str
    property: str
    interpolation: Interpolation
    node: int | None
    times: Floats
    values: Floats

    def __init__(
        self,
        target: str,
        property: str,
        times: ArrayLike,
        values: Any,
        interpolation: Interpolation = "linear",
        node: int | None = None,
    ) -> None:
        width = width_of(property)
        if not width and property != "weights":
            known = ["weights", *_WIDTHS, *(f"material.{name}" for name in dir(Material))]
            hint = nearest(property, filter(width_of, known))
            raise ValueError(f"a track has no property {property!r}{hint}")
        require_choice("interpolation", interpolation, _INTERPOLATIONS)
        if not isinstance(values, np.ndarray):
            values = [_numbers(value, width) for value in values]
        times, values = np.array(times, np.float32).reshape(-1), np.array(values, np.float32)
        if width <= 1 and values.ndim == 1:
            values = values[:, None]
        key_shape = (width,) if width else values.shape[-1:]
        if flaw := _flaw(times, values, (3, *key_shape) if interpolation == "cubic" else key_shape):
            raise ValueError(f"the {property} track of {target!r} {flaw}")
        if property == "visible":
            keys = values[:, 1] if interpolation == "cubic" else values
            values, interpolation = (keys != 0).astype(np.float32), "step"
        if property == "rotation" and interpolation != "cubic":
            _make_unit(values)
        times.setflags(write=False)
        values.setflags(write=False)
        vars(self).update(  # Past `Strict`, since a character's file holds thousands of tracks.
            target=target, property=property, interpolation=interpolation, node=node,
            times=times, values=values,
        )  # fmt: skip


def _flaw(times: Floats, values: Floats, key_shape: tuple[int, ...]) -> str:
    """What is wrong with these keys, if anything."""
    if not len(times):
        return "has no keys"
    if values.shape != (shape := (len(times), *key_shape)):
        return f"needs values of shape {shape}, not {values.shape}"
    if not (all_finite(times) and all_finite(values)):
        return "has a key that is not finite"
    if times[0] < 0 or np.count_nonzero(times[1:] < times[:-1]):
        return "needs times that ascend from 0 or later"
    return ""


def _make_unit(rotations: Floats) -> None:
    """Those that are unit already keep their last bits, so that a saved clip plays the same."""
    exact = rotations.astype(np.float64)
    off = np.abs(np.einsum("ij,ij->i", exact, exact) - 1) > 2e-6
    if np.count_nonzero(off):
        rotations[off] = normalized(exact[off], IDENTITY)


def _numbers(value: Any, width: int) -> Any:
    if isinstance(value, Color | str):
        color = Color.of(value)
        return (*color.linear, color.a)[:width]
    return xyzw(value) if isinstance(value, QUATS) else value
