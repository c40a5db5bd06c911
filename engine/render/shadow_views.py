"""Where shadow maps look. Sizes and places move in steps, so that edges do not crawl."""

from __future__ import annotations

import math

import numpy as np

from engine.geometry.arrays import Floats, Ints
from engine.render.viewpoint import Viewpoint, axes_along
from engine.scene.scene import Scene

MOST_CASCADES = 4
WIDEST_SPOT = 60.0  # Degrees from the axis. A wider one gets a cube, as a point light does.

Sphere = tuple[Floats, float]
_CUBE = [axes_along(sign * axis) for axis in np.eye(3) for sign in (1, -1)]


def scene_sphere(scene: Scene) -> Sphere:
    """Around all that can be drawn."""
    spheres = scene.graph.drawables.index.covering(scene.graph.drawables.spheres)
    lanes = np.ascontiguousarray(spheres.T, float)
    if not (finite := np.isfinite(lanes.sum(axis=0))).all():
        lanes = lanes.compress(finite, axis=1)  # Unlike a mask, it keeps each lane in one piece.
    if not lanes.size:
        return np.zeros(3), 1.0
    centre = ((lanes[:3] - lanes[3]).min(axis=1) + (lanes[:3] + lanes[3]).max(axis=1)) / 2
    offsets = lanes[:3] - centre[:, None]
    distances = np.sqrt(np.einsum("in,in->n", offsets, offsets))
    return centre, max(float((distances + lanes[3]).max()), 1e-6)


def cascade_spheres(scene: Scene, view: Viewpoint, rows: Ints, whole: Sphere) -> list[Sphere]:
    """Spheres around the view out to powers of 4 metres, nearest first, until one holds all."""
    spheres = scene.graph.drawables.spheres.take(rows, axis=0)
    depths, radii = view.depths(spheres), spheres[:, 3]
    far = min(float((depths + radii).max()), view.far)
    spread = math.hypot(*view.half)
    if not view.perspective:
        fronts, backs = depths - radii, depths + radii
        large = (radii > 2 * spread).nonzero()[0]
        for index in large[radii[large].argsort()[-16:]].tolist():
            front, back = _depths_in_view(scene, rows[index], view)
            fronts[index], backs[index] = max(front, fronts[index]), min(back, backs[index])
        near, far = max(float(fronts.min()), view.near), min(float(backs.max()), view.far)
        radius = _round_up(math.hypot(spread, (far - near) / 2))
        slab = view.eye + view.axes[2] * (near + far) / 2, radius
        return [slab if radius < whole[1] else (whole[0], _round_up(whole[1]))]
    around = depths <= radii
    nearest_whole = float((depths - radii)[~around].min(initial=far))
    nearest = min(nearest_whole, _clearance(scene, rows[around], view.eye))
    last = _level(far)
    first = min(max(_level(2 * nearest), last - MOST_CASCADES + 1), _level(2 * nearest_whole), last)
    levels = np.linspace(first, last, min(last - first + 1, MOST_CASCADES)).round().tolist()
    found: list[Sphere] = []
    for level in levels:
        # The smallest sphere through the eye and the corners of the view at this depth.
        depth = min(4.0**level, view.far)
        middle = depth * min((1 + spread * spread) / 2, 1)
        radius = max(middle, math.hypot(depth - middle, depth * spread))
        if radius > 0.7 * whole[1]:
            return [*found, (whole[0], _round_up(whole[1]))]
        found.append((view.eye + view.axes[2] * middle, radius))
    return found


def _depths_in_view(scene: Scene, row: int, view: Viewpoint) -> tuple[float, float]:
    """Where a mesh's box can cross an orthographic view: of a floor, far less than its sphere."""
    mesh, matrix = (
        scene.graph.drawables.meshes[scene.graph.drawables.slot[row]],
        scene.graph.tree.matrix[row],
    )
    assert mesh
    if row in scene.graph.deformers.meshes or not np.linalg.det(matrix[:3, :3].astype(float)):
        return -math.inf, math.inf
    to_local, (low, high) = np.linalg.inv(matrix[:3, :3].astype(float)), mesh.bounds
    eye, (right, up, forward) = to_local @ (view.eye - matrix[:3, 3]), view.axes @ to_local.T
    slack = np.abs(right) * view.half[0] + np.abs(up) * view.half[1]
    ends = (np.array([low, high]) + np.outer((-1, 1), slack) - eye) / np.where(
        forward == 0, 1e-20, forward
    )
    return float(ends.min(axis=0).max()), float(ends.max(axis=0).min())


def _clearance(scene: Scene, rows: Ints, eye: Floats) -> float:
    """Roughly how near the boxes of these large things come: of a floor, the height above it."""
    if len(rows) > 8:
        return 0.0
    distances = [math.inf]
    for row in rows.tolist():
        mesh, matrix = (
            scene.graph.drawables.meshes[scene.graph.drawables.slot[row]],
            scene.graph.tree.matrix[row],
        )
        assert mesh
        linear, (low, high) = matrix[:3, :3], mesh.bounds
        offset = eye - matrix[:3, 3]
        local = offset @ linear / np.maximum(np.square(linear).sum(axis=0), 1e-30)
        distances.append(math.hypot(*(linear @ np.clip(local, low, high) - offset)))
    return min(distances)


def _level(depth: float) -> int:
    return math.ceil(math.log(max(depth, 1e-6), 4))


def _round_up(length: float) -> float:
    return float(2 ** (math.ceil(4 * math.log2(length)) / 4))


def sun_view(direction: Floats, sphere: Sphere) -> Viewpoint:
    """It moves a sixteenth of its width at a time: whole texels, and seldom."""
    axes, radius = axes_along(direction), sphere[1] * 1.08
    centre = np.round(axes @ sphere[0] / (radius / 8)) * (radius / 8)
    return Viewpoint(centre @ axes, axes, (radius, radius), False, -radius, radius)


def lamp_views(
    position: Floats, direction: Floats, angle: float, reach: float, whole: Sphere, size: int
) -> list[Viewpoint]:
    """One view down a spot's cone or six around a point, with a margin for the filter."""
    far = min(reach, 2.0 ** math.ceil(math.log2(math.dist(position, whole[0]) + whole[1])))
    wide = angle > WIDEST_SPOT
    half = (1.0 if wide else math.tan(math.radians(max(angle, 1)))) * (1 + 8 / size)
    faces = _CUBE if wide else [axes_along(direction)]
    return [Viewpoint(position, axes, (half, half), True, far / 2048, far) for axes in faces]
