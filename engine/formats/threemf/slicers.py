"""What Bambu Studio, OrcaSlicer and PrusaSlicer add to a 3MF file: names, filaments and paint."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from engine.formats.threemf.package import Package
from engine.geometry.arrays import Floats

# The pieces of a triangle with one, two or three sides halved. Its corners are 0 to 2, and the
# middles of the sides that start at them 3 to 5.
_PIECES = {
    1: [(0, 1, 4), (4, 2, 0)],
    2: [(0, 3, 5), (3, 1, 5), (1, 2, 5)],
    3: [(0, 3, 5), (3, 1, 4), (4, 2, 5), (3, 4, 5)],
}


class Setting(NamedTuple):
    """What a slicer notes of an object or a part. Filaments count from 1."""

    name: str = ""
    filament: int = 0
    printed: bool = True  # Not so for modifiers, cutters and support blockers.


class Project:
    """A slicer's notes on one file, which are empty if no slicer wrote it."""

    def __init__(self, package: Package) -> None:
        self.colors = _filament_colors(package)
        self.settings: dict[tuple[str | None, str | None], Setting] = {}  # By object and part.
        self.volumes: dict[str | None, list[tuple[slice, Setting]]] = {}  # Ranges of triangles.
        for name in ("model_settings", "Slic3r_PE_model"):
            for entry in package.xml(f"Metadata/{name}.config").findall("object"):
                key = entry.get("id")
                self.settings[key, None] = _setting(entry)
                for part in entry.findall("part"):
                    self.settings[key, part.get("id")] = _setting(part)
                self.volumes[key] = [
                    (slice(int(v.get("firstid", 0)), int(v.get("lastid", 0)) + 1), _setting(v))
                    for v in entry.findall("volume")
                ]


def _setting(element: Element) -> Setting:
    notes = {note.get("key"): note.get("value", "") for note in element.findall("metadata")}
    kind, filament = notes.get("volume_type", element.get("subtype")), notes.get("extruder", "")
    printed = kind in (None, "normal_part", "ModelPart")
    return Setting(notes.get("name", ""), int(filament) if filament.isdecimal() else 0, printed)


def _filament_colors(package: Package) -> list[str]:
    text = (package.read("Metadata/project_settings.config") or b"").decode(errors="replace")
    if listed := re.search(r'"filament_colour"\s*:\s*(\[[^][{]*\])', text):
        return [str(color) for color in json.loads(listed[1])]
    text = (package.read("Metadata/Slic3r_PE.config") or b"").decode(errors="replace")
    lists = dict(re.findall(r"(extruder|filament)_colour = ([^\r\n]+)", text))
    own, loaded = (lists.get(kind, "").split(";") for kind in ("extruder", "filament"))
    own += [""] * len(loaded)
    return [a.strip('"') or b for a, b in zip(own, loaded, strict=False)] if lists else []


def painted_pieces(code: str, corners: Floats) -> Iterator[tuple[Floats, int]]:
    """The (3, 3) pieces that a paint code cuts a triangle into, each with its filament or 0.

    The code is a tree in hexadecimal digits, last digit first. A digit's low bits count the sides
    that are halved; its high bits say from which corner, or give a leaf's filament.
    """
    digits, waiting = (int(digit, 16) for digit in reversed(code)), [corners]
    while waiting:
        triangle, (high, halved) = waiting.pop(), divmod(next(digits, 0), 4)
        if halved:
            triangle = np.roll(triangle, -high, axis=0)
            points = np.vstack([triangle, (triangle + np.roll(triangle, -1, axis=0)) / 2])
            waiting += list(points[_PIECES[halved]])
        else:
            yield triangle, 3 + next(digits, 0) if high == 3 else high
