"""Materials and their textures, from a description.

A material has `settings` (`Material`'s, with colours as linear lists) and `maps`, by slot. A map
has the index of its `image`, `sampling` (`Texture`'s settings), and the material `settings` that
hold if the image can be read; `inverted` marks a map of gloss or of transparency,
`replaces_colors` one that makes vertex colours needless, and `backdrop` is an sRGB colour that
shows through its alpha. An image has a `reference` and, if it is embedded, its `content`.
"""

import functools
import math
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from engine.errors import AssetError
from engine.formats.description.packing import Tree
from engine.formats.files import find_file, not_found, stand_in_notes
from engine.formats.images import decode_all, is_cut_out, normal_map_from_bump, read_image
from engine.model import Color, Material, Texture
from engine.model.material import WHITE
from engine.model.pixels import Pixels


class Surfaces:
    """Builds materials, decoding each image once. An unusable image becomes a warning."""

    def __init__(self, path: Path, images: list[Tree]) -> None:
        self._path, self._images = path, images
        self._pixels: dict[int, Pixels] = {}
        self._textures: dict[str, Texture] = {}
        self._normals, self._inverted = map(functools.cache, (normal_map_from_bump, _inverted))
        self._laid_over = functools.cache(_laid_over)
        self.warnings: list[str] = []
        self.sources: list[Path] = []
        self.replacing_colors: set[Material] = set()

    def materials(self, described: list[Tree]) -> list[Material]:
        self._decode({use["image"] for material in described for use in material["maps"].values()})
        return [self._material(**material) for material in described]

    def _decode(self, wanted: set[int]) -> None:
        jobs: dict[int | Path, Callable[[], Pixels]] = {}
        origins: dict[int, int | Path] = {}
        for index in sorted(wanted):
            reference, content = self._images[index]["reference"], self._images[index]["content"]
            if content is not None:
                origins[index], place = index, f"embedded texture {reference!r}"
                jobs[index] = functools.partial(Pixels.decode, content.tobytes(), self._path, place)
                continue
            reference = reference.replace("<this>", self._path.stem)  # As MeshLab writes it.
            if not PurePath(reference).name:  # A slot that was never given a file.
                continue
            found, tried = find_file(self._path, reference)
            if found:
                origins[index], jobs[found] = found, functools.partial(read_image, found)
                self.sources.append(found)
                self.warnings += stand_in_notes(reference, found)
            else:
                self.warnings.append(f"texture {not_found(reference, tried)}")
        decoded = dict(zip(jobs, decode_all(list(jobs.values())), strict=True))
        for index, origin in origins.items():
            if isinstance(pixels := decoded[origin], AssetError):
                self.warnings.append(str(pixels))
            else:
                self._pixels[index] = pixels

    def _material(self, settings: Tree, maps: Tree) -> Material:
        flawed = [
            k
            for k, v in settings.items()
            if isinstance(v, list | float) and not np.isfinite(v).all()
        ]
        self.warnings += [f"material {settings['name']!r}: its {k} is not finite" for k in flawed]
        try:
            settings = {"color": WHITE} | {
                k: _setting(k, v) for k, v in settings.items() if k not in flawed
            }
            for slot, use in maps.items():
                if use["image"] in self._pixels:
                    # In these formats a map takes a value's place; in ours it multiplies it.
                    settings |= {k: _setting(k, v) for k, v in use["settings"].items()}
                    settings[slot] = self._texture(slot, use)
        except ValueError as error:
            raise ValueError(f"material {settings['name']!r}: {error}") from error
        color, opacity = settings.get("color_map"), settings.get("opacity_map")
        if color and opacity and color.image is opacity.image:
            del settings["opacity_map"]  # The colour map's own alpha does this.
            settings["alpha_mode"] = color.image.alpha_mode if settings["color"].a == 1 else "blend"
        elif opacity and settings["color"].a == 1 and is_cut_out(opacity):
            settings["alpha_mode"] = "mask"
        if settings.get("alpha_mode") == "mask":  # Leaves and fences are seen from both sides.
            settings["double_sided"] = True
        material = Material(**settings)
        if color and maps["color_map"].get("replaces_colors"):
            self.replacing_colors.add(material)
        return material

    def _texture(self, slot: str, use: Tree) -> Texture:
        pixels, sampling = self._pixels[use["image"]], dict(use.get("sampling", {}))
        if slot == "normal_map":  # Exporters put normals in bump slots, and heights in normal ones.
            pixels = self._normals(pixels)
        elif slot == "opacity_map" and pixels.alpha_mode != "opaque":
            sampling["channel"] = "a"
        elif "backdrop" in use:
            pixels = self._laid_over(pixels, tuple(use["backdrop"]))
        elif use.get("inverted"):
            pixels = self._inverted(pixels)
        key = f"{id(pixels)} {sampling}"  # Materials with equal textures are drawn together.
        if key not in self._textures:
            self._textures[key] = Texture(pixels, **sampling)
        return self._textures[key]


def _inverted(pixels: Pixels) -> Pixels:
    return Pixels(np.uint8(255) - pixels.array[..., :3])


def _laid_over(pixels: Pixels, backdrop: tuple[float, ...]) -> Pixels:
    if pixels.alpha_mode == "opaque":
        return pixels
    alpha = pixels.array[..., 3:] / np.float32(255)
    return Pixels(
        pixels.array[..., :3] * alpha / 255 + (1 - alpha) * np.array(backdrop, np.float32)
    )


def _setting(name: str, value: Any) -> Any:
    """A file's value, brought into the setting's range."""
    field = Material.fields[name]
    if isinstance(value, list | float) and not math.isfinite(np.sum(value)):
        raise ValueError(f"its {name} is not finite")
    if isinstance(value, list):
        return Color.from_linear(*(min(max(channel, 0.0), 1.0) for channel in value))
    return min(max(value, field.low), field.high) if field.low is not None and field.high else value
