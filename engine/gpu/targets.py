"""Things to draw on."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.gpu.api import gl
from engine.gpu.buffers import Buffer
from engine.gpu.device import Device, Rectangle, Resource
from engine.gpu.linking import integers
from engine.gpu.textures import FORMATS, GpuTexture, MultisampledTexture, stored_format

_DTYPES = {gl.GL_UNSIGNED_BYTE: np.uint8, gl.GL_UNSIGNED_INT: np.uint32, gl.GL_FLOAT: np.float32}
_CHANNELS = {gl.GL_RED: 1, gl.GL_RG_INTEGER: 2}


class Renderbuffer(Resource):
    """An attachment that shaders cannot read. `samples` comes from `Device.sample_count`."""

    def __init__(
        self, device: Device, size: tuple[int, int], format: str, samples: int = 1
    ) -> None:
        super().__init__(device, "Renderbuffer")
        format = stored_format(device, format, smooth=False, drawn_on=True)
        self.size, self.format, self.samples = size, format, samples
        gl.glBindRenderbuffer(gl.GL_RENDERBUFFER, self.name)
        count = samples if samples > 1 else 0
        gl.glRenderbufferStorageMultisample(gl.GL_RENDERBUFFER, count, FORMATS[format][0], *size)


def multisampled(
    device: Device, size: tuple[int, int], format: str, samples: int
) -> GpuTexture | Renderbuffer:
    """A colour attachment for `copies.resolve` to average."""
    kind = Renderbuffer if device.capabilities.es else MultisampledTexture
    return kind(device, size, format, samples)


class Target(Resource):
    """A framebuffer on textures or renderbuffers; `layer` is of an array or a cube."""

    def __init__(
        self,
        device: Device,
        attachments: Sequence[GpuTexture | Renderbuffer],
        layer: int = 0,
        level: int = 0,
    ) -> None:
        super().__init__(device, "Framebuffer")
        self.attachments = attachments
        self.form = [(part.format, part.samples) for part in attachments]
        width, height = attachments[0].size
        self.size = max(width >> level, 1), max(height >> level, 1)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self.name)
        colors: list[int] = []
        for part in attachments:
            point = gl.GL_DEPTH_ATTACHMENT
            if not part.format.startswith("depth"):
                point = gl.GL_COLOR_ATTACHMENT0 + len(colors)
                colors.append(point)
            if isinstance(part, Renderbuffer):
                gl.glFramebufferRenderbuffer(
                    gl.GL_FRAMEBUFFER, point, gl.GL_RENDERBUFFER, part.name
                )
            elif part.shape == "array":
                gl.glFramebufferTextureLayer(gl.GL_FRAMEBUFFER, point, part.name, level, layer)
            else:
                gl.glFramebufferTexture2D(
                    gl.GL_FRAMEBUFFER, point, part.face(layer), part.name, level
                )
        self._colors, self._has_depth = len(colors), len(colors) < len(attachments)
        colors = colors or [gl.GL_NONE]
        gl.glDrawBuffers(len(colors), integers(*colors))
        gl.glReadBuffer(colors[0])
        if gl.glCheckFramebufferStatus(gl.GL_FRAMEBUFFER) != gl.GL_FRAMEBUFFER_COMPLETE:
            raise MemoryError(f"this GPU cannot draw on a target of {width}x{height}")

    def use(self) -> None:
        self.device.draw_on(self.name, self.size)

    def clear(self, color: Sequence[float] | None = (0, 0, 0, 0), depth: bool = True) -> None:
        """Use it, with depth at its farthest and, unless that is None, all of one linear colour."""
        self.use()
        self.device.mode("write")
        parts = gl.GL_DEPTH_BUFFER_BIT * (depth and self._has_depth)
        if color is not None and self.attachments[0].format.endswith("ui"):
            gl.glClearBufferuiv(gl.GL_COLOR, 0, integers(*map(int, color)))
        elif color is not None and self._colors:
            gl.glClearColor(*color)
            parts |= gl.GL_COLOR_BUFFER_BIT
        gl.glClear(parts)

    def copy_to(
        self, other: Target, box: Rectangle | None = None, attachment: int = 0, smooth: bool = False
    ) -> None:
        """Copy one colour attachment, averaging its samples, onto all or part of another target."""
        x, y, width, height = box or (0, 0, *other.size)
        self.blit(other.name, (x, y, x + width, y + height), attachment, smooth)

    def copy_depth_to(self, other: Target, shift: tuple[int, int] = (0, 0)) -> None:
        """Onto a target of the same size and format, moved by whole pixels."""
        (x, y), (width, height) = shift, self.size
        corners = max(x, 0), max(y, 0), width + min(x, 0), height + min(y, 0)
        source = corners[0] - x, corners[1] - y, corners[2] - x, corners[3] - y
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self.name)
        gl.glBindFramebuffer(gl.GL_DRAW_FRAMEBUFFER, other.name)
        gl.glBlitFramebuffer(*source, *corners, gl.GL_DEPTH_BUFFER_BIT, gl.GL_NEAREST)

    def blit(
        self, name: int, corners: Rectangle, attachment: int = 0, smooth: bool = False
    ) -> None:
        """Copy onto the framebuffer of this name, between two corners."""
        self.device.encode_srgb(False)  # GL 4.2 and 4.3 would encode without having decoded.
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self.name)
        gl.glBindFramebuffer(gl.GL_DRAW_FRAMEBUFFER, name)
        gl.glReadBuffer(gl.GL_COLOR_ATTACHMENT0 + attachment)
        filter = gl.GL_LINEAR if smooth else gl.GL_NEAREST
        gl.glBlitFramebuffer(0, 0, *self.size, *corners, gl.GL_COLOR_BUFFER_BIT, filter)
        self.device.encode_srgb(True)

    def read(self) -> NDArray[Any]:
        """The first attachment as (height, width, channels), top row first."""
        return Readback(self).pixels()

    @cached_property
    def _copies(self) -> Iterator[Buffer]:
        return itertools.cycle([Buffer(self.device), Buffer(self.device)])


class Readback:
    """A target's first attachment, on its way to an array. Use it with the context current.

    Call `settle` before the target is drawn on again. With `early`, a GPU copies it to one of two
    buffers as it goes on, so that one more frame can be drawn before `pixels` waits for this one.
    """

    def __init__(self, target: Target, early: bool = False) -> None:
        can = target.device.capabilities
        _, layout, self._kind = FORMATS[target.attachments[0].format]
        self._channels = read = _CHANNELS.get(layout, 4)
        if can.es:  # It promises to read only all four.
            layout, read = gl.GL_RGBA_INTEGER if self._kind == gl.GL_UNSIGNED_INT else gl.GL_RGBA, 4
        self._target, self._layout, self._arrived = target, layout, False
        self._pixels = np.empty((target.size[1], target.size[0], read), _DTYPES[self._kind])
        self._buffer = None
        if early and not (can.software or can.es):  # A software driver would wait here.
            self._buffer = next(target._copies)
            gl.glBindBuffer(gl.GL_PIXEL_PACK_BUFFER, self._buffer.name)
            gl.glBufferData(gl.GL_PIXEL_PACK_BUFFER, self._pixels.nbytes, None, gl.GL_STREAM_READ)
            self._read_to(None)
            gl.glBindBuffer(gl.GL_PIXEL_PACK_BUFFER, 0)
        if early:
            gl.glFlush()

    def _read_to(self, address: int | None) -> None:
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._target.name)
        gl.glReadBuffer(gl.GL_COLOR_ATTACHMENT0)
        gl.glReadPixels(0, 0, *self._target.size, self._layout, self._kind, address)

    def settle(self) -> None:
        if not self._buffer:
            self.pixels()

    def pixels(self) -> NDArray[Any]:
        """(height, width, channels), top row first."""
        if not self._arrived:
            pixels, self._arrived = self._pixels, True
            if self._buffer:
                gl.glBindBuffer(gl.GL_COPY_WRITE_BUFFER, self._buffer.name)
                gl.glGetBufferSubData(gl.GL_COPY_WRITE_BUFFER, 0, pixels.nbytes, pixels.ctypes.data)
            else:
                self._read_to(pixels.ctypes.data)
            self._pixels = np.ascontiguousarray(pixels[..., : self._channels])
        return self._pixels


class Image(Target):
    """A target that later passes can sample."""

    def __init__(
        self, device: Device, size: tuple[int, int], format: str, *extra: Renderbuffer, **how: Any
    ) -> None:
        self.texture = GpuTexture(device, size, format, **how)
        super().__init__(device, [self.texture, *extra])
