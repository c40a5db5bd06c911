"""The kernel that removes vertices, each by sliding it along an edge onto a neighbour.

It is half-edge collapse under a bound on measured error. Each triangle holds the samples of the
original surface that it now stands for, and a collapse is allowed if they still find themselves on
the changed triangles. An error is a length: how far a sample is from the surface, or the side of
the area that would look wrong in colour, shading or layering.

A corner takes its position, its normal and its paint (UVs and colour) each from some original
vertex. Where the neighbour has none that continues the corner's own, the corner brings its own
along, so creases and seams stay sharp without being locked.
"""

import math
from typing import Any, NamedTuple

import numba
import numpy as np

from engine.geometry.kernels import INT, kernel, step, writes

PLACE, NORMAL, PAINT = range(3)  # Columns of `corners`.
AREA, DENSITY, GAP = 3, 4, 5  # Columns of `marks`, after the face's normal.
NONE = -1
_OPEN = 1, 2  # Flags of `fan`: no other triangle has the edge to this place.
_LEADS = 4  # No earlier triangle of the fan is of the same chart.

LARGEST_FAN = 48
PATCH = 2 * LARGEST_FAN  # Triangles that a collapse changes, then others around its target.
_BUSIEST = 22  # Triangles around a vertex, past which it takes no more.
_HELD = 8  # Samples of a triangle, past which those that fit well are merged.
_WRONG_AREA = 0.25  # Four square pixels that are wholly wrong count as an error of one pixel.
_LEANEST = 0.1  # The cosine of the most that a triangle may turn.

Vector = tuple[float, float, float]


class State(NamedTuple):
    """A mesh being simplified. Lists are linked through `next_*`, and end with NONE."""

    table: Any  # (vertices, k): position, normal, UVs, colour, motion.
    ends: Any  # (3,): the columns of `table` after UVs, colour and motion.
    facts: Any  # (area samples, k): as `table`. The first are the triangles' centres.
    marks: Any  # (area samples, 6): face normal, area, UV units a metre, gap to another layer.
    corners: Any  # (3 * triangles, 3): whose position, normal and paint each has.
    charts: Any  # (triangles,): equal where paint is continuous; NONE once a triangle is gone.
    first_corner: Any  # (vertices,)
    next_corner: Any
    first_sample: Any  # (triangles,)
    next_sample: Any  # Past the area samples come points where vertices were.
    subjects: Any  # For each of those points, its vertex.
    homes: Any  # For each sample, its triangle after the collapse being tried.
    gauges: Any  # (vertices, 3): cost of its last failure, its border's drift, that drift's price.
    stamps: Any  # (vertices,): the sweep in which it last took a neighbour's triangles.
    patch: Any  # (PATCH, 10): a triangle, then its three rows of `corners` to be.
    shapes: Any  # (4, PATCH, 4): of those triangles, see `_measure_patch`.
    fan: Any  # (LARGEST_FAN, 4): a corner of the vertex being tried, the other two places, flags.
    fan_areas: Any  # (LARGEST_FAN,)
    counts: Any  # (3,): samples in use, sweeps made, and whether faces are shaded flat.
    totals: Any  # (2,): the largest error so far, and the area of thin parts lost.


_F, _I = np.float32, np.int32
_STATE = numba.types.NamedTuple(
    (
        writes(_F, 2), writes(_I), writes(_F, 2), writes(_F, 2), writes(_I, 2), *[writes(_I)] * 7,
        writes(_F, 2), writes(_I), writes(_I, 2), writes(_F, 3), writes(_I, 2), writes(_F),
        writes(_I), writes(np.float64),
    ),
    State,
)  # fmt: skip


@step
def _row(table: Any, row: int) -> Vector:
    return np.float64(table[row, 0]), np.float64(table[row, 1]), np.float64(table[row, 2])


@step
def _less(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@step
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@step
def _along(start: Vector, direction: Vector, share: float) -> Vector:
    x, y, z = direction
    return start[0] + share * x, start[1] + share * y, start[2] + share * z


@step
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@step
def _on_segment(offset: Vector, edge: Vector) -> tuple[float, float]:
    """The square of a point's distance from a segment, and how far along that is."""
    share = min(max(_dot(offset, edge) / max(_dot(edge, edge), 1e-30), 0.0), 1.0)
    rest = _along(offset, edge, -share)
    return _dot(rest, rest), share


@step
def _on_edges(offset: Vector, ab: Vector, ac: Vector) -> tuple[float, float, float]:
    """A point's squared distance from a triangle's edges, and the weights of b and c there."""
    to_ab, to_ac = _on_segment(offset, ab), _on_segment(offset, ac)
    to_bc = _on_segment(_less(offset, ab), _less(ac, ab))
    if to_bc[0] < min(to_ab[0], to_ac[0]):
        return to_bc[0], 1 - to_bc[1], to_bc[1]
    return (to_ab[0], to_ab[1], 0.0) if to_ab[0] < to_ac[0] else (to_ac[0], 0.0, to_ac[1])


@step
def _gather_fan(s: State, vertex: int) -> int:
    """Fill `fan`, unlinking corners of triangles that are gone. Returns 0 if it does not fit."""
    count, previous, corner = 0, NONE, s.first_corner[vertex]
    while corner != NONE:
        if s.charts[corner // 3] != NONE:
            if count == LARGEST_FAN:
                return 0
            first = corner - corner % 3
            s.fan[count, 0] = corner
            s.fan[count, 1] = s.corners[first + (corner + 1) % 3, PLACE]
            s.fan[count, 2] = s.corners[first + (corner + 2) % 3, PLACE]
            count, previous = count + 1, corner
        elif previous == NONE:
            s.first_corner[vertex] = s.next_corner[corner]
        else:
            s.next_corner[previous] = s.next_corner[corner]
        corner = s.next_corner[corner]
    return count


@step
def _describe_fan(s: State, size: int, vertex: int) -> None:
    """Fill in its flags and areas."""
    here = _row(s.table, vertex)
    for member in range(size):
        first, second, flags = s.fan[member, 1], s.fan[member, 2], _OPEN[0] | _OPEN[1] | _LEADS
        for other in range(size):
            if other != member:
                flags &= ~(_OPEN[0] * _has(s, other, first) | _OPEN[1] * _has(s, other, second))
            if other < member and s.charts[s.fan[other, 0] // 3] == s.charts[s.fan[member, 0] // 3]:
                flags &= ~_LEADS
        normal = _cross(_less(_row(s.table, first), here), _less(_row(s.table, second), here))
        s.fan[member, 3], s.fan_areas[member] = flags, math.sqrt(_dot(normal, normal)) / 2


@step
def _has(s: State, member: int, vertex: int) -> bool:
    """Whether a triangle of the fan has this vertex too."""
    return bool((s.fan[member, 1] == vertex) | (s.fan[member, 2] == vertex))


@step
def _copy_to_patch(s: State, slot: int, triangle: int) -> None:
    s.patch[slot, 0] = triangle
    for index in range(9):
        s.patch[slot, 1 + index] = s.corners[3 * triangle + index // 3, index % 3]


@step
def _measure_patch(s: State, slot: int) -> None:
    """Note a triangle's unit normal and area, its corner a, and vectors for the weights of b, c."""
    a = _row(s.table, s.patch[slot, 1])
    ab, ac = _less(_row(s.table, s.patch[slot, 4]), a), _less(_row(s.table, s.patch[slot, 7]), a)
    normal = _cross(ab, ac)
    square = _dot(normal, normal)
    scale, zero = 1 / math.sqrt(max(square, 1e-36)), (0.0, 0.0, 0.0)
    normal = _along(zero, normal, scale)
    vectors = (
        normal,
        a,
        _along(zero, _cross(ac, normal), scale),
        _along(zero, _cross(normal, ab), scale),
    )
    for index in range(4):
        s.shapes[index, slot, 0], s.shapes[index, slot, 1], s.shapes[index, slot, 2] = vectors[
            index
        ]
    s.shapes[0, slot, AREA] = square * scale / 2


@step
def _slide(s: State, size: int, target: int) -> int:
    """Put in `patch` the fan's triangles that would remain. Returns how many; NONE if one flips."""
    count = 0
    for member in range(size):
        if _has(s, member, target):
            continue
        corner = s.fan[member, 0]
        _copy_to_patch(s, count, corner // 3)
        own = 1 + 3 * (corner % 3)
        s.patch[count, own + PLACE] = target
        _measure_patch(s, count)
        if s.marks[corner // 3, AREA] > 0 and (
            _dot(_row(s.shapes[0], count), _row(s.marks, corner // 3)) < _LEANEST
        ):
            return NONE
        for other in range(size):  # A triangle on the edge knows how attributes go on along it.
            if _has(s, other, target):
                near = s.fan[other, 0]
                far = near - near % 3 + (near + (1 if s.fan[other, 1] == target else 2)) % 3
                for column in range(NORMAL, PAINT + 1):
                    if s.corners[near, column] == s.corners[corner, column]:
                        s.patch[count, own + column] = s.corners[far, column]
        count += 1
    return count


@step
def _add_surroundings(s: State, count: int, vertex: int, target: int) -> int:
    """Append the target's triangles that do not change. Returns the new count."""
    corner = s.first_corner[target]
    while corner != NONE and count < PATCH:
        if s.charts[corner // 3] != NONE:
            _copy_to_patch(s, count, corner // 3)
            if s.patch[count, 1] != vertex != s.patch[count, 4] and vertex != s.patch[count, 7]:
                _measure_patch(s, count)
                count += 1
        corner = s.next_corner[corner]
    return count


@step
def _valence(s: State, vertex: int) -> int:
    """How many triangles a vertex has, up to `_BUSIEST`."""
    count, corner = 0, s.first_corner[vertex]
    while corner != NONE and count < _BUSIEST:
        count, corner = count + (s.charts[corner // 3] != NONE), s.next_corner[corner]
    return count


@step
def _border_drift(s: State, size: int, vertex: int, target: int) -> float:
    """How far the open edges at a vertex would then be from where they began."""
    drift, here, there = -1.0, _row(s.table, vertex), _row(s.table, target)
    for side in range(2 * size):
        other = s.fan[side // 2, 1 + side % 2]
        if s.fan[side // 2, 3] & _OPEN[side % 2] and other != target:
            edge = _less(_row(s.table, other), there)
            drift = max(drift, _on_segment(_less(here, there), edge)[0])
    return 0.0 if drift < 0 else s.gauges[vertex, 1] + math.sqrt(drift) * s.gauges[vertex, 2]


@step
def _thinning(s: State, size: int, changed: int, chart: int) -> float:
    """The area that a chart, or with NONE the surface, would lose, if that is much of it here.

    A wire or a painted stripe can vanish while every sample stays close to what is left.
    """
    before = after = 0.0
    for member in range(size):
        if chart < 0 or chart == s.charts[s.fan[member, 0] // 3]:
            before += s.fan_areas[member]
    for slot in range(changed):
        if chart < 0 or chart == s.charts[s.patch[slot, 0]]:
            after += s.shapes[0, slot, AREA]
    lost = max(before - after, 0.0)
    return lost * min(2 * lost / max(before, 1e-300), 1.0)


@step
def _nearest(
    s: State, point: Vector, facing: Vector, chart: int, count: int, near: float
) -> tuple[int, float, float, float]:
    """The nearest slot of `patch` in a chart, or NONE; the distance squared; weights of b and c."""
    best, found = NONE, (np.inf, 0.0, 0.0)
    for edges in range(2):  # A point mostly lies straight over a triangle, which is quick to see.
        for slot in range(count):
            normal, offset = _row(s.shapes[0], slot), _less(point, _row(s.shapes[1], slot))
            height = _dot(offset, normal) ** 2
            if (
                s.charts[s.patch[slot, 0]] != chart
                or _dot(facing, normal) < -0.3
                or height >= found[0]
            ):
                continue
            u, v = _dot(offset, _row(s.shapes[2], slot)), _dot(offset, _row(s.shapes[3], slot))
            if min(u, v) > -1e-4 and u + v < 1.0001 and s.shapes[0, slot, AREA] > 1e-16:
                best, found = slot, (height, u, v)
            elif edges:
                a = _row(s.shapes[1], slot)
                b, c = _row(s.table, s.patch[slot, 4]), _row(s.table, s.patch[slot, 7])
                here = _on_edges(offset, _less(b, a), _less(c, a))
                if here[0] < found[0]:
                    best, found = slot, here
        if found[0] <= near or (best != NONE and s.shapes[0, best, AREA] > 4 * found[0]):
            break
    return best, found[0], found[1], found[2]


@step
def _blend(s: State, slot: int, source: int, column: int, u: float, v: float) -> float:
    """A column of `table` at a point of a triangle of the patch."""
    a, b, c = s.patch[slot, 1 + source], s.patch[slot, 4 + source], s.patch[slot, 7 + source]
    return float((1 - u - v) * s.table[a, column] + u * s.table[b, column] + v * s.table[c, column])


@step
def _apart(
    s: State, rows: Any, row: int, at: tuple[int, float, float], source: int, span: tuple[int, int]
) -> float:
    """The square of the difference, over a span of columns, between a row and a patch's point."""
    total = 0.0
    for column in range(span[0], span[1]):
        total += (_blend(s, at[0], source, column, at[1], at[2]) - rows[row, column]) ** 2
    return total


@step
def _wrongness(s: State, sample: int, at: tuple[int, float, float], limit: float) -> float:
    """From 0 to 1: how unlike an area sample its nearest point looks."""
    slot, u, v = at
    gap = s.marks[sample, GAP]
    if gap != 0:  # Each of two layers may use half of the gap between them.
        moved = 0.0
        for axis in range(3):
            offset = _blend(s, slot, PLACE, axis, u, v) - s.facts[sample, axis]
            moved += offset * s.marks[sample, axis]
        return 1.0 if moved / gap > 0.5 else 0.0
    if s.counts[2]:
        wrong = 2 - 2 * _dot(_row(s.shapes[0], slot), _row(s.marks, sample))
    else:
        wrong = _apart(s, s.facts, sample, at, NORMAL, (3, 6))
    wrong += _apart(s, s.facts, sample, at, PAINT, (s.ends[0], s.ends[1]))
    slid = _apart(s, s.facts, sample, at, PAINT, (6, s.ends[0]))
    if slid > (limit * s.marks[sample, DENSITY]) ** 2:  # The texture has slid too far.
        wrong += slid
    return math.sqrt(min(max(wrong, 0.0), 1.0))


@step
def _sample_error(
    s: State, size: int, vertex: int, target: int, changed: int, limit: float
) -> float:
    """The error that the fan's samples would show, or a part of it that is over the limit.

    It notes their new triangles in `homes`, negated past NONE where they fit well.
    """
    worst, wrong_area, areas, spare = 0.0, 0.0, len(s.facts), s.counts[0]
    near, most, count = (limit / 4) ** 2, limit * limit, changed
    surrounded = False
    for member in range(size):
        triangle = s.fan[member, 0] // 3
        sample = s.first_sample[triangle]
        if s.fan[member, 3] & _LEADS:  # The vertex itself, in each chart that it bounds.
            s.subjects[spare - areas], s.next_sample[spare] = vertex, sample
            sample, spare = spare, spare + 1
        while sample != NONE:
            has_area = sample < areas
            rows, row = (s.facts, sample) if has_area else (s.table, s.subjects[sample - areas])
            facing = _row(s.marks, sample) if has_area else (0.0, 0.0, 0.0)
            while True:  # Only if it falls off the changed triangles are others looked at.
                slot, square, u, v = _nearest(
                    s, _row(rows, row), facing, s.charts[triangle], count, near
                )
                if surrounded or square <= near or (slot != NONE and min(u, v, 1 - u - v) > 1e-6):
                    break
                count, surrounded = _add_surroundings(s, changed, vertex, target), True
            s.homes[sample], wrong = NONE, 1.0
            if slot != NONE:
                square = max(
                    square, _apart(s, rows, row, (slot, u, v), PLACE, (s.ends[1], s.ends[2]))
                )
                worst = max(worst, square)
                s.homes[sample] = s.patch[slot, 0] if square > near else -2 - s.patch[slot, 0]
                wrong = _wrongness(s, sample, (slot, u, v), limit) if has_area else 0.0
            if has_area:
                wrong_area += _WRONG_AREA * wrong * s.marks[sample, AREA]
            if max(worst, wrong_area) > most:
                return math.sqrt(max(worst, wrong_area))
            sample = s.next_sample[sample]
    return math.sqrt(max(worst, wrong_area))


@step
def _rehome(s: State, sample: int) -> None:
    """Put a sample in the list of its new triangle, unless that is full and it adds little."""
    home, areas = s.homes[sample], len(s.facts)
    if home == NONE:
        return
    triangle, has_area = home if home >= 0 else -2 - home, sample < areas
    if not (has_area and s.marks[sample, GAP]):
        held, alike, other = 0, NONE, s.first_sample[triangle]
        while other != NONE:
            if (other < areas) == has_area and not (has_area and s.marks[other, GAP]):
                held += 1
                if alike == NONE or (has_area and s.marks[other, AREA] < s.marks[alike, AREA]):
                    alike = other
            other = s.next_sample[other]
        if held >= (_HELD if home >= 0 else _HELD // 2):
            if not has_area:
                return
            if s.marks[sample, AREA] <= 2 * s.marks[alike, AREA]:
                s.marks[alike, AREA] += s.marks[sample, AREA]
                return
    s.next_sample[sample], s.first_sample[triangle] = s.first_sample[triangle], sample


@step
def _commit(s: State, size: int, vertex: int, target: int, changed: int) -> None:
    """Make the collapse that was last tried."""
    has_room = s.counts[0] + 2 * LARGEST_FAN <= len(s.homes)  # For the vertex's own samples.
    for member in range(size):  # Its lists of samples wait in `fan` while they are dealt out.
        corner, leads = s.fan[member, 0], has_room and s.fan[member, 3] & _LEADS > 0
        s.gauges[s.fan[member, 1], 0] = s.gauges[s.fan[member, 2], 0] = 0
        s.fan[member, 2] = _has(s, member, target)
        s.fan[member, 1] = s.counts[0] if leads else s.first_sample[corner // 3]
        s.counts[0] += leads
        s.first_sample[corner // 3] = NONE
    for member in range(size):
        corner, sample = s.fan[member, 0], s.fan[member, 1]
        while sample != NONE:
            following = s.next_sample[sample]
            _rehome(s, sample)
            sample = following
        if s.fan[member, 2]:
            s.charts[corner // 3] = NONE
        else:
            s.next_corner[corner], s.first_corner[target] = s.first_corner[target], corner
    for slot in range(changed):
        for index in range(9):
            s.corners[3 * s.patch[slot, 0] + index // 3, index % 3] = s.patch[slot, 1 + index]
    s.first_corner[vertex], s.stamps[target] = NONE, s.counts[1]


@step
def _try_collapse(s: State, size: int, vertex: int, target: int, limit: float) -> float:
    """Collapse if the error is within the limit. Returns the error, or a part that is over it."""
    changed = _slide(s, size, target)
    if changed == NONE:
        return np.inf
    drift = _border_drift(s, size, vertex, target)
    error: float = drift
    lost = 0.0
    for member in range(-1, size):
        if error <= limit and (member < 0 or s.fan[member, 3] & _LEADS):
            chart = NONE if member < 0 else s.charts[s.fan[member, 0] // 3]
            thinned = _thinning(s, size, changed, chart)
            lost = thinned if member < 0 else lost
            error = max(error, math.sqrt(_WRONG_AREA * thinned))
    if error > limit:
        return error
    error = max(error, _sample_error(s, size, vertex, target, changed, limit))
    if error <= limit and 2 * changed > size and changed + _valence(s, target) > _BUSIEST:
        return np.inf
    if error <= limit:
        for side in range(2 * size if drift else 0):
            other = s.fan[side // 2, 1 + side % 2]
            s.gauges[other, 1] = max(s.gauges[other, 1], drift)
        s.totals[0], s.totals[1] = max(s.totals[0], error), s.totals[1] + lost
        _commit(s, size, vertex, target, changed)
    return error


@step
def _next_neighbour(
    s: State, size: int, vertex: int, after: tuple[float, int]
) -> tuple[float, int]:
    """The square of the distance to the next nearest neighbour, and that vertex or NONE."""
    best: tuple[float, Any] = np.inf, NONE
    for side in range(2 * size):
        other = np.int64(s.fan[side // 2, 1 + side % 2])
        edge = _less(_row(s.table, other), _row(s.table, vertex))
        if after < (_dot(edge, edge), other) < best:
            best = _dot(edge, edge), other
    return best


@kernel(_STATE, numba.float64)
def sweep(s: State, limit: float) -> int:
    """Try once to remove each vertex, by its shortest edge that will do. Returns how many went."""
    removed = 0
    s.counts[1] += 1
    for vertex in range(len(s.table)):
        if s.gauges[vertex, 0] > limit or s.stamps[vertex] == s.counts[1]:
            continue
        size, least, edge = _gather_fan(s, vertex), np.inf, (-1.0, NONE)
        _describe_fan(s, size, vertex)
        while least > limit:
            edge = _next_neighbour(s, size, vertex, edge)
            if edge[1] == NONE:
                break
            if s.stamps[edge[1]] == s.counts[1]:  # Taking turns keeps triangles even.
                least = -1.0
                break
            least = min(least, _try_collapse(s, size, vertex, edge[1], limit))
        removed += 0 <= least <= limit
        s.gauges[vertex, 0] = least
    return removed


@kernel(_STATE, INT)
def link(s: State, vertices: int) -> None:
    """Fill in the lists and `charts`. `stamps` serves meanwhile to join sets of equal paint."""
    for vertex in range(vertices):
        s.stamps[vertex] = vertex
    for turn in range(2):  # The first joins the sets, and the second reads them.
        for corner in range(len(s.corners)):
            root = s.corners[corner, PAINT]
            while s.stamps[root] != root:
                s.stamps[root] = s.stamps[s.stamps[root]]
                root = s.stamps[root]
            if corner % 3 == 0:
                s.charts[corner // 3] = root
            s.stamps[root] = s.charts[corner // 3]
            if turn:
                place = s.corners[corner, PLACE]
                s.next_corner[corner], s.first_corner[place] = s.first_corner[place], corner
    for vertex in range(vertices):
        s.stamps[vertex] = 0
    for sample in range(len(s.facts)):
        triangle = s.homes[sample]
        s.next_sample[sample], s.first_sample[triangle] = s.first_sample[triangle], sample
