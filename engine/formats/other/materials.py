"""assimp's Phong materials as metallic-roughness ones (see `description.surfaces`)."""

from typing import Any

import assimp_py
import numpy as np

from engine.formats.description.packing import Tree
from engine.formats.other.containers import NEGATED
from engine.formats.other.source import Source
from engine.formats.phong import roughness_of
from engine.model.color import to_linear

_WHITE = [1.0, 1.0, 1.0]
_SLOTS = {
    assimp_py.TextureType_DIFFUSE: "color_map",
    assimp_py.TextureType_HEIGHT: "normal_map",
    assimp_py.TextureType_NORMALS: "normal_map",  # After heights, so that it wins.
    assimp_py.TextureType_SPECULAR: "specular_map",
    assimp_py.TextureType_EMISSIVE: "emissive_map",
    assimp_py.TextureType_OPACITY: "opacity_map",
}
_WRAPS = {1: "clamp", 2: "mirror", 3: "clamp"}  # By aiTextureMapMode.


def describe_materials(scene: Any, source: Source) -> Tree:
    """The description's `materials` and `images`."""
    references: dict[str, int] = {}
    materials = [_material(material, source, references) for material in scene.materials]
    images = [{"reference": reference, "content": None} for reference in references]
    return {"materials": materials, "images": images}


def _material(material: Tree, source: Source, references: dict[str, int]) -> Tree:
    def color(key: str, default: float) -> list[float]:
        values = np.broadcast_to(np.ravel(material.get(key) or default)[:3], 3).astype(float)
        linear: list[float] = to_linear(values).tolist()
        return linear

    def number(key: str, default: float) -> float:
        value = material.get(key)
        return float(value) if isinstance(value, int | float) else default

    diffuse = np.ravel(material.get("COLOR_DIFFUSE") or ())
    # Exporters disagree on which way transparency runs; none means a surface to be invisible.
    opacity = number("OPACITY", float(diffuse[3]) if len(diffuse) > 3 else 1.0) or 1.0
    shininess = number("SHININESS", 0)
    settings = {
        "name": source.name(material.get("NAME") or ""),
        "color": [*color("COLOR_DIFFUSE", 0.8), opacity],
        "emissive": color("COLOR_EMISSIVE", 0),
        "double_sided": bool(number("TWOSIDED", 0)),
    }
    if shininess > 0:
        strength = number("SHININESS_STRENGTH", 1)
        settings["specular"] = [strength * channel for channel in color("COLOR_SPECULAR", 1)]
        settings |= {"shininess": shininess, "roughness": roughness_of(shininess)}
    replaced = {
        "color_map": {"color": [*_WHITE, opacity]},
        "specular_map": {"specular": _WHITE},
        "emissive_map": {"emissive": _WHITE},
    }
    wrap = [_WRAPS.get(int(number(f"MAPPINGMODE_{axis}_BASE", 0)), "repeat") for axis in "UV"]
    maps = {}
    for kind, slot in _SLOTS.items():
        name = next(iter(material["TEXTURES"].get(kind, ())), "")
        if name and not name.startswith("$texture_dummy"):  # assimp makes that one up.
            image = references.setdefault(source.name(name.removesuffix(NEGATED)), len(references))
            sampling = {"wrap": wrap}
            maps[slot] = {"image": image, "sampling": sampling, "settings": replaced.get(slot, {})}
            maps[slot]["inverted"] = name.endswith(NEGATED)
    return {"settings": settings, "maps": maps}
