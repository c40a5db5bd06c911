"""Lambert, Phong and PBR materials as metallic-roughness ones (see `description.surfaces`)."""

import math
import statistics
from typing import Any

import numpy as np
import ufbx

from engine.formats.description.packing import Tree
from engine.formats.phong import roughness_of

# Our settings, and ufbx's names for them. All but the last two can have a map.
_PBR_NUMBERS = {
    "metallic": "metalness",
    "roughness": "roughness",
    "clearcoat": "coat_factor",
    "transmission": "transmission_factor",
    "clearcoat_roughness": "coat_roughness",
    "ior": "specular_ior",
    "specular_strength": "specular_factor",
}
_WHITE = [1.0, 1.0, 1.0]


def describe_materials(scene: Any, encoding: str, warnings: list[str]) -> Tree:
    """The description's `materials` and `images`."""
    textures = _Textures(scene, encoding, warnings)
    materials = [_material(material, textures) for material in scene.materials]
    return {"materials": materials, "images": textures.images}


class _Textures:
    """Lists each image once, however many textures use it."""

    def __init__(self, scene: Any, encoding: str, warnings: list[str]) -> None:
        self.images: list[Tree] = []
        self._encoding, self._warnings = encoding, warnings
        self._places: dict[str | bytes, int] = {}
        self._by_texture: dict[int, int] = {}
        # Of the clips that name one file, only one holds its bytes.
        self._holders = {self._reference(v): v for v in scene.videos if v.content}
        self._second_uvs: dict[int, str] = {}
        for node in scene.nodes:
            if node.mesh and len(node.mesh.uv_sets) > 1:
                first, second = (node.mesh.uv_sets[index].name for index in (0, 1))
                if first != second:
                    self._second_uvs |= {material.typed_id: second for material in node.materials}

    def use(self, material: Any, sources: tuple[Any, ...], **settings: Any) -> Tree | None:
        """The map of the first source that has a texture."""
        for source in sources:
            if not (source.texture and source.texture_enabled):
                continue
            files = list(source.texture.file_textures)
            if len(files) != 1:
                kept = "only its first image is used" if files else "it is left out"
                self._warnings.append(f"texture {source.texture.name!r} is not one image: {kept}")
            if files and (self._reference(files[0]) or files[0].content):
                second = files[0].uv_set == self._second_uvs.get(material.typed_id)
                sampling = _sampling(files[0]) | {"uv_set": int(second)}
                return {"image": self._image(files[0]), "sampling": sampling, "settings": settings}
        return None

    def _image(self, texture: Any) -> int:
        if texture.typed_id not in self._by_texture:
            reference = self._reference(texture)
            content = texture.content or self._holders.get(reference, texture).content
            index = self._places.setdefault(content or reference, len(self.images))
            if index == len(self.images):
                embedded = np.frombuffer(content, np.uint8) if content else None
                self.images.append({"reference": reference, "content": embedded})
            self._by_texture[texture.typed_id] = index
        return self._by_texture[texture.typed_id]

    def _reference(self, file: Any) -> str:
        name: bytes = file.raw_relative_filename or file.raw_absolute_filename or b""
        return name.decode(self._encoding, "replace")


def _sampling(texture: Any) -> Tree:
    """`Texture`'s settings. FBX's v runs up the image, and ours down."""
    (x, y, _), turn, (width, height, _) = texture.uv_transform
    angle = 2 * math.atan2(turn.z, turn.w)
    clamped = (texture.wrap_u == ufbx.WrapMode.CLAMP, texture.wrap_v == ufbx.WrapMode.CLAMP)
    return {
        "wrap": ["clamp" if clamp else "repeat" for clamp in clamped],
        "offset": (x - math.sin(angle) * height, 1 - y - math.cos(angle) * height),
        "scale": (width, height),
        "rotation": math.degrees(angle),
    }


def _material(material: Any, textures: _Textures) -> Tree:
    fbx, pbr, features = material.fbx, material.pbr, material.features
    physical = features.pbr.enabled
    opacity = _pbr_opacity(pbr) if physical else _phong_opacity(material)
    diffuse, glow = _number(pbr.base_factor, 1), _number(pbr.emission_factor, 1)
    color = _color(pbr.base_color, _color(fbx.diffuse_color, [0.8] * 3))
    emissive = _color(pbr.emission_color, [0.0] * 3)
    shininess = _number(fbx.specular_exponent, 20)
    settings = {
        "name": material.name,
        "color": [*(channel * diffuse for channel in color), opacity],
        "double_sided": features.double_sided.enabled,
        "shininess": shininess,
    }
    if any(emissive) and glow:
        peak = max(1.0, *emissive)
        settings |= {"emissive": [c / peak for c in emissive], "emissive_strength": glow * peak}
    if features.unlit.enabled:
        settings["shading"] = "unlit"

    def use(*sources: Any, **settings: Any) -> Tree | None:
        return textures.use(material, sources, **settings)

    maps = {
        "color_map": use(pbr.base_color, fbx.diffuse_color, color=[*[diffuse] * 3, opacity]),
        "normal_map": use(pbr.normal_map, fbx.normal_map, fbx.bump),
        "occlusion_map": use(pbr.ambient_occlusion),
        "emissive_map": use(
            pbr.emission_color, pbr.emission_factor, emissive=_WHITE, emissive_strength=glow or 1.0
        ),
    }
    if physical:
        for name, source in ((name, getattr(pbr, key)) for name, key in _PBR_NUMBERS.items()):
            if source.has_value:
                settings[name] = source.value_vec4.x
            if name not in ("ior", "specular_strength"):
                maps[f"{name}_map"] = use(source, **{name: 1.0})
        if sheen := _number(pbr.sheen_factor, 0):
            settings["sheen_color"] = [sheen * c for c in _color(pbr.sheen_color, _WHITE)]
            settings["sheen_roughness"] = _number(pbr.sheen_roughness, 0.3)
        settings["specular"] = _color(pbr.specular_color, _WHITE)
        maps["specular_map"] = use(pbr.specular_color, specular=_WHITE)
        maps["opacity_map"] = use(pbr.opacity)
        gloss = use(pbr.glossiness, roughness=1.0)
    else:
        matte = material.shader_type == ufbx.ShaderType.FBX_LAMBERT
        strength = 0.0 if matte else _number(fbx.specular_factor, 1)
        settings["specular"] = [strength * c for c in _color(fbx.specular_color, [0.2] * 3)]
        settings["roughness"] = 1.0 if matte else roughness_of(shininess)
        maps["specular_map"] = use(fbx.specular_color, fbx.specular_factor, specular=_WHITE)
        maps["opacity_map"] = use(fbx.transparency_color, fbx.transparency_factor)
        gloss = use(fbx.specular_exponent, roughness=1.0)
    if gloss:
        maps["roughness_map"] = gloss | {"inverted": True}
    if maps["opacity_map"]:  # It takes the number's place.
        for owner in (settings, (maps["color_map"] or {"settings": settings})["settings"]):
            owner["color"][3] = 1.0
    return {"settings": settings, "maps": {slot: used for slot, used in maps.items() if used}}


def _number(source: Any, default: float) -> float:
    return float(source.value_vec4.x if source.has_value else default)


def _color(source: Any, default: list[float]) -> list[float]:
    if not (source.has_value and source.value_components):
        return default
    return list(source.value_vec4[:3]) if source.value_components > 1 else [source.value_vec4.x] * 3


def _pbr_opacity(pbr: Any) -> float:
    return statistics.fmean(_color(pbr.opacity, _WHITE))


def _phong_opacity(material: Any) -> float:
    fbx = material.fbx
    clear = _number(fbx.transparency_factor, 0)
    clear *= statistics.fmean(_color(fbx.transparency_color, _WHITE))
    # Some exporters write full transparency for opaque surfaces; `Opacity` settles it.
    return float(material.props.find_real("Opacity", 1.0 if clear >= 1 else 1 - clear))
