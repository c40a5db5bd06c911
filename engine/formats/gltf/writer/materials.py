"""`Material`s as glTF's metallic-roughness materials and their extensions."""

import math
from typing import Any

from engine.formats.gltf import schema
from engine.formats.gltf.extensions.materials import BLOCKS, MAP_FACTORS, UNLIT
from engine.formats.gltf.writer.output import Output, append, text
from engine.formats.gltf.writer.textures import TextureWriter
from engine.formats.phong import roughness_of
from engine.model import Color, Material
from engine.model.material import MAPS

_UNLIT_SETTINGS = ("name", "shading", "color", "color_map", "opacity_map", "alpha_cutoff")
_CORE_SETTINGS = ("normal_map", "occlusion_map", "emissive_map", "emissive")


class MaterialWriter:
    def __init__(self, output: Output) -> None:
        self._output, self.textures = output, TextureWriter(output)
        self._indices = output.materials

    def index(self, material: Material) -> int:
        if material not in self._indices:
            self._indices[material] = append(self._output.json.materials, self._written(material))
        return self._indices[material]

    def _written(self, original: Material) -> schema.Material:
        output, mode = self._output, original.key.alpha_mode
        if original.shader is not None:
            output.note("custom shaders are left out")
        if not original.cast_shadows:
            output.note("cast_shadows=False is left out")
        if "point_size" in original.settings:
            output.note("point_size is left out")
        material = self._within_gltf(original)
        extensions: dict[str, Any] = {UNLIT: {}} if material.shading == "unlit" else {}
        for name, kind in BLOCKS.items():
            if (block := self._block(material, kind)) != kind():
                extensions[name] = block
        return schema.lean(
            schema.Material,
            name=text(material.name),
            pbr_metallic_roughness=self._block(material, schema.MetallicRoughness),
            alpha_mode=mode.upper(),
            alpha_cutoff=material.alpha_cutoff if mode == "mask" else None,
            double_sided=bool(original.double_sided),
            extensions=output.extensions(extensions),
            extras=output.extras(original.extras),
            **{name: self._value(material, name) for name in _CORE_SETTINGS},
        )

    def _within_gltf(self, material: Material) -> Material:
        """The nearest material whose shading and ranges glTF has."""
        if material.shading == "unlit":
            return Material(**{name: getattr(material, name) for name in _UNLIT_SETTINGS})
        changes: dict[str, Any] = {}
        if material.shading != "pbr":
            self._output.note("Phong materials are approximated by metallic-roughness ones")
            # A Phong lobe is as tight as Blinn's at 4n.
            exponent = material.shininess * (4 if material.shading == "phong" else 1)
            changes = {"metallic": 0.0, "roughness": roughness_of(exponent)}
            changes |= {"metallic_map": None, "roughness_map": None}
        if (peak := max(material.emissive.linear)) > 1:
            changes["emissive"] = Color.from_linear(*(c / peak for c in material.emissive.linear))
            changes["emissive_strength"] = min(material.emissive_strength * peak, 1e30)
        if material.ior < 1:
            self._output.note("an ior below 1 is raised to 1")
            changes["ior"] = 1.0
        return material.replace(**changes) if changes else material

    def _block(self, material: Material, kind: type[schema.S]) -> schema.S:
        return schema.lean(kind, **{n: self._value(material, n) for n in kind.__struct_fields__})

    def _value(self, material: Material, name: str) -> Any:
        """A setting in glTF's units."""
        if name in MAP_FACTORS:
            key, setting = MAP_FACTORS[name]
            return self.textures.info(material, name, **{key: getattr(material, setting)})
        if name in MAPS:
            return self.textures.info(material, name)
        value = getattr(material, name)
        if not isinstance(value, Color):
            return math.radians(value) if name == "anisotropy_rotation" else value
        light = [*value.linear, value.a] if name == "color" else value.linear
        highest = math.inf if name == "specular" else 1.0
        if max(light) > highest + 1e-6:
            self._output.note(f"a {name} brighter than white is clamped")
        return tuple(min(max(round(channel, 9), 0.0), highest) for channel in light)
