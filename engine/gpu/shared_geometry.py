"""Many meshes in one vertex array, so that one call can draw any choice of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.gpu.api import gl
from engine.gpu.buffers import Buffer, point_at_vertices
from engine.gpu.device import Device, Resource


class SharedGeometry(Resource):
    """Room for so many vertices of these attribute widths, and so many corners of triangles."""

    def __init__(
        self, device: Device, widths: Mapping[int, int], vertices: int, corners: int
    ) -> None:
        super().__init__(device, "VertexArray")
        self._room, self._used = np.array([vertices, corners]), np.zeros(2, int)
        self._vertices, self._indices = Buffer(device), Buffer(device)
        self._stride = 4 * sum(widths.values())
        gl.glBindVertexArray(self.name)
        for target, buffer, size in (
            (gl.GL_ARRAY_BUFFER, self._vertices, vertices * self._stride),
            (gl.GL_ELEMENT_ARRAY_BUFFER, self._indices, corners * 4),
        ):
            gl.glBindBuffer(target, buffer.name)
            gl.glBufferData(target, size, None, gl.GL_STATIC_DRAW)
        point_at_vertices(self._vertices, widths)

    def add(self, vertices: NDArray[Any], indices: NDArray[Any]) -> int | None:
        """Append interleaved float32 vertices. Returns their first corner, or None if full."""
        (vertex, corner), used = (
            self._used.tolist(),
            np.add(self._used, (len(vertices), indices.size)),
        )
        if (used > self._room).any():
            return None
        self._used = used
        gl.glBindVertexArray(self.name)
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._vertices.name)
        for target, start, array in (
            (gl.GL_ARRAY_BUFFER, vertex * self._stride, np.ascontiguousarray(vertices, np.float32)),
            (
                gl.GL_ELEMENT_ARRAY_BUFFER,
                corner * 4,
                np.ascontiguousarray(indices + vertex, np.uint32),
            ),
        ):
            gl.glBufferSubData(target, start, array.nbytes, array.ctypes.data)
        return int(corner)

    def draw(self, firsts: NDArray[Any], counts: NDArray[Any]) -> None:
        """Draw these runs of corners."""
        starts, counts = 4 * firsts.astype(np.intp), counts.astype(np.int32)
        gl.glBindVertexArray(self.name)
        if not self.device.capabilities.es:
            call = gl.glMultiDrawElements
        elif "GL_EXT_multi_draw_arrays" in self.device.capabilities.extensions:
            call = gl.glMultiDrawElementsEXT
        else:
            for start, count in zip(starts.tolist(), counts.tolist(), strict=True):
                gl.glDrawElementsInstanced(gl.GL_TRIANGLES, count, gl.GL_UNSIGNED_INT, start, 1)
            return
        call(
            gl.GL_TRIANGLES, counts.ctypes.data, gl.GL_UNSIGNED_INT, starts.ctypes.data, len(starts)
        )
