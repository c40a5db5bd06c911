"""KHR_materials_pbrSpecularGlossiness, as a dielectric whose specular colour is its reflectance."""

from typing import Any

import msgspec
import numpy as np

from engine.formats.gltf.extensions.materials import MIRROR_IOR
from engine.formats.gltf.schema import Real, Struct, TextureInfo, Vec3, Vec4, key
from engine.model.pixels import Pixels

NAME = "KHR_materials_pbrSpecularGlossiness"


class SpecularGlossiness(Struct):
    color: Vec4 = key("diffuseFactor", (1.0, 1.0, 1.0, 1.0))
    color_map: TextureInfo | None = key("diffuseTexture")
    specular: Vec3 = key("specularFactor", (1.0, 1.0, 1.0))
    specular_map: TextureInfo | None = key("specularGlossinessTexture")
    glossiness: Real = key("glossinessFactor", 1.0)


def values(block: SpecularGlossiness) -> dict[str, Any]:
    """What stands in for the metallic-roughness block. Its roughness holds where no map does."""
    found = msgspec.structs.asdict(block)
    return found | {"metallic": 0.0, "ior": MIRROR_IOR, "roughness": 1 - found.pop("glossiness")}


def roughness_image(image: Pixels, glossiness: float) -> Pixels:
    """A grey image of one minus the glossiness that is in `image`'s alpha."""
    levels = np.rint(255 - np.arange(256) * glossiness).astype(np.uint8)
    return Pixels(levels[image.array[..., 3]])
