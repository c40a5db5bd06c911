"""KHR_animation_pointer: which JSON pointer stands for which property of a `Track`."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from engine.formats.gltf import schema
from engine.formats.gltf.extensions import lights, texture_transform
from engine.formats.gltf.extensions.materials import BLOCKS, MAP_FACTORS
from engine.model.track import width_of

NAME = "KHR_animation_pointer"
LIGHTS = f"extensions/{lights.NAME}/lights"
_DEGREES = 180 / math.pi


class Pointer(schema.Struct):
    pointer: str


class Mapping(NamedTuple):
    """The pointer `/{array}/{index}/{path}` sets `property`, to its value times `factor`."""

    array: str
    path: str
    property: str
    factor: float = 1.0


def _material_mappings() -> Iterator[tuple[str, str, float]]:
    blocks = {"": schema.Material, "pbrMetallicRoughness/": schema.MetallicRoughness}
    for prefix, kind in (blocks | {f"extensions/{n}/": kind for n, kind in BLOCKS.items()}).items():
        for name, key in zip(kind.__struct_fields__, kind.__struct_encode_fields__, strict=True):
            if width_of(f"material.{name}"):
                yield prefix + key, name, _DEGREES if name == "anisotropy_rotation" else 1
            if name in MAP_FACTORS:
                yield f"{prefix}{key}/{MAP_FACTORS[name][0]}", MAP_FACTORS[name][1], 1
            if name.endswith("_map"):
                transform = f"{prefix}{key}/extensions/{texture_transform.NAME}"
                for each in (name, "metallic_map") if name == "roughness_map" else (name,):
                    for part, factor in (("offset", 1), ("scale", 1), ("rotation", _DEGREES)):
                        yield f"{transform}/{part}", f"{each}.{part}", factor


MAPPINGS = [
    *(Mapping("nodes", path, name) for path, name in schema.PROPERTIES.items()),
    Mapping("nodes", "extensions/KHR_node_visibility/visible", "visible"),
    Mapping("cameras", "perspective/yfov", "camera.fov", _DEGREES),
    Mapping("cameras", "orthographic/ymag", "camera.height", 2),
    *(
        Mapping("cameras", f"{lens}/z{plane}", f"camera.{plane}")
        for lens in ("perspective", "orthographic")
        for plane in ("near", "far")
    ),
    *(Mapping(LIGHTS, name, f"light.{name}") for name in ("color", "intensity", "range")),
    Mapping(LIGHTS, "spot/innerConeAngle", "light.inner_angle", _DEGREES),
    Mapping(LIGHTS, "spot/outerConeAngle", "light.outer_angle", _DEGREES),
    *(Mapping("materials", p, f"material.{name}", k) for p, name, k in _material_mappings()),
]
BY_PATH: dict[tuple[str, str], list[Mapping]] = {}
for _mapping in MAPPINGS:
    BY_PATH.setdefault(_mapping[:2], []).append(_mapping)
# A camera's width follows the frame's, so nothing is lost with these.
IGNORED = ("perspective/aspectRatio", "orthographic/xmag")
