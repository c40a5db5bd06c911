"""Panoramas on the GPU, blurred once for every roughness."""

from __future__ import annotations

import math
import weakref

import numpy as np

from engine.geometry.arrays import Floats
from engine.gpu.device import Device
from engine.gpu.targets import Target
from engine.gpu.textures import GpuTexture, Sampled, Sampler, all_levels
from engine.render.lookup import SIZE, albedo_table
from engine.render.program_cache import fill_target, screen
from engine.render.sky import default_panorama
from engine.scene.environment import Environment

_WIDEST = 4096
_SMALLEST_FACE = 8  # Enough for the cosine lobe of the last level.
# GL's cube faces: the directions in which s and t grow, and the face's own.
_FACES = np.array([
    [(0, 0, -1), (0, -1, 0), (1, 0, 0)], [(0, 0, 1), (0, -1, 0), (-1, 0, 0)],
    [(1, 0, 0), (0, 0, 1), (0, 1, 0)], [(1, 0, 0), (0, 0, -1), (0, -1, 0)],
    [(1, 0, 0), (0, -1, 0), (0, 0, 1)], [(-1, 0, 0), (0, -1, 0), (0, 0, -1)],
]).transpose(0, 2, 1)  # fmt: skip


class EnvironmentMap:
    """Level i of `cube` is the panorama under a GGX lobe of roughness (i / last) ** (4 / 3)."""

    def __init__(self, device: Device, pixels: Floats) -> None:
        self.device = device
        while pixels.shape[1] > min(_WIDEST, device.max_texture_size):
            even = pixels[: len(pixels) // 2 * 2, : pixels.shape[1] // 2 * 2]
            pixels = (even[::2, ::2] + even[1::2, ::2] + even[::2, 1::2] + even[1::2, 1::2]) / 4
        size = pixels.shape[1], pixels.shape[0]
        padded = np.ones((*pixels.shape[:2], 4), np.float32)
        padded[..., :3] = pixels
        flat = GpuTexture(
            device, size, "rgba32f", padded, levels=all_levels(size) if size[0] > 1024 else 1
        )
        flat.make_mipmaps()
        self.panorama: Sampled = flat, Sampler(device, ("repeat", "clamp"), True, True, 1)
        face = min(max(2 ** math.ceil(math.log2(size[0] / 4)), 64), 256)
        self.cube = self._blurred(face, math.log2(size[0] / (4 * face)))

    def _blurred(self, face: int, panorama_level: float) -> GpuTexture:
        size, last = (face, face), int(math.log2(face / _SMALLEST_FACE))
        sharp = GpuTexture(self.device, size, "rgba32f", shape="cube", levels=all_levels(size))
        cube = GpuTexture(self.device, size, "rgba32f", shape="cube", levels=last + 1)
        for texture in (sharp, cube):
            self._fill(texture, 0, {"u_panorama": self.panorama, "u_size": panorama_level})
        sharp.make_mipmaps()
        for level in range(1, last + 1):
            # Wider lobes need more samples, and so do sharper panoramas.
            samples = int(face / 8 * 3 ** (level - 1))
            lobe = {"u_roughness": (level / last) ** (4 / 3), "u_samples": samples}
            self._fill(cube, level, {"u_source": sharp, "u_size": face, **lobe}, "BLUR")
        return cube

    def _fill(self, cube: GpuTexture, level: int, inputs: dict[str, object], *defines: str) -> None:
        self.device.mode("off")
        for index, face in enumerate(_FACES):
            target = Target(self.device, [cube], index, level)
            target.use()
            fill_target(self.device, screen("prefilter.frag", *defines), inputs | {"u_face": face})


class EnvironmentMaps:
    def __init__(self, device: Device) -> None:
        self.device = device
        self._maps: dict[int, EnvironmentMap] = {}  # By the id of a panorama, while that lives.

    def get(self, environment: Environment) -> EnvironmentMap:
        pixels = default_panorama() if environment.panorama is None else environment.panorama
        if id(pixels) not in self._maps:
            self._maps[id(pixels)] = EnvironmentMap(self.device, pixels)
            weakref.finalize(pixels, EnvironmentMaps._forget, weakref.ref(self), id(pixels))
        return self._maps[id(pixels)]

    @staticmethod
    def _forget(owner: weakref.ref[EnvironmentMaps], key: int) -> None:
        if maps := owner():
            del maps._maps[key]


def albedo_texture(device: Device) -> GpuTexture:
    return GpuTexture(device, (SIZE, SIZE), "rgba32f", albedo_table())
