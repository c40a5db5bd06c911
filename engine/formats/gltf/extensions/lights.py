"""KHR_lights_punctual."""

import math
from collections.abc import Sequence
from typing import Any, Literal

from engine.formats.gltf import schema
from engine.formats.gltf.document import Document
from engine.model import Color, LightData

NAME = "KHR_lights_punctual"


class _Cone(schema.Struct):
    inner_cone_angle: schema.Real = 0.0
    outer_cone_angle: schema.Real = math.pi / 4


class Light(schema.Struct):
    type: str
    color: schema.Vec3 = (1.0, 1.0, 1.0)
    intensity: schema.Real = 1.0
    range: schema.Real | None = None
    spot: _Cone | None = None


class _Lights(schema.Struct):
    lights: Sequence[Light] = ()


class _Use(schema.Struct):
    light: schema.Index


_KINDS: dict[str, Literal["sun", "point", "spot"]] = {
    "directional": "sun",
    "point": "point",
    "spot": "spot",
}


def read_all(document: Document) -> Sequence[Light]:
    return (document.extension(document.json, NAME, _Lights, "") or _Lights()).lights


def read(
    document: Document, lights: Sequence[Light], node: schema.Node, place: str
) -> LightData | None:
    """The light at a node."""
    use = document.extension(node, NAME, _Use, place)
    if use is None:
        return None
    light = document.item(lights, use.light, "light", place)
    if light.type not in _KINDS:
        document.warn(f"lights[{use.light}]", f"a {light.type[:40]!r} light is not supported")
        return None
    if min(*light.color, light.intensity, light.range or 0) < 0:
        raise document.error(f"lights[{use.light}]", "has a negative colour, intensity or range")
    cone = light.spot or _Cone()
    outer = min(max(math.degrees(cone.outer_cone_angle), 1e-3), 90.0)
    inner = min(max(math.degrees(cone.inner_cone_angle), 0.0), outer)
    color, reach = Color.from_linear(*light.color), light.range or math.inf
    return LightData(_KINDS[light.type], color, light.intensity, reach, inner, outer)


def write(lights: list[Light], data: LightData | None) -> dict[str, Any]:
    """Add a node's light to `lights`, and give the node's extension."""
    if data is None:
        return {}
    peak = max(1.0, *data.color.linear)
    red, green, blue = (channel / peak for channel in data.color.linear)
    kind = next(name for name, kind in _KINDS.items() if kind == data.kind)
    light = Light(kind, (red, green, blue), data.intensity * peak)
    if data.kind != "sun" and 0 < data.range < math.inf:
        light.range = data.range
    if data.kind == "spot":
        outer = math.radians(min(max(data.outer_angle, 1e-3), 90.0))
        inner = min(math.radians(max(data.inner_angle, 0.0)), outer * (1 - 1e-6))  # Must be less.
        light.spot = _Cone(inner, outer)
    lights.append(light)
    return {NAME: _Use(len(lights) - 1)}


def write_all(lights: list[Light]) -> dict[str, Any]:
    return {NAME: _Lights(lights)} if lights else {}
