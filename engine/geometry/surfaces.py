"""Whether triangles enclose a body or form an open sheet."""

from collections.abc import Iterable

import numpy as np

from engine.geometry.arrays import Bools, Floats, Ints
from engine.geometry.distinct import distinct_rows
from engine.geometry.normals import smooth_normals

_SCRAMBLE = np.array([0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D], np.uint32)
# A sheet's squared rim over 4 pi times its area is at least 1 if it is flat, and 0.5 for a dome.
_LEAST_RIM = 0.4
# A body's volume over its area to the power 1.5: this is a slab 1% as thick as it is wide.
_LEAST_VOLUME = 0.003
_MOST_FACETS = 100_000  # A mesh of more is taken for a scan.


def edge_sums(corners: Ints) -> Ints:
    """A uint32 for each of (t, 3) triangles, whose sum wraps to 0 over a closed surface.

    It adds ab(b - a) for each edge from a to b, which the edge from b to a takes away again.
    """
    keys = corners.astype(np.uint32) * _SCRAMBLE[0]
    keys ^= keys >> 15
    a, b, c = keys.T
    return np.asarray((a - b) * (b - c) * (c - a))


def is_solid(meshes: Iterable[tuple[Floats, Ints]]) -> bool:
    """Whether these float32 positions and triangles together enclose a body, and all face out."""
    total, volume = 0, 0.0
    for positions, triangles in meshes:
        bits = (positions + np.float32(0)).view(np.uint32)  # Adding zero makes -0.0 into 0.0.
        keys = ((bits ^ bits >> 16) * _SCRAMBLE).sum(axis=1, dtype=np.uint32)
        total += int(edge_sums(keys[triangles]).sum(dtype=np.uint32))
        a, b, c = (positions[column] for column in triangles.T)
        volume += np.einsum("ij,ij->", a, np.cross(b - a, c - a), dtype=float)
    return total % 2**32 == 0 and bool(volume >= 0)


def is_faceted(positions: Floats, triangles: Ints, normals: Floats | None = None) -> bool:
    """Whether smooth normals would stray far from the faces, as on a box or a machined part."""
    if len(triangles) > _MOST_FACETS:
        return False
    a, b, c = positions[triangles].astype(float).swapaxes(0, 1)
    normals = smooth_normals(positions, triangles) if normals is None else normals
    faces, smooth = np.cross(b - a, c - a), normals[triangles]
    return bool(
        np.einsum("ij,icj->", faces, smooth) < 0.9 * 3 * np.linalg.norm(faces, axis=1).sum()
    )


def in_sheets(corners: Floats) -> Bools:
    """For each of (t, 3, 3) triangles, whether its connected piece is a sheet, as a leaf is.

    A body with a few holes is no sheet. Two faces back to back, or a very thin box, are one.
    """
    _, vertices = distinct_rows([corners.reshape(-1, 3).astype(np.float32)])
    starts = vertices.reshape(-1, 3).astype(np.int64)
    ends = np.roll(starts, -1, axis=1)
    pieces = _pieces(starts.ravel(), ends.ravel())[starts[:, 0]]
    keys = np.minimum(starts, ends) << 32 | np.maximum(starts, ends)
    _, edge, uses = np.unique(keys.ravel(), return_inverse=True, return_counts=True)
    points = corners.astype(float) - corners[0, 0]
    sides = np.roll(points, -1, axis=1) - points
    on_rim = (uses[edge] == 1).reshape(-1, 3)
    rim = np.bincount(pieces, (np.linalg.norm(sides, axis=2) * on_rim).sum(axis=1))
    normals = np.cross(sides[:, 0], sides[:, 1]) / 2
    area = np.bincount(pieces, np.linalg.norm(normals, axis=1))
    volume = np.abs(np.bincount(pieces, np.einsum("ij,ij->i", points[:, 0], normals) / 3))
    thin = (rim == 0) & (volume < _LEAST_VOLUME * area**1.5)
    return np.asarray((thin | (rim**2 > _LEAST_RIM * 4 * np.pi * area))[pieces])


def _pieces(starts: Ints, ends: Ints) -> Ints:
    """For each vertex, the lowest one that these edges connect it to."""
    roots = np.arange(starts.max() + 1)
    while (apart := starts != ends).any():
        starts, ends = starts[apart], ends[apart]
        np.minimum.at(roots, np.maximum(starts, ends), np.minimum(starts, ends))
        while ((above := roots[roots]) != roots).any():
            roots = above
        starts, ends = roots[starts], roots[ends]
    return roots
