"""Vertex data and the calls that draw it."""

import ctypes
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.gpu.api import gl
from engine.gpu.device import Device, Resource

FIRST_INSTANCE_LOCATION = 12

_EDITED = gl.GL_COPY_WRITE_BUFFER  # Binding a buffer here disturbs no draw.
_TOPOLOGIES = {"triangles": gl.GL_TRIANGLES, "lines": gl.GL_LINES, "points": gl.GL_POINTS}


class Buffer(Resource):
    """Bytes on the GPU: vertices, indices, instances or a uniform block."""

    def __init__(self, device: Device) -> None:
        super().__init__(device, "Buffer")
        self._block, self._capacity = b"", 0

    def fill(self, array: NDArray[Any]) -> None:
        """Give it contents that will not change."""
        array = np.ascontiguousarray(array)
        gl.glBindBuffer(_EDITED, self.name)
        gl.glBufferData(_EDITED, array.nbytes, array.ctypes.data, gl.GL_STATIC_DRAW)

    def write(self, array: NDArray[Any]) -> None:
        """Replace the contents. Draws that are under way keep the old ones."""
        array, size = np.ascontiguousarray(array), array.nbytes or 1
        gl.glBindBuffer(_EDITED, self.name)
        # It keeps its size where it can, since drivers then reuse the memory.
        if not size <= self._capacity <= max(8 * size, 1 << 20):
            self._capacity = size + size // 4
            gl.glBufferData(_EDITED, self._capacity, None, gl.GL_STREAM_DRAW)
        access = gl.GL_MAP_WRITE_BIT | gl.GL_MAP_INVALIDATE_BUFFER_BIT
        if not (address := gl.glMapBufferRange(_EDITED, 0, size, access)):
            raise MemoryError("the GPU is out of memory")
        ctypes.memmove(address, array.ctypes.data, array.nbytes)
        gl.glUnmapBuffer(_EDITED)

    def serve_block(self, binding: int, contents: bytes) -> None:
        """Be the source of a uniform block."""
        gl.glBindBufferBase(gl.GL_UNIFORM_BUFFER, binding, self.name)
        if contents != self._block:
            self._block = contents
            gl.glBufferData(gl.GL_UNIFORM_BUFFER, len(contents), contents, gl.GL_STREAM_DRAW)


class InstanceBuffer:
    """Four vec4s for each instance: three rows of a 4x4 matrix, and then its tags.

    Matrices can thus come straight from where they are kept, and tags need not come again.
    """

    def __init__(self, device: Device) -> None:
        self.matrices, self.tags = Buffer(device), Buffer(device)
        self._held: tuple[object, object] = None, None

    def hold(self, matrices: NDArray[Any], tags: NDArray[Any]) -> None:
        """Write whichever of (n, 4, 4) and (n, 4) float32 is not the very array written last."""
        if matrices is not self._held[0]:
            self.matrices.write(matrices)
        if tags is not self._held[1]:
            self.tags.write(tags)
        self._held = matrices, tags


class Geometry(Resource):
    """A vertex array with its buffers: float attributes by location, and indices."""

    def __init__(
        self,
        device: Device,
        attributes: Mapping[int, NDArray[Any]],
        indices: NDArray[Any],
        topology: str = "triangles",
    ) -> None:
        super().__init__(device, "VertexArray")
        self._mode, self._count = _TOPOLOGIES[topology], indices.size
        self.form = {at: array.shape[1] for at, array in attributes.items()}, topology
        self._instances: tuple[InstanceBuffer, int] | None = None
        self._has_base_instance = "GL_ARB_base_instance" in device.capabilities.extensions
        self._corners = indices
        self._edges: Buffer | None = None
        self._vertices, self._indices = Buffer(device), Buffer(device)
        self._vertices.fill(np.hstack(list(attributes.values()), dtype=np.float32))
        gl.glBindVertexArray(self.name)
        point_at_vertices(self._vertices, self.form[0])
        self._indices.fill(indices.astype(np.uint32, copy=False))
        gl.glBindBuffer(gl.GL_ELEMENT_ARRAY_BUFFER, self._indices.name)

    def draw(self, instances: InstanceBuffer | None = None, first: int = 0, count: int = 1) -> None:
        """Draw `count` copies, each with its own four vec4s from `instances`."""
        device = self.device
        most = device.burst // (self._count or 1) + 1
        if count > most and device.burst and not device.reads_instance_id:
            for start in range(0, count, most):
                self.draw(instances, first + start, min(most, count - start))
            return
        gl.glBindVertexArray(self.name)
        base = first if self._has_base_instance else 0  # Without that, the attributes move instead.
        if instances and self._instances != (instances, first - base):
            self._point_at(instances, first - base)
        if (
            device.capabilities.es
            and device.emulation == "wireframe"
            and self._mode == gl.GL_TRIANGLES
        ):
            self._draw_edges(count)
        elif base:
            gl.glDrawElementsInstancedBaseInstance(
                self._mode, self._count, gl.GL_UNSIGNED_INT, None, count, base
            )
        else:
            gl.glDrawElementsInstanced(self._mode, self._count, gl.GL_UNSIGNED_INT, None, count)
        if device.burst:
            device.count_corners(count * self._count)

    def _point_at(self, instances: InstanceBuffer, first: int) -> None:
        for part, (stride, offset) in enumerate(((64, 0), (64, 16), (64, 32), (16, 0))):
            if not offset:
                source = instances.tags if part else instances.matrices
                gl.glBindBuffer(gl.GL_ARRAY_BUFFER, source.name)
            location, offset = FIRST_INSTANCE_LOCATION + part, first * stride + offset
            gl.glVertexAttribPointer(location, 4, gl.GL_FLOAT, False, stride, offset)
            if self._instances is None:
                gl.glEnableVertexAttribArray(location)
                gl.glVertexAttribDivisor(location, 1)
        self._instances = instances, first

    def _draw_edges(self, count: int) -> None:
        if self._edges is None:
            self._edges = Buffer(self.device)
            ends = self._corners.reshape(-1, 3)[:, (0, 1, 1, 2, 2, 0)]
            self._edges.fill(ends.astype(np.uint32))
        gl.glBindBuffer(gl.GL_ELEMENT_ARRAY_BUFFER, self._edges.name)
        gl.glDrawElementsInstanced(gl.GL_LINES, 2 * self._count, gl.GL_UNSIGNED_INT, None, count)
        gl.glBindBuffer(gl.GL_ELEMENT_ARRAY_BUFFER, self._indices.name)


def point_at_vertices(vertices: Buffer, widths: Mapping[int, int]) -> None:
    """Have the bound vertex array read interleaved floats, so many for each location.

    All meshes of one layout then have the same offsets, which drivers compile into shaders.
    """
    gl.glBindBuffer(gl.GL_ARRAY_BUFFER, vertices.name)
    stride, offset = 4 * sum(widths.values()), 0
    for location, width in widths.items():
        gl.glEnableVertexAttribArray(location)
        gl.glVertexAttribPointer(location, width, gl.GL_FLOAT, False, stride, offset)
        offset += 4 * width


def screen_triangle(device: Device) -> Geometry:
    """One triangle that covers the target."""
    return Geometry(device, {0: np.array([(-1, -1), (3, -1), (-1, 3)])}, np.arange(3))
