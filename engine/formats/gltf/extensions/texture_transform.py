"""KHR_texture_transform."""

import math
from typing import Any

from engine.formats.gltf import schema
from engine.formats.gltf.document import Document
from engine.model import Texture

NAME = "KHR_texture_transform"


class _Transform(schema.Struct):
    offset: schema.Vec2 = (0.0, 0.0)
    rotation: schema.Real = 0.0
    scale: schema.Vec2 = (1.0, 1.0)
    tex_coord: schema.Index | None = None


def read(document: Document, info: schema.TextureInfo, place: str) -> dict[str, Any]:
    """The keywords of `Texture` that say which UVs it is read at."""
    transform = document.extension(info, NAME, _Transform, place) or _Transform()
    return {
        "uv_set": info.tex_coord if transform.tex_coord is None else transform.tex_coord,
        "offset": transform.offset,
        "rotation": math.degrees(transform.rotation),
        "scale": transform.scale,
    }


def write(texture: Texture) -> dict[str, Any]:
    transform = _Transform(texture.offset, math.radians(texture.rotation), texture.scale)
    return {} if transform == _Transform() else {NAME: transform}
