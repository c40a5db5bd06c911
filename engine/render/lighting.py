"""Everything that lights one camera's picture, made ready for the shaders."""

from __future__ import annotations

import math

import numpy as np

from engine.geometry.arrays import Ints
from engine.gpu.buffers import Buffer
from engine.gpu.device import Device
from engine.gpu.programs import BLOCKS
from engine.gpu.textures import GpuTexture, Table
from engine.model.color import Color
from engine.render import lights
from engine.render.drawing import MeshDrawer
from engine.render.environment_maps import EnvironmentMaps
from engine.render.lookup import SIZE, albedo_table
from engine.render.shadows import Shadows
from engine.render.views import View
from engine.scene.scene import Scene

_HIDDEN_AT_DISTANCE = -math.log(0.05)  # `Fog.distance` hides 95%.


class Lighting:
    def __init__(self, drawer: MeshDrawer) -> None:
        self._drawer, self._device = drawer, drawer.device
        self._block, self._gather = Buffer(drawer.device), lights.Gatherer()
        self._tables: tuple[Table, Table] | None = None

    def prepare(
        self, scene: Scene, view: View, rows: Ints, shadows: Shadows, height: int, exposure: float
    ) -> list[str]:
        """Fill the Lighting block, offer its textures to the drawer, and give its defines."""
        block = np.zeros((3 + 28 + 16, 4), np.float32)  # As in shaders/lighting.glsl.
        found, inputs = self._gather(scene, view.eye), self._drawer.inputs
        self._drawer.stats.lights = len(found.records)
        defines, cascades = shadows.update(scene, found, view, rows, height, exposure)
        block[3 : 3 + 7 * found.direct] = found.records[: found.direct].reshape(-1, 4)
        block[31:] = cascades.reshape(-1, 4)
        if len(found.records) > found.direct:
            records, masks, block[2, 1:] = lights.listed(
                found.records[found.direct :], view, exposure
            )
            self._tables = self._tables or (Table(self._device), Table(self._device, "rgba32ui"))
            self._tables[0].write(records.reshape(-1, 4))
            self._tables[1].write(masks)
            inputs["u_lights"], inputs["u_light_masks"] = (t.texture for t in self._tables)
        if environment := scene.environment:
            turn = math.radians(environment.rotation)
            block[0, :3] = environment.intensity, math.cos(turn), math.sin(turn)
            defines.append("ENVIRONMENT")
            if environment.panorama is not None:
                maps = self._device.shared(EnvironmentMaps).get(environment.panorama)
                block[0, 3] = maps.cube.levels - 1
                inputs.update(u_environment_map=maps.cube, u_irradiance=maps.irradiance)
                inputs["u_panorama"] = maps.panorama
                defines.append("PANORAMA")
        inputs["u_albedos"] = self._device.shared(_albedo_texture)
        if fog := scene.fog:
            block[1] = *Color.of(fog.color).linear, _HIDDEN_AT_DISTANCE / fog.distance
            block[2, 0] = fog.start
        self._block.write(block)
        self._block.serve_block(BLOCKS.index("Lighting"))
        return defines + found.defines


def _albedo_texture(device: Device) -> GpuTexture:
    return GpuTexture(device, (SIZE, SIZE), "rgba32f", albedo_table())
