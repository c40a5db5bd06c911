"""Compiling on another thread, so that the driver's disk cache has a shader before it is needed.

Drivers specialise a shader at its first draw, for the formats and state of that draw. So a
warm-up draws with it once, in a context of its own, on tiny stand-ins of the same formats.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from engine.gpu.buffers import Buffer, Geometry, InstanceBuffer
from engine.gpu.device import Device
from engine.gpu.egl import EglContext, open_egl_context
from engine.gpu.programs import BLOCKS, Program
from engine.gpu.targets import Renderbuffer, Target
from engine.gpu.textures import GpuTexture, Sampled, Sampler


class DrawState(NamedTuple):
    """What a driver specialises a draw for, described without the objects of its context."""

    textures: dict[str, tuple[Any, Any]]  # The forms of a texture and of its sampler, if any.
    geometry: tuple[dict[int, int], str]
    target: list[tuple[str, int]]
    blend: bool

    @staticmethod
    def of(inputs: Mapping[str, Any], geometry: Geometry, target: Target, blend: bool) -> DrawState:
        textures: dict[str, tuple[Any, Any]] = {}
        for name, value in inputs.items():
            if isinstance(value, GpuTexture):
                textures[name] = _tiny(value), None
            elif isinstance(value, tuple) and isinstance(value[0], GpuTexture):
                textures[name] = _tiny(value[0]), value[1].form
        return DrawState(textures, geometry.form, target.form, blend)


class ShaderWarmup:
    """A thread with an EGL context, so for Linux alone. A window's renderer owns and closes it."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "shader-warmup")
        self._opened: tuple[EglContext, Device] | None = None

    def start(self, sources: Callable[[], list[str]], state: DrawState) -> Future[None]:
        """A warm-up that fails has only lost time, so nobody need ask for the result."""
        return self._thread.submit(self._warm_up, sources, state)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        if self._opened:
            self._opened[0].close()

    def _warm_up(self, sources: Callable[[], list[str]], state: DrawState) -> None:
        if self._opened is None:
            context = open_egl_context()
            self._opened = context, Device(context.native)
        device = self._opened[1]
        with device.active():
            _draw(device, sources(), state)
        time.sleep(0.01)  # The driver writes its cache in the background.


def _draw(device: Device, sources: list[str], state: DrawState) -> None:
    program, zeros = Program(device, *sources), Buffer(device)
    for binding in range(len(BLOCKS)):
        zeros.serve_block(binding, bytes(4096))
    widths, topology = state.geometry
    attributes = {location: np.zeros((6, width)) for location, width in widths.items()}
    geometry = Geometry(device, attributes, np.arange(6), topology)
    target = Target(device, [Renderbuffer(device, (4, 4), *form) for form in state.target])
    inputs = {name: _stand_in(device, *state.textures[name]) for name in program.units}
    target.clear()
    device.mode("test" if state.blend else "write", state.blend)
    device.faces("front")
    program.use(inputs)
    instances = InstanceBuffer(device)
    instances.hold(np.zeros((1, 4, 4), np.float32), np.zeros((1, 4), np.float32))
    geometry.draw(instances)


def _tiny(texture: GpuTexture) -> tuple[Any, ...]:
    """Of its size, only whether the sides are powers of two can matter to a driver."""
    size = tuple(4 if side.bit_count() == 1 else 5 for side in texture.size)
    return size, texture.format, texture.shape, min(texture.levels, 3), texture.smooth


def _stand_in(device: Device, texture: Any, sampler: Any) -> Sampled:
    size, format, shape, levels, smooth = texture
    tiny = GpuTexture(device, size, format, shape=shape, levels=levels, smooth=smooth)
    return (tiny, Sampler(device, *sampler)) if sampler else tiny
