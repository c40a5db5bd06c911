"""Turning corners that index positions, UVs and normals separately into shared vertices."""

import os
from typing import Any

import numpy as np

from engine.geometry.arrays import Ints
from engine.geometry.kernels import INT, kernel, reads, writes

_LONGEST_CHAIN = 12


def weld(corners: Ints, bounds: Ints, position_count: int) -> tuple[Ints, Ints, Ints]:
    """One vertex for each distinct (position, uv, normal) row of `corners`, in order of first use.

    Mesh i has the corners from `bounds[i]` to `bounds[i + 1]`, and shares no vertex with another.
    Positions must be below `position_count`. Returns each corner's vertex (c,), each vertex's
    row (n, 3), and the meshes' bounds among the vertices.
    """
    indices, rows = np.empty(len(corners), np.uint32), np.empty((len(corners) + 1, 4), np.int32)
    heads = np.zeros(position_count + (1 << (len(corners) // 4).bit_length()), np.uint32)
    bounds, seed = np.array(bounds, np.int64), int.from_bytes(os.urandom(7)) | 1
    _weld(corners, position_count, seed, bounds, heads, rows, indices)
    return indices, rows[1 : bounds[-1] + 1, :3], bounds


@kernel(
    reads(np.int32, 2), INT, INT,
    writes(np.int64), writes(np.uint32), writes(np.int32, 2), writes(np.uint32),
)  # fmt: skip
def _weld(
    corners: Any, positions: int, seed: int, bounds: Any, heads: Any, rows: Any, indices: Any
) -> None:
    """Vertices count from 1 here, and are chained by position, newest first, through column 3.

    A position with very many vertices, such as a pole, keeps the rest in hashed chains that
    follow the positions' in `heads`. `bounds` is rewritten from corners to vertices.
    """
    count, start, mask = 0, 0, len(heads) - positions - 1
    for mesh in range(1, len(bounds)):
        older = count  # Vertices up to this one belong to earlier meshes.
        for corner in range(start, bounds[mesh]):
            position, uv, normal = corners[corner, 0], corners[corner, 1], corners[corner, 2]
            chain, walked = np.int64(position), 0
            v = np.int64(heads[chain])
            while v > older:
                if rows[v, 1] == uv and rows[v, 2] == normal and rows[v, 0] == position:
                    break
                v, walked = rows[v, 3], walked + 1
                if walked == _LONGEST_CHAIN:
                    mixed = (((position * seed + uv) * seed) + normal) * seed
                    chain = positions + ((mixed ^ (mixed >> 32)) & mask)
                    v = np.int64(heads[chain])
            if v <= older:
                count += 1
                v = np.int64(count)
                rows[v, 0], rows[v, 1], rows[v, 2], rows[v, 3] = position, uv, normal, heads[chain]
                heads[chain] = v
            indices[corner] = v - 1
        start, bounds[mesh] = bounds[mesh], count
