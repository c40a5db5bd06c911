"""Cutting polygons into triangles that keep their area and winding."""

import numpy as np
from numpy.typing import NDArray

from engine.geometry.arrays import Floats, Ints, ranges
from engine.geometry.threads import in_parallel

_BLOCK = 16_384  # Faces at a time, so that the temporaries stay in the processor's cache.
# earcut's time grows with the cube of the edges that it cannot get round.
MAX_TANGLED_EDGES = 1000
_EDGES_SAMPLED = 400


def triangulate(positions: Floats, corner_vertices: Ints, face_sizes: Ints) -> Ints:
    """(t, 3) indices into the corner list: `size - 2` triangles a face, in the faces' order.

    `corner_vertices` lists the faces' vertices one face after another. Faces may be concave and
    lie in any plane. Those with fewer than three corners give no triangle. A face with more than
    about `MAX_TANGLED_EDGES` edges in loops that cross or cover it raises `ValueError`.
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


def triangulate_with_holes(rings: list[Floats]) -> Ints:
    """(t, 3) indices into all the rings' (n, 3) corners. The first ring is the outline."""
    import mapbox_earcut

    outline = rings[0] - rings[0][0]
    normal = np.cross(outline, np.roll(outline, -1, axis=0)).sum(axis=0)
    points = _flattened(np.vstack(rings), normal)
    ends = np.cumsum([len(ring) for ring in rings], dtype=np.uint32)
    if len(points) > 10 * MAX_TANGLED_EDGES or not np.isfinite(points).all():
        raise ValueError("a face with holes is too large: triangulate it when exporting")
    ears: Ints = mapbox_earcut.triangulate_float64(points, ends).reshape(-1, 3)
    u, v = (points[ears[:, 1:]] - points[ears[:, :1]]).swapaxes(0, 1)
    return np.where((u[:, :1] * v[:, 1:] < u[:, 1:] * v[:, :1]), ears[:, ::-1], ears)


def _flattened(corners: Floats, normal: Floats) -> NDArray[np.float64]:
    """Seen along the axis nearest to the normal, so that the outline runs anticlockwise."""
    axis = int(np.abs(normal).argmax())
    plane = [axis - 2, axis - 1] if normal[axis] > 0 else [axis - 1, axis - 2]
    return np.ascontiguousarray(corners[:, plane], np.float64)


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

    size, points = len(outline), _flattened(outline, normal)
    if size > MAX_TANGLED_EDGES and _tangled_edges(points) > MAX_TANGLED_EDGES:
        x, y, z = outline[0]
        raise ValueError(
            f"the face of {size:,} corners from ({x:g}, {y:g}, {z:g}) crosses itself, past the "
            f"limit of {MAX_TANGLED_EDGES:,} tangled edges: triangulate it when exporting"
        )
    ears = mapbox_earcut.triangulate_float64(points, np.array([size], np.uint32)).reshape(-1, 3)
    # A triangle whose corners come in the outline's order is wound as the outline is.
    ears = np.sort(ears, axis=1).astype(np.intp)
    if len(ears) >= size - 2:
        return ears
    # earcut drops corners that add no area. Triangles without area keep them, and the count.
    dropped = np.argsort(np.bincount(ears.ravel(), minlength=size))[: size - 2 - len(ears)]
    return np.concatenate([ears, np.stack([dropped, dropped, (dropped + 1) % size], axis=1)])


def _tangled_edges(points: Floats) -> float:
    """From a sample, how many edges lack the inside, covered just once, on their left."""
    ends = np.roll(points, -1, axis=0)
    moving = (points != ends).any(axis=1)
    starts, steps = points[moving], (ends - points)[moving]
    sample = np.random.default_rng(0).integers(len(starts), size=_EDGES_SAMPLED)
    probes = starts[sample] + steps[sample] / 2 + 1e-6 * steps[sample, ::-1] * (-1, 1)
    heights, tangled = np.append(starts[:, 1], starts[0, 1]), 0
    for probe in probes:
        turns = np.diff((heights > probe[1]).view(np.int8))  # 1 where an edge rises past it.
        met = np.flatnonzero(turns)
        (x, y), (dx, dy) = (probe - starts[met]).T, steps[met].T
        to_the_right = (dx * y - dy * x) * turns[met] > 0
        tangled += turns[met][to_the_right].sum() != 1  # The winding number.
    return tangled / _EDGES_SAMPLED * len(starts)
