"""What the simplifier is given, and what it gives back. All are plain arrays."""

from typing import NamedTuple

from engine.geometry.arrays import Floats, Ints

MOST_LEVELS = 15


class Surface(NamedTuple):
    """A mesh as the simplifier sees it. An attribute that it lacks has no columns."""

    positions: Floats  # (n, 3)
    triangles: Ints  # (m, 3)
    shading: Floats  # (n, k): the normal, then whatever else a crease splits. Or flat faces.
    uvs: Floats  # (n, k): every set.
    colors: Floats  # (n, k)
    motion: Floats  # (n, k): how far each vertex moves in some trial poses.
    neighbours: Floats  # (j, 3, 3): triangles of other meshes that are drawn against this one.


class Simplified(NamedTuple):
    """One level of detail, in terms of the original vertices."""

    error: float  # In the mesh's units: where this is under a pixel, the level looks right.
    triangles: Ints  # (m, 3): rows of `sources`.
    sources: Ints  # (n, 3): the vertices whose position, shading, and UVs and colour each has.
