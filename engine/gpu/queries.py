"""Using what the GPU finds without waiting for it. ES 3.0 can do neither."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from engine.gpu.api import gl
from engine.gpu.buffers import Buffer
from engine.gpu.device import Device, Resource
from engine.gpu.linking import integers
from engine.gpu.targets import Target


class Condition(Resource):
    """Whether some draws left any fragment. The GPU keeps the answer, and skips others by it."""

    def __init__(self, device: Device) -> None:
        super().__init__(device, "Query")

    @contextmanager
    def measured(self) -> Iterator[None]:
        gl.glBeginQuery(gl.GL_ANY_SAMPLES_PASSED, self.name)
        try:
            yield
        finally:
            gl.glEndQuery(gl.GL_ANY_SAMPLES_PASSED)

    @contextmanager
    def required(self) -> Iterator[None]:
        """Draws in here are skipped if none was left. Upload nothing that needs drawing."""
        gl.glBeginConditionalRender(self.name, gl.GL_QUERY_WAIT)
        try:
            yield
        finally:
            gl.glEndConditionalRender()


class LateRead(Resource):
    """A copy of a one-byte target that arrives some frames after it was asked for."""

    def __init__(self, device: Device) -> None:
        super().__init__(device, "Query")
        self._buffer = Buffer(device)
        self.pending = 0  # Bytes.

    def start(self, target: Target) -> None:
        self.pending = target.size[0] * target.size[1]
        target.use()
        gl.glBindBuffer(gl.GL_PIXEL_PACK_BUFFER, self._buffer.name)
        gl.glBufferData(gl.GL_PIXEL_PACK_BUFFER, self.pending, None, gl.GL_STREAM_READ)
        gl.glBeginQuery(gl.GL_TIME_ELAPSED, self.name)  # It has a result once the copy is done.
        gl.glReadPixels(0, 0, *target.size, gl.GL_RED, gl.GL_UNSIGNED_BYTE, None)
        gl.glEndQuery(gl.GL_TIME_ELAPSED)
        gl.glBindBuffer(gl.GL_PIXEL_PACK_BUFFER, 0)

    def take(self) -> NDArray[np.uint8] | None:
        """The bytes, once, if they have come."""
        done = integers(0)
        if self.pending:
            gl.glGetQueryObjectiv(self.name, gl.GL_QUERY_RESULT_AVAILABLE, done)
        if not done[0]:
            return None
        pixels, self.pending = np.zeros(self.pending, np.uint8), 0
        gl.glBindBuffer(gl.GL_COPY_WRITE_BUFFER, self._buffer.name)
        gl.glGetBufferSubData(gl.GL_COPY_WRITE_BUFFER, 0, pixels.size, pixels.ctypes.data)
        return pixels
