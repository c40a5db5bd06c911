"""Index lists for every way that glTF joins vertices."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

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


def weld(columns: Sequence[NDArray[Any]]) -> tuple[Ints, Ints]:
    """The vertices to keep, in their order, and each vertex's index among those.

    Vertices are merged when their rows are the same, bit for bit, in every (n, width) column.
    """
    words = [column.view(f"u{column.itemsize}") for column in columns]
    hashes = np.zeros(len(columns[0]), np.uint64)
    for lane in (lane for column in words for lane in column.T):
        hashes ^= lane
        hashes *= np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio.
        hashes ^= hashes >> np.uint64(29)
    _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
    twins, own = firsts[groups], np.arange(len(hashes))
    for column in words:  # Equal hashes do not prove equal rows.
        differs = np.flatnonzero(column.take(twins, axis=0) != column) // column.shape[1]
        twins[differs] = differs
    kept = twins == own
    return np.flatnonzero(kept), (np.cumsum(kept, dtype=np.uint32) - 1)[twins]
