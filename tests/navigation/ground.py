"""Levels for the navigation tests, and measures of paths that owe nothing to the engine."""

import heapq
import math

import numpy as np

from engine import Collider, Transform, World


def floor(side=24.0):
    world = World()
    block(world, (-side / 2, -1, -side / 2), (side / 2, 0, side / 2))
    return world


def block(world, low, high, *more, **settings):
    middle, size = np.add(low, high) / 2, np.subtract(high, low)
    return world.spawn(Collider.cube(size, **settings), Transform(middle), *more)


def wall_with_door(world, width, side=24.0):
    """Along x at z = 0, with a gap at x = 0."""
    block(world, (-side / 2, 0, -0.2), (-width / 2, 3, 0.2))
    block(world, (width / 2, 0, -0.2), (side / 2, 3, 0.2))


def ramp(world, degrees, run=4.0, width=4.0):
    """From the origin toward +x, up to a platform. Gives its height."""
    top = run * math.tan(math.radians(degrees))
    side = [(0, 0), (run, 0), (run, top)]
    world.spawn(Collider.hull([(x, y, z) for x, y in side for z in (-width / 2, width / 2)]))
    block(world, (run, 0, -width / 2), (run + 4, top, width / 2))
    return top


def stairs(world, rise, tread, steps=10):
    """As `ramp`."""
    for step in range(steps):
        block(world, (step * tread, 0, -1), (steps * tread + 4, (step + 1) * rise, 1))
    return steps * rise


def length(path):
    return np.linalg.norm(np.diff(path, axis=0), axis=1).sum()


def along(path, spacing=0.02):
    marks = np.concatenate([[0], np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()])
    at = np.arange(0, marks[-1] + spacing, spacing)
    return np.stack([np.interp(at, marks, lane) for lane in path.T], axis=1)


def round_circle(distance, radius):
    """The shortest way past a circle that lies halfway, `distance` from each end."""
    return 2 * (math.sqrt(distance**2 - radius**2) + radius * math.asin(radius / distance))


def shortest_between_rectangles(start, goal, rectangles):
    """By Dijkstra's search of the visibility graph. Each rectangle is x0, z0, x1, z1."""
    boxes = np.array(rectangles)
    points = np.array([start, goal, *boxes[:, [0, 1, 0, 3, 2, 1, 2, 3]].reshape(-1, 2)])
    queue, done = [(0.0, 0)], set()
    while queue:
        cost, at = heapq.heappop(queue)
        if at == 1:
            return cost
        if at not in done:
            done.add(at)
            ways = points - points[at] + 1e-12
            a = (boxes[:, :2] + 1e-6 - points[at]) / ways[:, None]
            b = (boxes[:, 2:] - 1e-6 - points[at]) / ways[:, None]
            enter, leave = np.minimum(a, b).max(axis=2), np.maximum(a, b).min(axis=2)
            blocked = (np.maximum(enter, 0) < np.minimum(leave, 1)).any(axis=1)
            for other in np.flatnonzero(~blocked):
                heapq.heappush(queue, (cost + math.hypot(*ways[other]), other))
    return None
