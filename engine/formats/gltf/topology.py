"""Index lists for every way that glTF joins vertices."""

import numpy as np

from engine.formats.gltf import schema
from engine.geometry.arrays import Ints
from engine.model.mesh import Topology


def as_list(indices: Ints, mode: int) -> tuple[Topology, Ints]:
    """Separate (m, corners) points, lines or triangles, from the (n,) indices of any mode."""
    if mode == schema.POINTS:
        return "points", indices[:, None]
    if mode == schema.LINES:
        return "lines", indices[: len(indices) // 2 * 2].reshape(-1, 2)
    if mode in (schema.LINE_LOOP, schema.LINE_STRIP):
        lines = np.stack([indices, np.roll(indices, -1)], axis=1)
        return "lines", lines if mode == schema.LINE_LOOP else lines[:-1]
    if mode == schema.TRIANGLES:
        return "triangles", indices[: len(indices) // 3 * 3].reshape(-1, 3)
    triangles = np.stack([indices[:-2], indices[1:-1], indices[2:]], axis=1)
    if mode == schema.TRIANGLE_STRIP:
        triangles[1::2, 1:] = triangles[1::2, :0:-1].copy()  # Every other one is wound backwards.
    else:
        triangles[:, 0] = indices[:1]
        triangles = np.roll(triangles, -1, axis=1)
    return "triangles", triangles
