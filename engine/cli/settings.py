"""What the options of `view` and `render` ask for."""

from dataclasses import dataclass
from pathlib import Path

DEBUG_VIEWS = ("wireframe", "normals", "tangents", "uvs", "bounds", "bones")


@dataclass(frozen=True)
class Settings:
    """One command line, parsed by `commands` and read by whatever does its work."""

    files: tuple[Path, ...] = ()
    size: tuple[int, int] = (1280, 720)
    samples: int = 4
    environment: str | None = None  # A panorama's path, or "none".
    background: str | None = None
    camera: str | None = None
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
