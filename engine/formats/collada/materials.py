"""The common profile's effects as materials (see `description.surfaces`)."""

import re
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from engine.formats.collada.document import Document
from engine.formats.description.packing import Tree
from engine.formats.phong import roughness_of
from engine.formats.xml_text import numbers
from engine.model.color import to_linear

_WHITE = [1.0, 1.0, 1.0]
_LUMINANCE = (0.212671, 0.715160, 0.072169)
_WRAPS = {"MIRROR": "mirror", "CLAMP": "clamp", "BORDER": "clamp"}
# With no `opaque` attribute, these write how clear a surface is where its opacity belongs.
_INVERTING_TOOLS = re.compile(r"Google SketchUp ([56]|7\.0)|FBX COLLADA")


class Materials:
    """Collects the `described` materials and the `images` of one file, as its nodes ask."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.linear_colors = "Blender" in document.tool
        self.described: list[Tree] = []
        self.images: list[Tree] = []
        self._places: dict[object, int] = {}
        self._image_places: dict[Element, int] = {}

    def index(self, url: str | None, second_uvs: frozenset[str], double_sided: bool) -> int:
        """`second_uvs` are the names by which its textures ask for a mesh's second UV set."""
        material = self._document.find("material", url)
        if (key := (material, second_uvs, double_sided)) not in self._places:
            self._places[key] = len(self.described)
            self.described.append(self._material(material, second_uvs))
            self.described[-1]["settings"]["double_sided"] |= double_sided
        return self._places[key]

    def _material(self, material: Element | None, second_uvs: frozenset[str]) -> Tree:
        material = Element("none") if material is None else material
        urls = (use.get("url") for use in material.findall("instance_effect"))
        effect = self._document.find("effect", next(urls, None))
        effect = Element("none") if effect is None else effect
        kinds = ("phong", "blinn", "lambert", "constant")
        shaders = (e for e in effect.iterfind("profile_COMMON/technique/*") if e.tag in kinds)
        shader = next(shaders, Element("lambert"))
        unlit = shader.tag == "constant" and shader.find("emission") is not None
        base = "emission" if unlit else "diffuse"
        opacity = self._opacity(shader)
        settings: Tree = {
            "name": material.get("name") or material.get("id", ""),
            "color": [*self._color(shader, base, 0.8), opacity],
            "double_sided": is_double_sided(effect),
        }
        slots = {"color_map": (shader.find(f"{base}/texture"), {"color": [*_WHITE, opacity]})}
        if unlit:
            settings["shading"] = "unlit"
        else:
            settings |= {"emissive": self._color(shader, "emission", 0), "roughness": 1.0}
            slots["emissive_map"] = shader.find("emission/texture"), {"emissive": _WHITE}
            slots["specular_map"] = shader.find("specular/texture"), {"specular": _WHITE}
            slots["normal_map"] = effect.find(".//bump/texture"), {}
        if (shininess := _number(shader, "shininess", 0)) > 0:
            shininess *= 128 if shader.tag == "blinn" and shininess < 1 else 1
            settings |= {"shininess": shininess, "roughness": roughness_of(shininess)}
            settings["specular"] = self._color(shader, "specular", 0)
        slots["opacity_map"] = shader.find("transparent/texture"), {}
        maps = {
            slot: use | {"settings": changes}
            for slot, (texture, changes) in slots.items()
            if texture is not None and (use := self._use(effect, texture, second_uvs))
        }
        if "opacity_map" in maps:
            maps["opacity_map"]["inverted"] = _opaque_mode(shader).endswith("ZERO")
        return {"settings": settings, "maps": maps}

    def _color(self, shader: Element, name: str, default: float) -> list[float]:
        values = numbers(shader.findtext(f"{name}/color"))[:3]
        values = values if len(values) == 3 else np.full(3, float(default))
        return list((values if self.linear_colors else to_linear(values.clip(0))).tolist())

    def _opacity(self, shader: Element) -> float:
        if shader.find("transparent/texture") is not None:
            return 1.0
        mode, amount = _opaque_mode(shader), _number(shader, "transparency", 1)
        *rgb, alpha = np.append(numbers(shader.findtext("transparent/color")), [1.0] * 4)[:4]
        if shader.find("transparent") is None and amount == 1:
            alpha = np.append(numbers(shader.findtext("diffuse/color")), [1.0] * 4)[3]
        amount *= np.dot(rgb, _LUMINANCE) if mode.startswith("RGB") else alpha
        inverted = mode.endswith("ZERO") if mode else _INVERTING_TOOLS.search(self._document.tool)
        opacity = float(1 - amount if inverted else amount)
        # Exporters disagree on which way it runs, and none means a surface to be invisible.
        return opacity if 1e-4 < opacity < 1 else 1.0

    def _use(self, effect: Element, texture: Element, second_uvs: frozenset[str]) -> Tree | None:
        """A texture names a sampler, which names a surface, which names an image; or skips some."""
        params = {param.get("sid"): param for param in effect.iter("newparam")}
        name = texture.get("texture", "")
        sampler = params.get(name, Element("none"))
        name = (sampler.findtext("sampler2D/source") or name).strip()
        name = params.get(name, sampler).findtext("surface/init_from") or name
        name = next((use.get("url", "") for use in sampler.iter("instance_image")), name)
        if (image := self._image(name)) is None:
            self._document.warnings.append(f"texture {name[:80]!r} names no image file")
            return None
        modes = ((sampler.findtext(f"sampler2D/wrap_{axis}") or "").strip() for axis in "st")
        width, height, right, up = (
            float(numbers(texture.findtext(f".//{key}") or default, 1)[0])
            for key, default in (
                ("repeatU", "1"),
                ("repeatV", "1"),
                ("offsetU", "0"),
                ("offsetV", "0"),
            )
        )
        sampling = {
            "wrap": [_WRAPS.get(mode, "repeat") for mode in modes],
            "uv_set": int(texture.get("texcoord") in second_uvs),
            "scale": (width, height),
            "offset": (right, 1 - height - up),
        }
        return {"image": image, "sampling": sampling}

    def _image(self, name: str) -> int | None:
        if (image := self._document.find("image", name)) is None:
            return None
        if image not in self._image_places:
            file = (image.findtext("init_from/ref") or image.findtext("init_from") or "").strip()
            digits = image.findtext("data") or image.findtext("init_from/hex") or ""
            if not (file or digits.strip()):
                return None
            content = np.frombuffer(bytes.fromhex(digits), np.uint8) if digits.strip() else None
            self._image_places[image] = len(self.images)
            self.images.append({"reference": unquote(file) or name, "content": content})
        return self._image_places[image]


def is_double_sided(owner: Element) -> bool:
    """By the extra that exporters put on an effect or a geometry."""
    return (owner.findtext(".//extra//double_sided") or "").strip() in ("1", "true")


def _opaque_mode(shader: Element) -> str:
    return next((each.get("opaque", "") for each in shader.findall("transparent")), "")


def _number(shader: Element, name: str, default: float) -> float:
    return float(np.append(numbers(shader.findtext(f"{name}/float")), default)[0])
