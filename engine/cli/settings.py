"""What the options of `view` and `render` ask for."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    files: tuple[Path, ...] = ()
    size: tuple[int, int] = (1280, 720)
    samples: int = 4
    environment: str | None = None  # A panorama's path, or "none".
    background: str | None = None
    camera: str | None = None
    variant: str | None = None
    scene: int | str | None = None
    encoding: str = "utf-8"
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
