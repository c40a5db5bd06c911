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
_SMALLEST_FACE = 8  # Enough for the widest lobe.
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
        self._blur(face, math.log2(size[0] / (4 * face)))

    def _cube(self, face: int, levels: int) -> GpuTexture:
        return GpuTexture(self.device, (face, face), "rgba32f", shape="cube", levels=levels)

    def _blur(self, face: int, panorama_level: float) -> None:
        last = int(math.log2(face / _SMALLEST_FACE))
        sharp, self.cube = self._cube(face, face.bit_length()), self._cube(face, last + 1)
        for texture in (sharp, self.cube):
            self._fill(texture, 0, {"u_panorama": self.panorama, "u_size": panorama_level})
        sharp.make_mipmaps()
        lobe: dict[str, object] = {"u_source": sharp, "u_size": face, "u_diffuse": False}
        for level in range(1, last + 1):
            # Wider lobes need more samples, and so do sharper panoramas.
            lobe.update(
                u_roughness=(level / last) ** (4 / 3), u_samples=face // 8 * 3 ** (level - 1)
            )
            self._fill(self.cube, level, lobe, "BLUR")
        self.irradiance = self._cube(face // 32 + _SMALLEST_FACE, 1)
        self._fill(self.irradiance, 0, lobe | {"u_diffuse": True, "u_samples": 3 * face}, "BLUR")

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
