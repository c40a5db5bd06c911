"""Writing materials as MTL text and texture files."""

import hashlib
import os
import re
from pathlib import Path

import numpy as np

from engine.formats.files import read_bytes
from engine.formats.images import image_file
from engine.formats.obj.materials import FRACTIONS, PLACEHOLDER_GREYS
from engine.formats.phong import shininess_of
from engine.model import Color, Material, Texture
from engine.model.material import BLACK, MAPS
from engine.model.pixels import Pixels

_MAPS = {
    "color_map": "map_Kd", "specular_map": "map_Ks", "emissive_map": "map_Ke",
    "opacity_map": "map_d", "normal_map": "norm", "roughness_map": "map_Pr",
    "metallic_map": "map_Pm", "sheen_color_map": "map_Ps", "clearcoat_map": "map_Pc",
    "clearcoat_roughness_map": "map_Pcr",
}  # fmt: skip
_HELD = {
    "name", "color", "specular", "shininess", "emissive", "emissive_strength", "ior",
    "sheen_color", "normal_scale", "anisotropy_rotation", "alpha_mode", "double_sided",
    *FRACTIONS.values(), *_MAPS,
}  # fmt: skip


def safe(name: str) -> str:
    """One word that no reader takes for a comment, an option or a path."""
    return re.sub(r"[^\w.+-]|^[-.]", "_", name).encode()[:160].decode(errors="ignore")


class Names:
    """Hands out safe names, each once."""

    def __init__(self, blank: str) -> None:
        self.blank, self.changed = blank, 0
        self._uses: dict[str, int] = {}

    def unique(self, wanted: str) -> str:
        name = base = safe(wanted) or self.blank
        while name in self._uses:
            self._uses[base] += 1
            name = f"{base}_{self._uses[base]}"
        self._uses[name] = 1
        self.changed += wanted not in ("", name)
        return name


class MtlWriter:
    """Collects the `lines` of an MTL, the `files` beside it, and what was `lost` on the way."""

    def __init__(self, obj_path: Path) -> None:
        self.path, self.names = obj_path, Names("material")
        self.lines: list[str] = []
        self.files: dict[Path, bytes] = {}
        self.lost: dict[str, None] = {}
        self._added: dict[Material, str] = {}
        self._files: dict[tuple[Pixels, str, float], str] = {}

    def add(self, material: Material) -> str:
        """Returns the name for `usemtl`."""
        if material not in self._added:
            self._added[material] = name = self.names.unique(material.name)
            lines = [f"newmtl {name}", *_values(material), *self._maps(material), ""]
            self.lines += [f"{line}\n" for line in lines]
            for setting, value in material.settings.items():
                held = setting in _HELD or (setting, value) == ("shading", "unlit")
                if not held and value != Material.fields[setting].default:
                    self.lost[f"the material setting {setting}"] = None
        return self._added[material]

    def add_file(self, content: bytes, suffix: str) -> str:
        """Returns its name, which comes from the content, and under which it replaces nothing."""
        digest = content
        while True:
            digest = hashlib.sha256(digest).digest()
            file = self.path.with_name(f"{safe(self.path.stem)}_{digest.hex()[:12]}{suffix}")
            if not os.path.lexists(file):
                self.files[file] = content
                return file.name
            if file.is_file() and read_bytes(file) == content:  # Else it was edited since.
                return file.name

    def _maps(self, material: Material) -> list[str]:
        lines = []
        for slot, keyword in _MAPS.items():
            texture, factor = getattr(material, slot), slot.removesuffix("_map")
            # Readers take a number of zero beside a map to mean the map alone.
            if texture is None or (
                slot != "color_map" and getattr(material, factor, 1) in (0, BLACK)
            ):
                continue
            channels, scale = MAPS[slot].channels, 1.0
            if len(channels) == 1:
                channels = texture.channel or channels
                scale = material.roughness if slot == "roughness_map" else 1.0
            elif slot == "color_map" and material.key.alpha_mode == "opaque":
                channels = "rgb"
            options = self._options(texture)
            if slot == "normal_map" and material.normal_scale != 1:
                options += f"-bm {material.normal_scale:.7g} "
            rest = options + self._file(texture.image, channels, scale)
            lines.append(f"{keyword} {rest}")
            if slot == "normal_map":  # Most programs look for it here.
                lines.append(f"map_Bump {rest}")
            cut_out = channels == "rgba" and texture.image.alpha_mode != "opaque"
            if cut_out and material.opacity_map is None:
                lines.append(f"map_d {rest}")
        return lines

    def _options(self, texture: Texture) -> str:
        if texture.rotation or texture.uv_set or texture.filter != "linear":
            self.lost["a texture's rotation, UV set or filter"] = None
        if texture.max_mipmap is not None:
            self.lost["a texture's max_mipmap"] = None
        if texture.wrap not in (("repeat", "repeat"), ("clamp", "clamp")):
            self.lost["mirrored or mixed texture wrapping"] = None
        options = "-clamp on " if texture.wrap == ("clamp", "clamp") else ""
        (width, height), (right, down) = texture.scale, texture.offset
        if (width, height, right, down) != (1, 1, 0, 0):
            options += f"-s {width:.7g} {height:.7g} 1 -o {right:.7g} {1 - height - down:.7g} 0 "
        return options

    def _file(self, pixels: Pixels, channels: str, scale: float) -> str:
        """The name of the picture's file. One channel is written grey."""
        key = pixels, channels, scale
        if key not in self._files:
            if len(channels) == 1:
                grey = pixels.array[..., "rgba".index(channels)] * np.float32(scale) + 0.5
                pixels = Pixels(grey.astype(np.uint8))
            elif channels == "rgb" and pixels.alpha_mode != "opaque":
                pixels = Pixels(pixels.array[..., :3])
            content, suffix = image_file(pixels)
            self._files[key] = self.add_file(content, suffix)
        return self._files[key]


def _values(material: Material) -> list[str]:
    color, unlit = material.color, material.shading == "unlit"
    grey = color.r == color.g == color.b and round(color.r, 3) in PLACEHOLDER_GREYS
    if material.color_map and grey:  # Meant, unlike an exporter's: step off the exact value.
        color = color._replace(b=color.b + 1e-6)
    glow = Color.from_linear(*[c * material.emissive_strength for c in material.emissive.linear])
    if material.emissive_strength > 1:
        glow = Color(*[c * material.emissive_strength for c in material.emissive[:3]])
    values: dict[str, tuple[float, ...]] = {
        "Kd": color[:3],
        "Ks": (0, 0, 0) if unlit else material.specular[:3],
        "Ke": glow[:3],
        "d": (1 if material.key.alpha_mode == "opaque" else color.a,),
        "illum": (0 if unlit else 2,),
    }
    if not unlit:
        # For readers that know no Pr, the exponent of a highlight as wide.
        exponent = shininess_of(material.roughness)
        stated = "shininess" in material.settings or material.shading != "pbr"
        values |= {"Ns": (material.shininess if stated else exponent,), "Ni": (material.ior,)}
        if material.specular == BLACK:  # Beside Pr, exact zeros would be taken for "not set".
            values["Ks"] = (1e-6,) * 3
        for key, name in FRACTIONS.items():
            if getattr(material, name) or key in ("pr", "pm"):
                values[key if key == "aniso" else key.title()] = (getattr(material, name),)
        if material.anisotropy:
            values["anisor"] = (material.anisotropy_rotation / 360 % 1,)
        if material.sheen_color != BLACK:
            values["Ps"] = material.sheen_color[:3]
    return [" ".join([key, *(f"{n:.7g}" for n in numbers)]) for key, numbers in values.items()]
