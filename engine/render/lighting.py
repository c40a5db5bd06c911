"""Everything that lights one camera's picture, made ready for the shaders."""

from __future__ import annotations

import math
import pkgutil

import numpy as np

from engine.gpu.buffers import Buffer
from engine.gpu.device import Device
from engine.gpu.programs import BLOCKS
from engine.gpu.textures import GpuTexture, Sampler, Table
from engine.model.color import Color
from engine.render import lights
from engine.render.context import FrameContext

_HIDDEN_AT_DISTANCE = -math.log(0.05)  # `Fog.distance` hides 95%.


def prepare_lighting(frame: FrameContext) -> None:
    """Draw stale shadow maps, and fill the View and Lighting blocks for the later passes."""
    frame.kept(_Lighting).prepare(frame)
    frame.drawer.look_from(frame.view, frame.size, frame.camera.exposure, frame.world.time)


class _Lighting:
    def __init__(self, device: Device) -> None:
        self._device, self._block, self._gather = device, Buffer(device), lights.Gatherer()
        self._tables: tuple[Table, Table] | None = None

    def prepare(self, frame: FrameContext) -> None:
        scene, view, textures = frame.world, frame.view, frame.textures
        block = np.zeros((3 + 32 + 40 + 11, 4), np.float32)  # As in shaders/lighting.glsl.
        found = self._gather(scene, view.eye)
        frame.drawer.stats.lights = len(found.records)
        defines = []
        if found.shadowed and len(frame.visible.rows):
            from engine.render.shadows import Shadows

            defines = frame.kept(Shadows).update(frame, found, block[35:75].reshape(4, -1, 4))
            defines += self._soften(frame, found)
        block[3 : 3 + 8 * found.direct] = found.records[: found.direct].reshape(-1, 4)
        if len(found.records) > found.direct:
            records, masks, block[2, 1:] = lights.listed(
                found.records[found.direct :], view, frame.camera.exposure
            )
            self._tables = self._tables or (Table(self._device), Table(self._device, "rgba32ui"))
            self._tables[0].write(records.reshape(-1, 4))
            self._tables[1].write(masks)
            textures.lights, textures.light_masks = (t.texture for t in self._tables)
        if environment := scene.environment:
            turn = math.radians(environment.rotation)
            block[0, :3] = environment.intensity, math.cos(turn), math.sin(turn)
            defines.append("ENVIRONMENT")
            if environment.ambient is not None:
                block[75, :3] = environment.ambient.linear
                defines.append("AMBIENT")
            if found.sun:
                from engine.render.daylight import Daylight

                (daylight := frame.kept(Daylight)).update(found.sun, scene.fog)
                block[76:], textures.atmosphere = daylight.block, daylight.texture
                defines.append("ATMOSPHERE")
            elif environment.panorama is not None:
                from engine.render.environment_maps import EnvironmentMaps

                maps = self._device.shared(EnvironmentMaps).get(environment.panorama)
                block[0, 3] = maps.cube.levels - 1
                textures.environment_map, textures.irradiance = maps.cube, maps.irradiance
                textures.panorama = maps.panorama
                defines.append("PANORAMA")
        textures.albedos = self._device.shared(_albedo_texture)
        if fog := scene.fog:
            block[1] = *Color.of(fog.color).linear, _HIDDEN_AT_DISTANCE / fog.distance
            block[2, 0] = fog.start
        self._block.serve_block(BLOCKS.index("Lighting"), block.tobytes())
        frame.lighting = (*defines, *found.defines)
        if scene.indirect_light:
            from engine.render.indirect.drawing import ProbeVolume

            frame.kept(ProbeVolume).prepare(frame, lambda: self._gather(scene, np.zeros(3)))

    def _soften(self, frame: FrameContext, found: lights.Lights) -> list[str]:
        """Lights that have a size read their shadow maps' depths too. Returns the defines."""
        textures, defines = frame.textures, []
        sizes = found.records[:, lights.FALLOFF, 3] * found.columns["shadows"]
        if textures.sun_shadows and sizes[: found.suns].any():
            textures.sun_depths = textures.sun_shadows, self._device.shared(_plain_sampler)
            defines.append("SOFT_SUNS")
        if textures.lamp_shadows and sizes[found.suns :].any():
            textures.lamp_depths = textures.lamp_shadows, self._device.shared(_plain_sampler)
            defines.append("SOFT_LAMPS")
        return defines


def _plain_sampler(device: Device) -> Sampler:
    return Sampler(device, ("clamp", "clamp"), smooth=False, mipmaps=False)


def _albedo_texture(device: Device) -> GpuTexture:
    table = np.frombuffer(pkgutil.get_data("engine.shaders", "albedos.f32") or b"", "<f4")
    return GpuTexture(device, (32, 32), "rgba32f", table.reshape(32, 32, 4))
