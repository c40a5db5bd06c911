"""What the options of `view` and `render` ask for."""

import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

DEBUG_VIEWS = ("wireframe", "normals", "tangents", "uvs", "bounds", "bones")
_SIDES = {
    "front": "0",
    "right": "90",
    "back": "180",
    "left": "-90",
    "top": "0,90",
    "bottom": "0,-90",
}


def parse_angle(text: str) -> tuple[float, float]:
    """Degrees round to the right from the front, and up from level. Raises `ValueError`."""
    with suppress(ValueError):
        around, comma, above = _SIDES.get(text, text).partition(",")
        angle = float(around), float(above if comma else 0)
        if math.isfinite(angle[0]) and abs(angle[1]) <= 90:
            return angle
    raise ValueError(f"{text!r} is not {', '.join(_SIDES)}, or degrees round and up such as 30,20")


@dataclass(frozen=True)
class Settings:
    """One command line, parsed by `commands` and read by whatever does its work."""

    files: tuple[Path, ...] = ()
    size: tuple[int, int] = (1280, 720)
    samples: int = 4
    environment: str | None = None  # A panorama's path, or "none".
    indirect_light: bool = False
    background: str | None = None
    camera: str | None = None
    angle: tuple[float, float] | None = None  # As `parse_angle` gives it.
    variant: str | None = None
    scene: int | str | None = None
    encoding: str = "utf-8"
    up: str = "y"
    scale: float = 1.0
    cache: bool = True
    debug: str | None = None
    clip: str | None = None
    time: float | None = None

    @property
    def scene_file(self) -> Path | None:
        return next((file for file in self.files if file.suffix.lower() == ".scene"), None)

    @property
    def models(self) -> tuple[Path, ...]:
        return () if self.scene_file else self.files
