"""Many rays against one mesh's `Bvh`, in numba. Importing this compiles it."""

from typing import Any

import numpy as np

from engine.geometry.bvh import WIDTH
from engine.geometry.kernels import INT, kernel, reads, step, writes

STACK = 16 * WIDTH  # Boxes that can wait at once: WIDTH for each level.
_RAYS = reads(np.float64, 2)  # (n, 6): the origin, then the unit direction.


@step
def _reaches(spheres: Any, s: int, rays: Any, r: int, limit: float) -> bool:
    x, y, z = spheres[s, 0] - rays[r, 0], spheres[s, 1] - rays[r, 1], spheres[s, 2] - rays[r, 2]
    along, radius = x * rays[r, 3] + y * rays[r, 4] + z * rays[r, 5], spheres[s, 3] * 1.001 + 1e-6
    near_enough = x * x + y * y + z * z - along * along <= radius * radius
    return bool(near_enough and -radius <= along <= limit + radius)


@kernel(reads(np.float64, 2), _RAYS, reads(np.float64, 2), writes(np.int64))
def first_rays(spheres: Any, rays: Any, found: Any, firsts: Any) -> None:
    """For each (x, y, z, radius), the first ray that can reach it, or the number of rays."""
    for s in range(len(spheres)):
        r = 0
        while r < len(rays) and not _reaches(spheres, s, rays, r, found[r, 0]):
            r += 1
        firsts[s] = r


@step
def _slab(low: float, high: float, origin: float, direction: float) -> tuple[float, float]:
    scale = 1 / (direction if abs(direction) > 1e-30 else 1e-30)
    a, b = (low - origin) * scale, (high - origin) * scale
    return (a, b) if a < b else (b, a)


@step
def _edge(positions: Any, a: int, b: int) -> tuple[float, float, float]:
    return (
        np.float64(positions[b, 0]) - positions[a, 0],
        np.float64(positions[b, 1]) - positions[a, 1],
        np.float64(positions[b, 2]) - positions[a, 2],
    )  # fmt: skip


@step
def _cross(a: Any, b: Any) -> tuple[float, float, float]:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@step
def _dot(a: Any, b: Any) -> float:
    return float(a[0] * b[0] + a[1] * b[1] + a[2] * b[2])


@step
def _turned(matrix: Any, x: float, y: float, z: float, w: float) -> tuple[float, float, float]:
    return (
        matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z + matrix[0, 3] * w,
        matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z + matrix[1, 3] * w,
        matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z + matrix[2, 3] * w,
    )  # fmt: skip


@kernel(
    reads(np.float32, 4), reads(np.int64), reads(np.int64), reads(np.float32, 2),
    reads(np.int64, 2), reads(np.float64, 2), reads(np.float64, 2), INT, _RAYS, INT,
    writes(np.float64, 2), writes(np.int64, 2), writes(np.int64, 2),
)  # fmt: skip
def trace(
    boxes: Any, starts: Any, order: Any, positions: Any, triangles: Any, to_local: Any,
    spheres: Any, mesh: int, rays: Any, first: int, found: Any, owners: Any, stack: Any,
) -> None:  # fmt: skip
    """Where a ray meets this mesh sooner than `found` has it, write that hit.

    `boxes`, `starts` and `order` are `Bvh.flat`. A row of `found` is the distance, u, v and the
    normal in world space, of any length; of `owners`, `mesh` and the triangle.
    """
    for r in range(first, len(rays)):
        if not _reaches(spheres, mesh, rays, r, found[r, 0]):
            continue
        origin = _turned(to_local, rays[r, 0], rays[r, 1], rays[r, 2], 1.0)
        heading = _turned(to_local, rays[r, 3], rays[r, 4], rays[r, 5], 0.0)
        stack[0, 0] = stack[0, 1] = 0
        waiting = 1
        while waiting:
            waiting -= 1
            level, node = stack[waiting, 0], stack[waiting, 1]
            group = starts[level] + node
            for member in range(WIDTH):
                enter, leave = 0.0, found[r, 0]
                for axis in range(3):
                    low, high = boxes[group, 0, axis, member], boxes[group, 1, axis, member]
                    near, far = _slab(low, high, origin[axis], heading[axis])
                    enter, leave = max(enter, near), min(leave, far)
                if enter > leave or np.isnan(boxes[group, 0, 0, member]):
                    continue
                if level + 1 < len(starts):
                    stack[waiting, 0], stack[waiting, 1] = level + 1, node * WIDTH + member
                    waiting += 1
                    continue
                face = order[node * WIDTH + member]  # Moeller and Trumbore, as in `first_hit`.
                a = triangles[face, 0]
                one, two = (
                    _edge(positions, a, triangles[face, 1]),
                    _edge(positions, a, triangles[face, 2]),
                )
                away = (
                    origin[0] - positions[a, 0],
                    origin[1] - positions[a, 1],
                    origin[2] - positions[a, 2],
                )
                normal, sweep = _cross(one, two), _cross(away, heading)
                scale = -1 / _dot(heading, normal)
                u, v, t = (
                    _dot(two, sweep) * scale,
                    -_dot(one, sweep) * scale,
                    _dot(away, normal) * scale,
                )
                if u >= -1e-9 and v >= -1e-9 and u + v <= 1 + 1e-9 and 0 <= t <= found[r, 0]:
                    found[r, 0], found[r, 1], found[r, 2] = t, u, v
                    for axis in range(3):
                        column = to_local[0, axis], to_local[1, axis], to_local[2, axis]
                        found[r, 3 + axis] = _dot(column, normal)
                    owners[r, 0], owners[r, 1] = mesh, face
