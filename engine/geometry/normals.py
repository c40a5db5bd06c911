"""Vertex normals from triangles."""

import numpy as np

from engine.geometry.arrays import Floats, Ints, normalized


def smooth_normals(positions: Floats, triangles: Ints) -> Floats:
    """(n, 3) unit normals, each face weighted by its angle at the vertex.

    Angle weights make the result independent of how a polygon was cut into triangles.
    """
    corners = positions[triangles].astype(np.float64)
    edges = normalized(np.roll(corners, -1, axis=1) - corners, (0, 0, 0))
    faces = normalized(np.cross(edges[:, 0], edges[:, 1]), (0, 0, 0))
    cosines = -np.einsum("tci,tci->tc", edges, np.roll(edges, 1, axis=1))
    angles = np.arccos(np.clip(cosines, -1, 1))
    vertices = triangles.ravel().astype(np.intp)
    sums = [
        np.bincount(vertices, (angles * faces[:, [axis]]).ravel(), len(positions))
        for axis in range(3)
    ]
    return normalized(np.stack(sums, axis=-1).astype(np.float64)).astype(np.float32)
