"""Cutting polygons into triangles that keep their area and winding."""

import numpy as np

from engine.geometry.arrays import Floats, Ints, ranges
from engine.geometry.threads import in_parallel

_BLOCK = 16_384  # Faces at a time, so that the temporaries stay in the processor's cache.


def triangulate(positions: Floats, corner_vertices: Ints, face_sizes: Ints) -> Ints:
    """(t, 3) indices into the corner list: `size - 2` triangles a face, in the faces' order.

    `corner_vertices` lists the faces' vertices one face after another. Faces may be concave and
    lie in any plane. Those with fewer than three corners give no triangle.
    """
    sizes = np.asarray(face_sizes, np.intp)
    if (sizes == 3).all():
        return np.arange(3 * len(sizes)).reshape(-1, 3)
    starts = (np.cumsum(sizes) - sizes)[sizes >= 3]
    sizes = sizes[sizes >= 3]
    firsts = np.cumsum(sizes - 2) - (sizes - 2)  # Each face's first triangle.
    triangles = np.empty((int((sizes - 2).sum()), 3), np.intp)

    def cut(at: int) -> None:
        block = slice(at, at + _BLOCK)
        fans = _cut_block(positions, corner_vertices, starts[block], sizes[block])
        triangles[firsts[at] : firsts[at] + len(fans)] = fans

    in_parallel(cut, range(0, len(sizes), _BLOCK))
    return triangles


def _cut_block(positions: Floats, vertices: Ints, starts: Ints, sizes: Ints) -> Ints:
    """Fans, which are right wherever none of their triangles is turned over."""
    counts = sizes - 2
    firsts, seconds = np.cumsum(counts) - counts, ranges(starts + 1, counts)
    fans = np.stack([np.repeat(starts, counts), seconds, seconds + 1], axis=1)
    hub, b, c = (np.take(positions, vertices[column], axis=0).astype(float) for column in fans.T)
    with np.errstate(all="ignore"):
        areas = np.cross(b - hub, c - hub)
        normals = np.add.reduceat(areas, firsts)
        facing = np.einsum("ij,ij->i", areas, np.repeat(normals, counts, axis=0))
        folded = (np.minimum.reduceat(facing, firsts) <= 0) & normals.any(axis=1)
    quads = np.flatnonzero(folded & (sizes == 4))  # The other diagonal is the only choice left.
    fans[firsts[quads], 2] += 1
    fans[firsts[quads] + 1, 0] += 1
    for face in np.flatnonzero(folded & (sizes > 4)):
        outline = positions[vertices[starts[face] : starts[face] + sizes[face]]]
        ears = _clip_ears(outline, normals[face])
        if len(ears) == counts[face]:
            fans[firsts[face] : firsts[face] + counts[face]] = starts[face] + ears
    return fans


def _clip_ears(outline: Floats, normal: Floats) -> Ints:
    import mapbox_earcut

    size, axis = len(outline), int(np.abs(normal).argmax())
    plane = [axis - 2, axis - 1] if normal[axis] > 0 else [axis - 1, axis - 2]
    points = np.ascontiguousarray(outline[:, plane], np.float64)  # They run anticlockwise.
    ears = mapbox_earcut.triangulate_float64(points, np.array([size], np.uint32)).reshape(-1, 3)
    # A triangle whose corners come in the outline's order is wound as the outline is.
    ears = np.sort(ears, axis=1).astype(np.intp)
    if len(ears) >= size - 2:
        return ears
    # earcut drops corners that add no area. Triangles without area keep them, and the count.
    dropped = np.argsort(np.bincount(ears.ravel(), minlength=size))[: size - 2 - len(ears)]
    return np.concatenate([ears, np.stack([dropped, dropped, (dropped + 1) % size], axis=1)])
