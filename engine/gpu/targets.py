"""Things to draw on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.gpu.api import gl
from engine.gpu.device import Device, Rectangle, Resource
from engine.gpu.textures import FORMATS, GpuTexture


class Renderbuffer(Resource):
    def __init__(
        self, device: Device, size: tuple[int, int], format: str, samples: int = 1
    ) -> None:
        super().__init__(device, "Renderbuffer")
        self.size, self.format, self.samples = size, format, samples
        gl.glBindRenderbuffer(gl.GL_RENDERBUFFER, self.name)
        count = samples if samples > 1 else 0
        gl.glRenderbufferStorageMultisample(gl.GL_RENDERBUFFER, count, FORMATS[format][0], *size)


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
        self._attachments = attachments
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
        gl.glDrawBuffers(len(colors), (gl.GLenum * len(colors))(*colors))
        gl.glReadBuffer(colors[0])
        if gl.glCheckFramebufferStatus(gl.GL_FRAMEBUFFER) != gl.GL_FRAMEBUFFER_COMPLETE:
            raise MemoryError(f"this GPU cannot draw on a target of {width}x{height}")

    def use(self) -> None:
        self.device.draw_on(self.name, self.size)

    def clear(self, color: Sequence[float] | None = (0, 0, 0, 0)) -> None:
        """Use it, with depth at its farthest and, unless that is None, all of one linear colour."""
        self.use()
        self.device.mode("write")
        parts = gl.GL_DEPTH_BUFFER_BIT * self._has_depth
        if color is not None and self._colors:
            gl.glClearColor(*color)
            parts |= gl.GL_COLOR_BUFFER_BIT
        gl.glClear(parts)

    def copy_to(self, other: Target, box: Rectangle | None = None, attachment: int = 0) -> None:
        """Copy one colour attachment, averaging its samples, onto all or part of another target."""
        x, y, width, height = box or (0, 0, *other.size)
        self._blit(other.name, (x, y, x + width, y + height), attachment)

    def show(self, size: tuple[int, int]) -> None:
        """Copy onto the window's back buffer, which is bottom row first."""
        self.device.encode_srgb(False)
        self._blit(0, (0, size[1], size[0], 0), 0, smooth=size != self.size)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, 0)

    def _blit(self, name: int, corners: Rectangle, attachment: int, smooth: bool = False) -> None:
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self.name)
        gl.glBindFramebuffer(gl.GL_DRAW_FRAMEBUFFER, name)
        gl.glReadBuffer(gl.GL_COLOR_ATTACHMENT0 + attachment)
        filter = gl.GL_LINEAR if smooth else gl.GL_NEAREST
        gl.glBlitFramebuffer(0, 0, *self.size, *corners, gl.GL_COLOR_BUFFER_BIT, filter)

    def read(self) -> NDArray[Any]:
        """The first attachment as (height, width, channels), top row first."""
        _, layout, kind = FORMATS[self._attachments[0].format]
        channels = {gl.GL_RED: 1, gl.GL_RG: 2}.get(layout, 4)
        dtype = np.uint8 if kind == gl.GL_UNSIGNED_BYTE else np.float32
        pixels = np.empty((self.size[1], self.size[0], channels), dtype)
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self.name)
        gl.glReadBuffer(gl.GL_COLOR_ATTACHMENT0)
        gl.glReadPixels(0, 0, *self.size, layout, kind, pixels.ctypes.data)
        return pixels


class Image(Target):
    """A target that later passes can sample."""

    def __init__(
        self, device: Device, size: tuple[int, int], format: str, *extra: Renderbuffer, **how: Any
    ) -> None:
        self.texture = GpuTexture(device, size, format, **how)
        super().__init__(device, [self.texture, *extra])
