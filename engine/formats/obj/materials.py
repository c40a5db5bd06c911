"""What MTL statements mean as a `Material`."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from engine.formats.images import is_cut_out
from engine.formats.obj.mtl import Definition, MapStatement, unit_colors
from engine.formats.phong import roughness_of
from engine.model import Color, Material, Texture
from engine.model.material import BLACK, WHITE
from engine.model.pixels import Pixels

MAP_SLOTS = {
    "map_kd": "color_map", "map_ks": "specular_map", "map_ke": "emissive_map",
    "map_d": "opacity_map", "map_bump": "normal_map", "map_norm": "normal_map",
    "map_pr": "roughness_map", "map_pm": "metallic_map", "map_ps": "sheen_color_map",
    "map_pc": "clearcoat_map", "map_pcr": "clearcoat_roughness_map",
}  # fmt: skip
# Blender writes its roughness and metallic textures under these. A later slot wins.
_BLENDER_SLOTS = {"map_ns": "roughness_map", "map_refl": "metallic_map"} | MAP_SLOTS
FRACTIONS = {
    "pr": "roughness", "pm": "metallic", "pc": "clearcoat", "pcr": "clearcoat_roughness",
    "aniso": "anisotropy",
}  # fmt: skip
# What Maya, 3ds Max and two ages of Blender write as Kd when a texture takes its place.
PLACEHOLDER_GREYS = (0.0, 0.588, 0.64, 0.8)
# In these programs a texture takes the place of any colour.
_REPLACING_TOOLS = re.compile(r"Blender|3ds Max|Max2Mtl|SketchUp|Cinema 4D|Rhino", re.IGNORECASE)
_CHANNELS = {"r": "r", "g": "g", "b": "b", "m": "a"}


def map_slots(definition: Definition) -> dict[str, str]:
    """The material's slot for each map statement that is used."""
    slots = _BLENDER_SLOTS if definition.from_blender else MAP_SLOTS
    return {keyword: slot for keyword, slot in slots.items() if keyword in definition.maps}


def make_material(name: str, definition: Definition, images: Mapping[str, Pixels]) -> Material:
    """`images` holds the textures that could be read, by their statement's keyword."""
    settings = _numbers(definition.values) | _colors(definition.values)
    if definition.from_blender:
        settings |= _as_blender_means(definition.values, settings)
    if "map_kd" in images and _REPLACING_TOOLS.search(definition.header):
        settings["color"] = WHITE._replace(a=settings["color"].a)
    for keyword, slot in map_slots(definition).items():
        if keyword in images:
            settings |= _texture_settings(slot, definition.maps[keyword], images[keyword], settings)
    lit = max(definition.values.get("ks", [0])) > 0 or "pr" in definition.values
    lit |= "Tinkercad" in definition.header  # It writes illum 0 for every colour.
    if definition.values.get("illum", [2])[0] == 0 and not lit and "normal_map" not in settings:
        settings["shading"] = "unlit"
    return Material(name=name, **settings)


def _fraction(value: float) -> float:
    return min(max(value, 0.0), 1.0)


def _numbers(values: Mapping[str, list[float]]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    if "ns" in values:
        settings["shininess"] = exponent = min(max(values["ns"][0], 0.0), 1e30)
        settings["roughness"] = roughness_of(exponent)
    settings |= {
        name: _fraction(values[key][0]) for key, name in FRACTIONS.items() if key in values
    }
    if "anisor" in values:
        settings["anisotropy_rotation"] = 360 * (values["anisor"][0] % 1)
    if 1 < values.get("ni", [1])[0] < 10:  # Exporters write 1 for "not set".
        settings["ior"] = values["ni"][0]
    return settings


def _colors(values: Mapping[str, list[float]]) -> dict[str, Any]:
    names = {"kd": "color", "ks": "specular", "ke": "emissive", "ps": "sheen_color"}
    settings: dict[str, Any] = {}
    for key in names.keys() & values.keys():
        rgb = values[key]
        if key == "ke" and max(rgb) > 1:
            settings["emissive_strength"] = min(max(rgb), 1e30)
            rgb = [channel / max(rgb) for channel in rgb]
        if not 0 <= min(rgb) <= max(rgb) <= 1:
            rgb = unit_colors(np.array(rgb)).tolist()
        settings[names[key]] = Color(*rgb)
    if "pr" in values and settings.get("specular") == BLACK:  # PBR exporters leave Ks empty.
        del settings["specular"]
    # Some programs write Tr as d is meant, and none means an invisible surface by Tr 1.
    clear = _fraction(values.get("tr", [0])[0]) % 1
    alpha = _fraction(values["d"][0]) if "d" in values else 1 - clear
    settings["color"] = settings.get("color", WHITE)._replace(a=alpha)
    return settings


def _as_blender_means(values: Mapping[str, list[float]], read: Mapping[str, Any]) -> dict[str, Any]:
    """The Principled BSDF that Blender's exporter began with."""
    settings: dict[str, Any] = {
        name: Color.from_linear(*read[name])
        for name in read.keys() & {"color", "emissive", "sheen_color"}
    }
    if "specular" in read:  # A level, at which 0.5 is the usual reflectance.
        settings["specular"] = Color.from_linear(*(min(2 * c, 1.0) for c in read["specular"][:3]))
    if "ns" in values and "pr" not in values:
        settings["roughness"] = 1 - _fraction(values["ns"][0] / 1000) ** 0.5
    if values.get("illum", [2])[0] in (3, 6) and "ka" in values and "pm" not in values:
        settings["metallic"] = _fraction(values["ka"][0])
    return settings


def _texture_settings(
    slot: str, statement: MapStatement, pixels: Pixels, settings: Mapping[str, Any]
) -> dict[str, Any]:
    """The texture in its slot, and the numbers that must change for it to show."""
    color, factor = settings["color"], slot.removesuffix("_map")
    channel = _CHANNELS.get(statement.words.get("imfchan", ""))
    changes: dict[str, Any] = {}
    if slot == "color_map":
        if color.r == color.g == color.b and round(color.r, 3) in PLACEHOLDER_GREYS:
            changes["color"] = WHITE._replace(a=color.a)
    elif slot == "normal_map":
        changes["normal_scale"] = min(max(statement.numbers.get("bm", [1])[0], -1e6), 1e6)
    elif slot == "opacity_map":
        if "color_map" in settings and settings["color_map"].image is pixels and not channel:
            # The colour map's alpha counts already, and now the file has asked for it.
            return {"alpha_mode": pixels.alpha_mode if color.a == 1 else "blend"}
        channel = channel or ("r" if pixels.alpha_mode == "opaque" else "a")
        if color.a == 1 and is_cut_out(_texture(statement, pixels, channel)):
            changes["alpha_mode"] = "mask"
    elif settings.get(factor, 0) in (0, BLACK) or slot == "roughness_map":
        changes[factor] = 1.0
    one_number = slot.startswith(("opacity", "roughness", "metallic", "clearcoat"))
    return changes | {slot: _texture(statement, pixels, channel if one_number else None)}


def _texture(statement: MapStatement, pixels: Pixels, channel: Any) -> Texture:
    width, height = [*statement.numbers.get("s", ()), 1.0, 1.0][:2]
    right, up = [*statement.numbers.get("o", ()), 0.0, 0.0][:2]
    return Texture(
        pixels,
        wrap="clamp" if statement.words.get("clamp") == "on" else "repeat",
        scale=(width, height),
        offset=(right, 1 - height - up),  # The options count v from the image's bottom.
        channel=channel,
    )
