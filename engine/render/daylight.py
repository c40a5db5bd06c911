"""A sun's `Atmosphere` as the shaders read it."""

from __future__ import annotations

import math

import numpy as np

from engine.geometry.arrays import Floats
from engine.gpu.device import Device
from engine.gpu.textures import GpuTexture
from engine.model.color import Color
from engine.render import atmosphere
from engine.render.lights import Sun
from engine.scene.environment import Fog

_FOG_ANGLES = np.linspace(0, 1, 9) ** 2  # In half turns from the sun, as in output.glsl.


class Daylight:
    """The sky's table on the GPU, rewritten when the sun climbs or the air changes.

    Each camera that has seen an `Atmosphere` keeps one. `block` is `u_daylight` and `u_horizon` of
    shaders/lighting.glsl.
    """

    def __init__(self, device: Device) -> None:
        self._texels = np.ones(
            ((2 + atmosphere.BLURS) * atmosphere.ROWS, atmosphere.COLUMNS, 4), np.float32
        )
        self.texture = GpuTexture(device, self._texels.shape[1::-1], "rgba16f", self._texels)
        self.block = np.zeros((1 + len(_FOG_ANGLES), 4), np.float32)
        self._shown: object = None
        self._horizon: Floats = np.zeros((len(_FOG_ANGLES), 3))

    def update(self, sun: Sun, fog: Fog | None) -> None:
        height = float(sun.axes[2, 1])
        if self._shown != (shown := (height, sun.air, sun.power)):
            self._shown, air = shown, sun.air
            table = atmosphere.sky_table(height, air.haze, Color.of(air.ground).linear)
            table *= np.array(sun.power, np.float32)
            table[1:] += Color.of(air.night).linear * atmosphere.night_glow()
            self._horizon = atmosphere.horizon(table, height, _FOG_ANGLES)
            self._texels[..., :3] = table.reshape(*self._texels.shape[:2], 3)
            self.texture.write(self._texels)
        self.block[0, :3] = sun.axes[2]
        if fog:  # The usual colour of fog stands for the horizon's own.
            tint = np.divide(Color.of(fog.color).linear, Color.of(Fog().color).linear)
            self.block[1:, :3] = self._horizon * tint

    @staticmethod
    def sky_inputs(sun: Sun) -> dict[str, object]:
        """What the background needs beyond the table: the disc and the stars."""
        height, air = float(sun.axes[2, 1]), sun.air
        # Its colour is that of its upper edge, which is the last to set.
        color = atmosphere.sunlight(max(height, 0.02), air.haze) * sun.power
        darkness = min(max((-height - 0.04) / 0.16, 0.0), 1.0)
        return {
            "u_disc": (*color, math.radians(air.sun_size / 2)),
            "u_to_stars": sun.axes,
            "u_stars": air.stars * darkness**2,
        }
