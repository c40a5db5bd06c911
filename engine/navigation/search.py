"""Finding points on a navigation mesh, and the shortest way between two of them.

The search is Polyanya: Cui, Harabor and Grastien, "Compromise-free Pathfinding on a Navigation
Mesh", 2017. It is A* over the parts of portals that are in sight of corners, so its paths are
already taut. It drops parts as Xin and Wang do in "Improving Chen and Han's Algorithm on the
Discrete Geodesic Problem", 2009. Over a long way a cheaper `scout` first picks its corridor.
"""

import math
from typing import Any

import numba
import numpy as np

from engine.geometry.kernels import INT, kernel, reads, step, writes
from engine.navigation.layout import LINK, NODE, POLYGON, QUEUED, ROW, RUN, RUN_KEY, TILE

NO_WAY, OUT_OF_NODES = -1, -2

_REAL = numba.float64
_TINY = 1e-7  # Cells.
_INSET = 1e-3  # Cells. A point on the mesh is this far inside its run, so never on a portal.
_BELOW = 0.5  # Ground below a point counts as this much nearer: the point may be at a waist.

# A mesh's runs, their index, the heights and the polygons.
GROUND = (reads(RUN), reads(RUN_KEY), reads(np.float32), reads(POLYGON))
# A mesh's polygons and links, and room for a search's nodes and its queue.
GRAPH = (reads(POLYGON), writes(LINK), writes(NODE), writes(QUEUED))
_ENDS = (INT, _REAL, _REAL) * 2


@step
def _length(x: float, z: float) -> float:
    return math.sqrt(x * x + z * z)


@step
def _first_run(keys: Any, z: int, x: float) -> int:
    """The first that could hold the cell x of a row, or any to its east."""
    key, low, high = z * ROW + math.floor(x / TILE) * TILE, 0, len(keys)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if keys[middle].key < key else (low, middle)
    return low


@step
def _height(run: Any, heights: Any, x: float) -> float:
    return heights[run.start + run.stride * min(max(int(x - run.x0), 0), run.x1 - run.x0 - 1)]  # type: ignore[no-any-return]


@kernel(*GROUND, *[_REAL] * 7, INT)
def locate(
    runs: Any, keys: Any, heights: Any, polygons: Any, x: float, y: float, z: float,
    cell: float, climb: float, reach: float, reach_y: float, island: int,
) -> tuple[int, float, float, float]:  # fmt: skip
    """The polygon nearest to a point, or -1, and the nearest point of it.

    It is within `reach` cells across and `reach_y` metres down, or half of that up, and on `island`
    unless that is -1. Heights within `climb` are all as near, or stairs would push points aside.
    """
    best, found = math.inf, (-1, x, y, z)
    if not len(runs):
        return found
    lowest, highest = runs[keys[0].run].z, runs[keys[len(keys) - 1].run].z
    middle = min(max(math.floor(z), lowest), highest)
    for way in (1, -1):
        for row in range(middle + min(way, 0), highest + 1 if way > 0 else lowest - 1, way):
            at_z = min(max(z, row + _INSET), row + 1 - _INSET)
            room = min(reach, best) ** 2 - (at_z - z) ** 2
            if room < 0:
                break
            across = math.sqrt(room)
            for index in range(_first_run(keys, row, x - across), len(runs)):
                run = runs[keys[index].run]
                if run.z != row or run.x0 > x + across:
                    break
                at_x = min(max(x, run.x0 + _INSET), run.x1 - _INSET)
                if abs(at_x - x) > across or (0 <= island != polygons[run.polygon].island):
                    continue
                up = _height(run, heights, at_x) - y
                rise = max(up - climb, (-up - climb) * _BELOW, 0.0)
                distance = _length(at_x - x, at_z - z) + rise / cell
                if distance < best and -reach_y <= up <= reach_y / 2:
                    best, found = distance, (numba.int64(run.polygon), at_x, y + up, at_z)
    return found


@step
def _enqueue(queue: Any, size: int, estimate: float, node: int) -> None:
    while size and queue[(size - 1) // 2].estimate > estimate:
        above = queue[(size - 1) // 2]
        queue[size].estimate, queue[size].node = above.estimate, above.node
        size = (size - 1) // 2
    queue[size].estimate, queue[size].node = estimate, node


@step
def _dequeue(queue: Any, size: int) -> int:
    """`size` is what will be left."""
    first, estimate, node, at = queue[0].node, queue[size].estimate, queue[size].node, 0
    while 2 * at + 1 < size:
        below = 2 * at + 1
        below += queue[below + 1].estimate < queue[below].estimate
        if queue[below].estimate >= estimate:
            break
        queue[at].estimate, queue[at].node = queue[below].estimate, queue[below].node
        at = below
    queue[at].estimate, queue[at].node = estimate, node
    return first  # type: ignore[no-any-return]


@step
def _sides(node: Any, x: float, z: float) -> tuple[float, float]:
    """How far a point is to the left of a node's left and right lines of sight, unscaled."""
    x, z = x - node.x, z - node.z
    return (
        (node.lx - node.x) * z - (node.lz - node.z) * x,
        (node.rx - node.x) * z - (node.rz - node.z) * x,
    )


@step
def _estimate(node: Any, edge: Any, x: float, z: float, haste: float) -> float:
    """The least that a way from a node's corner over an edge to (x, z) costs, if `haste` is 1."""
    if edge.lx == edge.rx:  # A goal on the near side is as far as its mirror image.
        near, far, ends = abs(edge.lx - node.x), abs(x - edge.lx), (edge.lz, edge.rz)
        start, goal = node.z, z
    else:
        near, far, ends = abs(edge.lz - node.z), abs(z - edge.lz), (edge.lx, edge.rx)
        start, goal = node.x, x
    by = min(max(start + (goal - start) * near / (near + far + _TINY), min(ends)), max(ends))
    return node.cost + _length(near, by - start) + haste * _length(far, goal - by)  # type: ignore[no-any-return]


@step
def _is_useful(node: Any, link: Any, back: Any, stamp: int) -> bool:
    """Whether no known way round an end of its portal beats all of it. Notes what it reaches."""
    if link.stamp != stamp:
        for each in (link, back):
            each.stamp = stamp
            each.left = each.right = each.turned_left = each.turned_right = math.inf
    left = node.cost + _length(node.lx - node.x, node.lz - node.z)
    right = node.cost + _length(node.rx - node.x, node.rz - node.z)
    before = abs(node.lx - link.lx) + abs(node.lz - link.lz)
    after = abs(node.rx - link.rx) + abs(node.rz - link.rz)
    own = abs(node.rx - node.lx) + abs(node.rz - node.lz)
    if link.left + before + own < right - _TINY or link.right + after + own < left - _TINY:
        return False
    link.left = back.right = min(link.left, left + before)
    link.right = back.left = min(link.right, right + after)
    return True


@step
def _turns(node: Any, link: Any) -> tuple[float, float]:
    """The cost of turning round each end of a node's portal; infinite where that is no use."""
    left = right = math.inf
    if node.lx == link.lx and node.lz == link.lz:
        cost = node.cost + _length(node.lx - node.x, node.lz - node.z)
        if cost < min(link.left + _TINY, link.turned_left - _TINY):
            left = link.turned_left = cost
    if node.rx == link.rx and node.rz == link.rz:
        cost = node.cost + _length(node.rx - node.x, node.rz - node.z)
        if cost < min(link.right + _TINY, link.turned_right - _TINY):
            right = link.turned_right = cost
    return left, right


@step
def _in_sight(node: Any, lx: float, lz: float, rx: float, rz: float) -> tuple[float, float]:
    """The shares of the way along an edge at which a node's corner starts and stops seeing it."""
    if node.link < 0:
        return 0.0, 1.0
    if _sides(node, node.lx, node.lz)[1] <= _TINY:  # It looks along its portal, from one end.
        from_left = _length(node.lx - node.x, node.lz - node.z)
        return (1.0, 1.0) if from_left < _length(node.rx - node.x, node.rz - node.z) else (0.0, 0.0)
    (l0, r0), (l1, r1) = _sides(node, lx, lz), _sides(node, rx, rz)
    start = 1.0 if l1 >= -_TINY else 0.0 if l0 <= _TINY else l0 / (l0 - l1)
    stop = 0.0 if r0 <= _TINY else 1.0 if r1 >= -_TINY else r0 / (r0 - r1)
    return start, max(start, stop)


@step
def _narrow(node: Any, link: Any, new: Any) -> None:
    """Take a funnel through one more portal. Only the first corner of each side is kept."""
    new.x, new.z, new.cost = node.x, node.z, node.cost
    new.lx, new.lz, new.rx, new.rz = link.lx, link.lz, link.rx, link.rz
    if node.link < 0:
        return
    (l0, r0), (l1, r1) = _sides(node, link.lx, link.lz), _sides(node, link.rx, link.rz)
    if (l0 > 0 and l1 > 0) or (r0 < 0 and r1 < 0):
        new.x, new.z = (node.lx, node.lz) if l1 > 0 else (node.rx, node.rz)
        new.cost += _length(new.x - node.x, new.z - node.z)
    else:
        if l0 > 0:
            new.lx, new.lz = node.lx, node.lz
        if r1 < 0:
            new.rx, new.rz = node.rx, node.rz


@kernel(*GRAPH, INT, *_ENDS, _REAL)
def scout(
    polygons: Any, links: Any, nodes: Any, queue: Any, stamp: int,
    start: int, start_x: float, start_z: float, goal: int, goal_x: float, goal_z: float,
    haste: float,
) -> tuple[int, bool]:  # fmt: skip
    """Find a good way roughly, and give the links along and beside it this `stamp` as `corridor`.

    It is A* that passes each portal once. A link's `left` is its best estimate, or -1 once passed.
    The ends are on one island, and there are more nodes than links. Gives the nodes that it used,
    and whether it met a frontier.
    """
    node, number = nodes[0], polygons[goal].number
    node.x, node.z, node.cost, node.link, node.parent = start_x, start_z, 0.0, -1, -1
    index, inside, count, size, met_frontier = 0, start, 1, 0, False
    spare = len(nodes) - len(links) - 1  # For second tries at a link.
    while inside != goal:
        node, polygon, onward = nodes[index], polygons[inside], -1
        met_frontier |= polygon.frontier > 0
        for way in range(polygon.first, polygon.end):
            link, new = links[way], nodes[count]
            if not link.low <= number < link.high or (link.stamp == stamp and link.left < 0):
                continue
            _narrow(node, link, new)
            new.link, new.parent = way, index
            beyond = polygons[link.to]
            passage = polygon.end - polygon.first == 2 == beyond.end - beyond.first
            if passage and index and link.to != goal:  # There is nothing to choose.
                onward, count = count, count + 1
                break
            estimate = _estimate(new, link, goal_x, goal_z, haste)
            if link.stamp != stamp or (estimate < link.left - 1 and count < spare):
                link.stamp, link.left = stamp, estimate
                _enqueue(queue, size, estimate, count)
                count, size = count + 1, size + 1
        while onward < 0 and size:
            size -= 1
            onward = _dequeue(queue, size)
            onward = -1 if links[nodes[onward].link].left < 0 else onward
        if onward < 0:
            break
        index, link = onward, links[nodes[onward].link]
        inside, back = link.to, links[link.twin]
        link.stamp, link.left, back.stamp, back.left = stamp, -1, stamp, -1
    while index >= 0:
        polygon = polygons[links[nodes[index].link].to if index else start]
        for way in range(polygon.first, polygon.end):
            links[way].corridor = links[links[way].twin].corridor = stamp
        index = nodes[index].parent
    return count, met_frontier


@kernel(*GRAPH, INT, *_ENDS, INT)
def search(
    polygons: Any, links: Any, nodes: Any, queue: Any, stamp: int,
    start: int, start_x: float, start_z: float, goal: int, goal_x: float, goal_z: float,
    corridor: int,
) -> tuple[int, int, bool]:  # fmt: skip
    """Find the shortest way, keeping to a scout's `corridor` unless that is 0.

    Gives its last node, `NO_WAY` or `OUT_OF_NODES`; the nodes that it used; and whether it met a
    frontier. `stamp` is new for each search.
    """
    node, number = nodes[0], polygons[goal].number
    node.x, node.z, node.cost, node.link, node.parent = start_x, start_z, 0.0, -1, -1
    _enqueue(queue, 0, 0.0, 0)
    count, size, met_frontier = 1, 1, False
    while size:
        size -= 1
        index = _dequeue(queue, size)
        node, inside, back, left, right = nodes[index], start, -1, math.inf, math.inf
        if node.link >= 0:
            entry = links[node.link]
            inside, back = entry.to, entry.twin
            left, right = _turns(node, entry)
        elif index:
            return index, count, met_frontier
        polygon, arrived = polygons[inside], inside == goal
        met_frontier |= polygon.frontier > 0 and not arrived
        if count + 3 * (polygon.end - polygon.first) + 1 >= len(nodes):
            return OUT_OF_NODES, count, met_frontier
        for way in range(-1 if arrived else polygon.first, 0 if arrived else polygon.end):
            lx, lz, rx, rz = goal_x, goal_z, goal_x, goal_z
            if not arrived:
                link = links[way]
                if way == back or link.corridor < corridor or not link.low <= number < link.high:
                    continue
                lx, lz, rx, rz = link.lx, link.lz, link.rx, link.rz
            seen, unseen = _in_sight(node, lx, lz, rx, rz)
            for low, high, x, z, cost in (
                (seen, unseen, node.x, node.z, node.cost),
                (0.0, seen, node.lx, node.lz, left),
                (unseen, 1.0, node.rx, node.rz, right),
            ):
                if high - low < 1e-10 or cost == math.inf:
                    continue
                new = nodes[count]
                new.x, new.z, new.cost, new.link, new.parent = x, z, cost, way, index
                new.lx, new.lz = lx + (rx - lx) * low, lz + (rz - lz) * low
                new.rx, new.rz = lx + (rx - lx) * high, lz + (rz - lz) * high
                if arrived:
                    estimate = new.cost = cost + _length(goal_x - x, goal_z - z)
                elif _is_useful(new, links[way], links[links[way].twin], stamp):
                    estimate = _estimate(new, new, goal_x, goal_z, 1.0)
                else:
                    continue
                _enqueue(queue, size, estimate, count)
                count, size = count + 1, size + 1
    return NO_WAY, count, met_frontier


@step
def _keep_bends(points: Any, count: int, tolerance: float) -> int:
    """Keep the points where a path turns, and those that it needs to follow the ground.

    Column 3 marks them. Douglas and Peucker's rule picks the latter.
    """
    for at in range(count):
        points[at, 3] = 1
        if 0 < at < count - 1:
            ax, az = points[at, 0] - points[at - 1, 0], points[at, 2] - points[at - 1, 2]
            bx, bz = points[at + 1, 0] - points[at, 0], points[at + 1, 2] - points[at, 2]
            sine = abs(ax * bz - az * bx) / (_length(ax, az) * _length(bx, bz))
            points[at, 3] = sine > 1e-4 or ax * bx + az * bz < 0
    start, kept = 0, 1
    while start < count - 1:
        end = start + 1
        while not points[end, 3]:
            end += 1
        x, y, z = points[start, 0], points[start, 1], points[start, 2]
        slope = (points[end, 1] - y) / _length(points[end, 0] - x, points[end, 2] - z)
        worst, furthest = end, tolerance
        for at in range(start + 1, end):
            off = abs(y + slope * _length(points[at, 0] - x, points[at, 2] - z) - points[at, 1])
            if off > furthest:
                worst, furthest = at, off
        points[worst, 3] = 1
        if worst == end:
            for axis in range(3):
                points[kept, axis] = points[end, axis]
            start, kept = end, kept + 1
    return kept


@kernel(*GROUND, reads(LINK), reads(NODE), INT, INT, _REAL, _REAL, _REAL, writes(np.float64, 2))
def trace(
    runs: Any, keys: Any, heights: Any, polygons: Any, links: Any, nodes: Any, last: int,
    start: int, start_y: float, goal_y: float, tolerance: float, points: Any,
) -> int:  # fmt: skip
    """Write a path's corners into `points`, goal first, and count them.

    It has four columns, and a row for each node and each cell of the path's length.
    """
    child = nodes[last]
    x, y, z, count = child.lx, goal_y, child.lz, 1
    points[0, 0], points[0, 1], points[0, 2] = x, y, z
    while child.parent >= 0:
        node, to_x, to_z = nodes[child.parent], child.x, child.z
        if node.link >= 0 and to_x == node.x and to_z == node.z:  # Straight through the portal.
            near, far = (node.lx - x, to_x - x) if node.lx == node.rx else (node.lz - z, to_z - z)
            share = near / far if abs(far) > _TINY else 1.0
            to_x, to_z = x + (to_x - x) * share, z + (to_z - z) * share
        polygon = polygons[start if node.link < 0 else links[node.link].to]
        length = _length(to_x - x, to_z - z)
        samples = int(length / 2) + 1
        for sample in range(1, samples + 1 if length > 1e-5 else 0):
            at_x, at_z = x + (to_x - x) * sample / samples, z + (to_z - z) * sample / samples
            row = min(max(int(at_z - runs[polygon.run].z), 0), polygon.rows - 1)
            y = _height(runs[polygon.run + row], heights, at_x)
            points[count, 0], points[count, 1], points[count, 2] = at_x, y, at_z
            count += 1
        x, z, child = to_x, to_z, node
    points[count - 1, 1] = start_y
    return _keep_bends(points, count, tolerance)  # type: ignore[no-any-return]
