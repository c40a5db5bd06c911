"""Panoramas on the GPU, blurred once for every roughness."""

from __future__ import annotations

import math
import weakref

import numpy as np

from engine.geometry.arrays import Floats
from engine.gpu.copies import make_mipmaps
from engine.gpu.device import Device
from engine.gpu.targets import Target
from engine.gpu.textures import GpuTexture, Sampled, Sampler, all_levels
from engine.render.program_cache import fill_target, screen

_WIDEST = 4096
_SMALLEST_FACE = 8  # Enough for the widest lobe.
_MATT_FACE = 17  # Odd, so that floors and walls, which face along axes, get a texel of their own.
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
        while pixels.shape[1] > min(_WIDEST, device.capabilities.max_texture_size):
            even = pixels[: len(pixels) // 2 * 2, : pixels.shape[1] // 2 * 2]
            pixels = (even[::2, ::2] + even[1::2, ::2] + even[::2, 1::2] + even[1::2, 1::2]) / 4
        size = pixels.shape[1], pixels.shape[0]
        padded = np.ones((*pixels.shape[:2], 4), np.float32)
        padded[..., :3] = pixels
        flat = GpuTexture(
            device, size, "rgba32f", padded, levels=all_levels(size) if size[0] > 1024 else 1
        )
        make_mipmaps(flat)
        self.panorama: Sampled = flat, Sampler(device, ("repeat", "clamp"), True, True)
        face = min(max(2 ** math.ceil(math.log2(size[0] / 4)), 64), 256)
        self._blur(face, math.log2(size[0] / (4 * face)))
        self.irradiance = self._cube(_MATT_FACE, 1)
        self.irradiance.write_faces(_irradiance(pixels), 0)

    def _cube(self, face: int, levels: int) -> GpuTexture:
        return GpuTexture(self.device, (face, face), "rgba32f", shape="cube", levels=levels)

    def _blur(self, face: int, panorama_level: float) -> None:
        last = int(math.log2(face / _SMALLEST_FACE))
        sharp, self.cube = self._cube(face, face.bit_length()), self._cube(face, last + 1)
        for texture in (sharp, self.cube):
            inputs = {"u_panorama": self.panorama, "u_size": panorama_level}
            self._fill(texture, 0, inputs | {"u_weighted": texture is sharp})
        sharp.make_mipmaps()
        lobe: dict[str, object] = {"u_source": sharp, "u_size": face}
        for level in range(1, last + 1):
            # Wider lobes need more samples, and so do sharper panoramas.
            lobe.update(
                u_roughness=(level / last) ** (4 / 3), u_samples=face // 8 * 3 ** (level - 1)
            )
            self._fill(self.cube, level, lobe, "BLUR")

    def _fill(self, cube: GpuTexture, level: int, inputs: dict[str, object], *defines: str) -> None:
        self.device.mode("off")
        for index, face in enumerate(_FACES):
            target = Target(self.device, [cube], index, level)
            target.use()
            fill_target(self.device, screen("prefilter.frag", *defines), inputs | {"u_face": face})


def _irradiance(pixels: Floats) -> Floats:
    """The cosine lobe summed exactly: a cube's mipmaps give its corners too much weight."""
    if len(pixels) < 32 or pixels.shape[1] < 64:
        pixels = pixels.repeat(-(-32 // len(pixels)), 0).repeat(-(-64 // pixels.shape[1]), 1)
    height, width = pixels.shape[:2]
    rows, columns = np.arange(33) * height // 32, np.arange(65) * width // 64
    areas = np.sin((np.arange(height) + 0.5) * np.pi / height)[:, None, None]
    sums = np.add.reduceat(pixels, columns[:-1], axis=1)
    sums = np.dstack([sums, np.broadcast_to(np.diff(columns), (height, 64))])
    sums = np.add.reduceat(sums * areas, rows[:-1])
    down = (rows[:-1] + rows[1:])[:, None] * np.pi / (2 * height)
    around = (columns[:-1] + columns[1:] - width) * np.pi / width
    parts = np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)
    toward = np.reshape(np.broadcast_arrays(*parts), (3, -1))
    steps = (2 * np.arange(_MATT_FACE) + 1) / _MATT_FACE - 1
    places = np.dstack([*np.meshgrid(steps, steps), np.ones((_MATT_FACE,) * 2)])
    normals = np.einsum("fij,yxj->fyxi", _FACES, places)
    light = np.maximum(normals @ toward, 0) @ sums.reshape(-1, 4)
    return np.asarray(light / light[..., 3:], np.float32)


class EnvironmentMaps:
    """The `EnvironmentMap` of every living panorama. A context has one."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self._maps: dict[int, EnvironmentMap] = {}  # By the id of a panorama, while that lives.

    def get(self, pixels: Floats) -> EnvironmentMap:
        if id(pixels) not in self._maps:
            self._maps[id(pixels)] = EnvironmentMap(self.device, pixels)
            weakref.finalize(pixels, EnvironmentMaps._forget, weakref.ref(self), id(pixels))
        return self._maps[id(pixels)]

    @staticmethod
    def _forget(owner: weakref.ref[EnvironmentMaps], key: int) -> None:
        if maps := owner():
            del maps._maps[key]
