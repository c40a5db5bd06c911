"""The numbers that shaders look up by index: materials, bones and morph weights."""

from __future__ import annotations

import weakref

from engine.gpu.device import Device
from engine.gpu.textures import Table
from engine.model.material_table import PAGE, TABLE, TEXELS
from engine.render.shader_source import SceneTextures
from engine.scene.deformers import Deformers


class TableUploads:
    """The GPU's copies of those tables. A context has one, which all its renderers share."""

    def __init__(self, device: Device) -> None:
        self._materials, self._material_version = Table(device), -1
        self._palette, self._weights = Table(device), Table(device, "r32f")
        self._posed: tuple[object, int] | None = None

    def update(self, deformers: Deformers, textures: SceneTextures) -> None:
        """Upload what has changed."""
        if self._material_version != TABLE.version:
            self._upload_materials()
        if self._posed != (posed := (weakref.ref(deformers), deformers.version)):
            self._posed = posed
            self._palette.write(deformers.palette.reshape(-1, 4))
            self._weights.write(deformers.weights.reshape(-1, 1))
        textures.materials, textures.palette = self._materials.texture, self._palette.texture
        textures.morph_weights = self._weights.texture

    def _upload_materials(self) -> None:
        with TABLE.lock:
            pages = (TABLE.page_versions > self._material_version).nonzero()[0].tolist()
            texels, size = TABLE.numbers.reshape(-1, 4), PAGE * TEXELS
            runs = [(p, p) for p in pages] if len(pages) < 16 else [(pages[0], pages[-1])]
            for first, last in runs:
                self._materials.write(texels, first * size, (last + 1) * size)
            self._material_version = TABLE.version
