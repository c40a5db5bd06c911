"""glTF materials as `Material`s."""

import functools
import math
from collections.abc import Iterable
from typing import Any

from msgspec.structs import asdict

from engine.formats.gltf import schema
from engine.formats.gltf.accessors import Accessors
from engine.formats.gltf.document import Document
from engine.formats.gltf.extensions import specular_glossiness, texture_transform
from engine.formats.gltf.extensions.materials import BLOCKS, MAP_FACTORS, MIRROR_IOR, UNLIT
from engine.formats.gltf.textures import Textures
from engine.model import Color, Material, Texture
from engine.model.pixels import Pixels


class Materials:
    """The materials at the indices in `uses`, each given with its place; None is the default."""

    def __init__(
        self, document: Document, accessors: Accessors, uses: Iterable[tuple[int | None, str]]
    ) -> None:
        self._document = document
        self._values: dict[int | None, dict[str, Any]] = {}
        for index, place in uses:
            if index not in self._values:
                self._values[index] = self._gather(index, place)
        maps = [
            (value, f"materials[{index}]")
            for index, values in self._values.items()
            for value in values.values()
            if isinstance(value, schema.TextureInfo)
        ]
        self.textures = Textures(document, accessors, maps)

    def uv_sets(self, index: int | None) -> tuple[int, ...]:
        """The file's UV sets that a mesh with this material takes as `uvs` and `uvs2`."""
        maps = (v for v in self._values[index].values() if isinstance(v, schema.TextureInfo))
        place = f"materials[{index}]"
        used = [texture_transform.read(self._document, info, place)["uv_set"] for info in maps]
        if max(used, default=0) < 2:
            return 0, 1
        return tuple(sorted([*dict.fromkeys([*used, 0])][:2]))

    def _gather(self, index: int | None, used_at: str) -> dict[str, Any]:
        """The values of all of a material's blocks, by the names of `Material`'s settings."""
        document, place = self._document, f"materials[{index}]"
        material = schema.Material(name="default")
        if index is not None and index >= len(document.json.materials):
            document.warn(used_at, f"there is no material {index}, so the default is used")
        elif index is not None:
            material = document.json.materials[index]
        values = {
            name: value for name, value in asdict(material).items() if name in Material.fields
        }
        values["name"] = material.name or f"material_{index}"
        values["extras"] = document.extras(material, place)
        mode = material.alpha_mode.lower()
        values["alpha_mode"] = mode if mode in ("mask", "blend") else "opaque"
        if UNLIT in (material.extensions or ()):
            values["shading"] = "unlit"
        for name, kind in BLOCKS.items():
            if block := document.extension(material, name, kind, place):
                values |= asdict(block)
        if glossy := document.extension(
            material, specular_glossiness.NAME, specular_glossiness.SpecularGlossiness, place
        ):
            return values | specular_glossiness.values(glossy) | {"glossy": True}
        values |= asdict(material.pbr_metallic_roughness or schema.MetallicRoughness())
        return values | {"metallic_map": values["roughness_map"]}

    def build(self) -> dict[int | None, Material]:
        """Call once the textures are decoded."""

        @functools.cache
        def roughness_image(image: Pixels, glossiness: float) -> Pixels:
            self._document.spend(image.array.nbytes, specular_glossiness.NAME)
            return specular_glossiness.roughness_image(image, glossiness)

        made = {}
        for index, values in self._values.items():
            place, glossy = f"materials[{index}]", values.pop("glossy", False)
            settings = self._settings(values, self.uv_sets(index), place)
            if glossy and (texture := settings.get("specular_map")):
                image = roughness_image(texture.image, 1 - settings["roughness"])
                settings |= {"roughness": 1.0, "roughness_map": Texture(image, **texture.settings)}
            try:
                made[index] = Material(**settings)
            except ValueError as error:
                raise self._document.error(place, str(error)) from error
        return made

    def _settings(
        self, values: dict[str, Any], uv_sets: tuple[int, ...], place: str
    ) -> dict[str, Any]:
        settings = {}
        for name, value in values.items():
            if isinstance(value, schema.TextureInfo):
                settings[name] = self.textures.texture(value, uv_sets, place)
                if name in MAP_FACTORS:
                    key, setting = MAP_FACTORS[name]
                    settings[setting] = _setting(setting, getattr(value, key))
            elif value is not None:
                settings[name] = _setting(name, value)
        return settings


def _setting(name: str, value: Any) -> Any:
    """A value in the engine's units. Exporters overshoot ranges, so it is clamped to its own."""
    field = Material.fields[name]
    if field.type is Color:
        light = [min(max(channel, 0.0), 1e30) for channel in value[:3]]
        return Color.from_linear(*light, *(min(max(alpha, 0.0), 1.0) for alpha in value[3:]))
    if field.low is None or field.high is None:
        return value
    if name == "anisotropy_rotation":
        value = math.degrees(value)
    elif value == 0:
        value = {"ior": MIRROR_IOR, "attenuation_distance": math.inf}.get(name, value)
    return min(max(value, field.low), field.high)
