"""Turning triangles into solid spans in a square of columns, as Mononen's Recast does.

`spans[layer * columns + column]` is in use for each layer below `counts[column]`, in no order.
Spans with no room to stand between them are merged, so a column has one for each storey.
"""

import math
from typing import Any

import numba
import numpy as np

from engine.geometry.kernels import INT, kernel, reads, step, writes
from engine.navigation.layout import SPAN

CHUNK = 32  # Triangles that share a bounding box.

_REAL = numba.float64


@step
def _add(spans: Any, counts: Any, column: int, solid: Any, headroom: float) -> bool:
    """Merge `solid`, a span as a tuple, into a column. False if that has no layer left."""
    low, top, floor, rise = solid
    columns, count, layer = len(counts), int(counts[column]), 0
    while layer < count:
        old = spans[layer * columns + column]
        if old.low - top >= headroom or low - old.top >= headroom:
            layer += 1
            continue
        if old.floor > floor or (old.floor == floor and old.rise > rise):
            floor, rise = old.floor, old.rise
        low, top, count = min(low, old.low), max(top, old.top), count - 1
        last = spans[count * columns + column]
        old.low, old.top, old.floor, old.rise = last.low, last.top, last.floor, last.rise
    if count * columns + column >= len(spans):
        return False
    new = spans[count * columns + column]
    new.low, new.top, new.floor, new.rise = low, top, floor, rise
    counts[column] = count + 1
    return True


@step
def _place(matrix: Any, points: Any, index: int) -> tuple[float, float, float]:
    x, y, z = points[index, 0], points[index, 1], points[index, 2]
    return (
        matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z + matrix[0, 3],
        matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z + matrix[1, 3],
        matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z + matrix[2, 3],
    )


@step
def _cell(value: float, width: int) -> int:
    """From -1 to `width`, which are both outside."""
    return int(min(max(value, -1.0), width) + 1) - 1


@step
def _footprint(matrix: Any, boxes: Any, chunk: int) -> tuple[float, float, float, float]:
    """The least x and z of a chunk, and the most."""
    (x, _, z), box = _place(matrix, boxes, chunk), boxes[chunk]
    across = abs(matrix[0, 0]) * box[3] + abs(matrix[0, 1]) * box[4] + abs(matrix[0, 2]) * box[5]
    along = abs(matrix[2, 0]) * box[3] + abs(matrix[2, 1]) * box[4] + abs(matrix[2, 2]) * box[5]
    return x - across, z - along, x + across, z + along


@step
def _rise(a: Any, b: Any, c: Any) -> float:
    """Metres that a triangle climbs across one cell."""
    ux, uy, uz = b[0] - a[0], b[1] - a[1], b[2] - a[2]
    vx, vy, vz = c[0] - a[0], c[1] - a[1], c[2] - a[2]
    nx, ny, nz = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
    return math.sqrt(nx * nx + nz * nz) / abs(ny) if abs(ny) > 1e-9 else math.inf


@step
def _clip_edge(p: Any, q: Any, row: int, outline: Any, count: int) -> int:
    """Add to `outline` the x and y of both ends of what lies in a row, of the edge from p to q."""
    if max(p[2], q[2]) < row or min(p[2], q[2]) > row + 1:
        return count
    enter, leave = 0.0, 1.0
    if p[2] != q[2]:
        enter = (min(max(p[2], row), row + 1) - p[2]) / (q[2] - p[2])
        leave = (min(max(q[2], row), row + 1) - p[2]) / (q[2] - p[2])
    for share in (enter, leave):
        outline[count, 0] = p[0] + (q[0] - p[0]) * share
        outline[count, 1] = p[1] + (q[1] - p[1]) * share
        count += 1
    return count


@step
def _cover(outline: Any, count: int, heights: Any, width: int) -> tuple[int, int]:
    """Put in `heights` the least and most y of an outline in each cell, and give their range."""
    least, most = math.inf, -math.inf
    for index in range(count):
        least, most = min(least, outline[index, 0]), max(most, outline[index, 0])
    first, end = max(_cell(least, width), 0), min(_cell(most, width) + 1, width)
    for x in range(first, end):
        heights[x, 0], heights[x, 1] = math.inf, -math.inf
    for index in range(count):
        other = index - 1 if index else count - 1
        px, py, qx, qy = outline[other, 0], outline[other, 1], outline[index, 0], outline[index, 1]
        if px > qx:
            px, py, qx, qy = qx, qy, px, py
        start, stop = _cell(px, width), _cell(qx, width)
        slope = (qy - py) / (qx - px) if start != stop else 0.0
        for x in range(max(start, 0), min(stop + 1, width)):
            near = py if x == start else py + slope * (x - px)
            far = qy if x == stop else py + slope * (x + 1 - px)
            heights[x, 0] = min(heights[x, 0], min(near, far))
            heights[x, 1] = max(heights[x, 1], max(near, far))
    return first, end


@kernel(reads(np.float32, 2), reads(np.uint32, 2), writes(np.float32, 2))
def measure_chunks(positions: Any, triangles: Any, boxes: Any) -> None:
    """Give each chunk's box its middle and half size."""
    for chunk in range(len(boxes)):
        for axis in range(3):
            low, high = math.inf, -math.inf
            for t in range(chunk * CHUNK, min((chunk + 1) * CHUNK, len(triangles))):
                for corner in range(3):
                    value = positions[triangles[t, corner], axis]
                    low, high = min(low, value), max(high, value)
            boxes[chunk, axis], boxes[chunk, axis + 3] = (high + low) / 2, (high - low) / 2


@kernel(reads(np.float32, 2), reads(np.float64, 2), _REAL, _REAL, _REAL, _REAL)
def widen(
    boxes: Any, matrix: Any, x0: float, z0: float, x1: float, z1: float
) -> tuple[float, float, float, float]:
    """A rectangle that holds the one given, and the chunks as `matrix` places them."""
    for chunk in range(len(boxes)):
        west, north, east, south = _footprint(matrix, boxes, chunk)
        x0, z0, x1, z1 = min(x0, west), min(z0, north), max(x1, east), max(z1, south)
    return x0, z0, x1, z1


@kernel(
    reads(np.float32, 2), reads(np.uint32, 2), reads(np.float32, 2), reads(np.float64, 2),
    INT, _REAL, _REAL, writes(SPAN), writes(np.int32), writes(np.float64, 2),
)  # fmt: skip
def add_triangles(
    positions: Any, triangles: Any, boxes: Any, matrix: Any,
    width: int, steepest: float, headroom: float, spans: Any, counts: Any, scratch: Any,
) -> bool:  # fmt: skip
    """Add a mesh, which `matrix` takes into the square. False if layers ran out.

    A slope that rises by more than `steepest` in a cell is no floor. `scratch` is (width + 6, 2).
    """
    outline, heights = scratch[width:], scratch
    for chunk in range(len(boxes)):
        west, north, east, south = _footprint(matrix, boxes, chunk)
        if min(east, south) < -1 or max(west, north) > width + 1:
            continue
        for t in range(chunk * CHUNK, min((chunk + 1) * CHUNK, len(triangles))):
            a = _place(matrix, positions, triangles[t, 0])
            b = _place(matrix, positions, triangles[t, 1])
            c = _place(matrix, positions, triangles[t, 2])
            x0, x1 = _cell(min(a[0], b[0], c[0]), width), _cell(max(a[0], b[0], c[0]), width)
            z0, z1 = _cell(min(a[2], b[2], c[2]), width), _cell(max(a[2], b[2], c[2]), width)
            if x1 < 0 or z1 < 0 or x0 == width or z0 == width:
                continue
            rise = _rise(a, b, c)
            for z in range(max(z0, 0), min(z1 + 1, width)):
                if x0 == x1 and z0 == z1:
                    first, end = x0, x0 + 1
                    heights[x0, 0], heights[x0, 1] = min(a[1], b[1], c[1]), max(a[1], b[1], c[1])
                else:
                    count = _clip_edge(a, b, z, outline, 0)
                    count = _clip_edge(b, c, z, outline, count)
                    count = _clip_edge(c, a, z, outline, count)
                    first, end = _cover(outline, count, heights, width)
                for x in range(first, end):
                    low, top = np.float32(heights[x, 0]), np.float32(heights[x, 1])
                    solid = low, top, top, np.float32(rise)
                    if rise > steepest:
                        solid = low, top, np.float32(-math.inf), np.float32(0)
                    if not _add(spans, counts, z * width + x, solid, headroom):
                        return False
    return True


@kernel(writes(SPAN), writes(np.int32), _REAL, writes(SPAN), writes(np.int32))
def move_spans(source: Any, filled: Any, headroom: float, spans: Any, counts: Any) -> bool:
    """Empty a square of one layer into another square. False if layers ran out."""
    for column in range(len(filled)):
        if filled[column]:
            filled[column], each = 0, source[column]
            solid = each.low, each.top, each.floor, each.rise
            if not _add(spans, counts, column, solid, headroom):
                return False
    return True
