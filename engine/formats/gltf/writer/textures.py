"""Maps as glTF textures, with their numbers moved to the channels where glTF looks for them."""

import functools
from typing import Any

import numpy as np
from PIL import Image

from engine.formats.gltf import schema
from engine.formats.gltf.extensions import texture_transform
from engine.formats.gltf.writer.output import Output, append
from engine.formats.images import image_file
from engine.geometry.threads import in_parallel
from engine.model import Material, Texture
from engine.model.material import MAPS
from engine.model.pixels import Pixels

_WRAP_CODES = {name: code for code, name in schema.WRAPS.items()}
_SHARED = {"color_map": "opacity_map", "roughness_map": "metallic_map"}  # One texture in glTF.

Move = tuple[Pixels, str, str]  # An image, the channels that are read and those they go to.


class TextureWriter:
    def __init__(self, output: Output) -> None:
        self._output = output
        self._images: dict[Pixels, int] = {}
        self._samplers: dict[tuple[int, ...], int] = {}
        self._textures: dict[tuple[int, int], int] = {}
        self._packed = functools.cache(_packed)

    def info(self, material: Material, slot: str, **factors: Any) -> schema.TextureInfo | None:
        """The reference to the map `slot`, merged with the map that shares its glTF texture."""
        slots = [slot, _SHARED[slot]] if slot in _SHARED else [slot]
        maps = {name: found for name in slots if (found := getattr(material, name))}
        if not maps:
            return None
        texture: Texture = next(iter(maps.values()))
        if any(_placement(other) != _placement(texture) for other in maps.values()):
            self._output.note(
                f"material {material.name!r}: glTF has one texture for {' and '.join(maps)}, "
                "so both take the UVs and wrapping of the first"
            )
        moves = tuple(_move(name, found) for name, found in maps.items())
        in_place = all(image is texture.image and old == new for image, old, new in moves)
        # A lone half of a pair would lend the other half whatever else its image holds.
        whole = maps.keys() == {"color_map"} or (len(maps) == len(slots) and slot != "color_map")
        image = texture.image if in_place and whole else self._packed(moves)
        pair = (self._images.setdefault(image, len(self._images)), self._sampler(texture))
        if pair not in self._textures:
            self._textures[pair] = append(self._output.json.textures, schema.Texture(*pair))
        return schema.lean(
            schema.TextureInfo,
            index=self._textures[pair],
            tex_coord=texture.uv_set,
            extensions=self._output.extensions(texture_transform.write(texture)),
            **factors,
        )

    def _sampler(self, texture: Texture) -> int:
        plain, mipmapped = schema.LINEAR, schema.LINEAR_MIPMAP_LINEAR
        if texture.filter == "nearest":
            plain, mipmapped = schema.NEAREST, schema.NEAREST_MIPMAP_LINEAR
        if texture.max_mipmap is not None:
            self._output.note("a texture's max_mipmap is left out")
        across, down = (_WRAP_CODES[mode] for mode in texture.wrap)
        codes = (plain, mipmapped if texture.mipmaps else plain, across, down)
        if codes not in self._samplers:
            self._samplers[codes] = append(self._output.json.samplers, schema.Sampler(*codes))
        return self._samplers[codes]

    def finish(self) -> None:
        """Encode every image that was referred to."""
        for data, suffix in in_parallel(image_file, list(self._images)):
            kind = "image/png" if suffix == ".png" else "image/jpeg"
            image = schema.Image(buffer_view=self._output.view(data), mime_type=kind)
            self._output.json.images.append(image)


def _placement(texture: Texture) -> object:
    return texture.uv_set, texture.offset, texture.scale, texture.rotation, texture.wrap


def _move(slot: str, texture: Texture) -> Move:
    usual = MAPS[slot].channels
    read = texture.channel or usual if len(usual) == 1 else usual
    return texture.image, read, "a" if slot == "opacity_map" else usual


def _packed(moves: tuple[Move, ...]) -> Pixels:
    """A white image, multiplied by each move's channels, as large as the largest."""
    width, height = (max(image.size[axis] for image, _, _ in moves) for axis in range(2))
    packed = np.full((height, width, 4), 255, np.uint8)
    for image, sources, targets in moves:
        for source, target in zip(sources, map("rgba".index, targets), strict=True):
            plane = Image.fromarray(image.array[..., "rgba".index(source)])
            levels = np.asarray(plane.resize((width, height), Image.Resampling.BILINEAR), np.uint16)
            packed[..., target] = (packed[..., target] * levels + 127) // 255
    return Pixels(packed)
