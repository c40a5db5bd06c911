"""Where shadow maps look. Sizes and places move in steps, so that edges do not crawl."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from engine.geometry.arrays import Floats, Ints
from engine.render.viewpoint import ROUNDING, Viewpoint, axes_along
from engine.scene.scene import Scene

# shaders/shadows.glsl has these three too.
MOST_CASCADES = 10
RATIO = 3.0  # The cascade of level k serves depths up to RATIO ** k metres.
BLEND = 0.12  # Over this much of a level, it fades into the next.

STEPS = 16  # A sun's map moves by this fraction of its width: whole texels, and seldom.
WIDEST_SPOT = 60.0  # Degrees from the axis. A wider one gets a cube, as a point light does.

Sphere = tuple[Floats, float]
_CUBE = [axes_along(sign * axis) for axis in np.eye(3) for sign in (1, -1)]


@dataclass(eq=False)
class ShadowView(Viewpoint):
    """Where one map looks. Views with one `key` share a grid of texels, but for `cell`."""

    key: object = None
    cell: tuple[int, int] = (0, 0)  # In steps to the right and down.
    own_row: int = -1  # Of its lamp.

    def texel_boxes(self, spheres: Floats, size: int) -> Floats:
        """(n, 4): the left, top, right and bottom that (n, 4) spheres reach on a sun's map."""
        scale = size / 2 / self.half[0]
        centres = (spheres[:, :3] - self.eye) @ (self.axes[:2].T * (scale, -scale)) + size / 2
        radii = spheres[:, 3:].astype(float) * scale + 1
        boxes = np.hstack([np.floor(centres - radii), np.ceil(centres + radii)])
        return np.asarray(np.nan_to_num(boxes))

    def sphere(self) -> Floats:
        """(1, 4): around all that a lamp lights through this map."""
        middle, corner = self.far / 2, math.hypot(*self.half)
        edge = self.far * math.sqrt(1.25 - 1 / math.hypot(1, corner))
        return np.array([[*(self.eye + self.axes[2] * middle), max(edge, middle)]], np.float32)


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
    return centre, max(float((distances + lanes[3]).max()), 1e-6) + ROUNDING * math.hypot(*centre)


def cascades(scene: Scene, view: Viewpoint, rows: Ints, whole: Sphere) -> tuple[int, list[Sphere]]:
    """The first level, and a sphere around the view out to each level until one holds all."""
    spheres = scene.graph.drawables.spheres.take(rows, axis=0)
    depths, radii = view.depths(spheres), spheres[:, 3]
    far = min(float((depths + radii).max()), view.far)
    spread = math.hypot(*view.reach)
    if not view.perspective:
        fronts, backs = depths - radii, depths + radii
        large = (radii > 2 * spread).nonzero()[0]
        for index in large[radii[large].argsort()[-16:]].tolist():
            front, back = _depths_in_view(scene, rows[index], view)
            fronts[index], backs[index] = max(front, fronts[index]), min(back, backs[index])
        near, far = max(float(fronts.min()), view.near), min(float(backs.max()), view.far)
        radius = _round_up(math.hypot(spread, (far - near) / 2))
        slab = view.eye + view.axes[2] * (near + far) / 2, radius
        return 0, [slab if radius < whole[1] else (whole[0], _round_up(whole[1]))]
    around = depths <= radii
    # No mesh needs a cascade smaller than itself.
    nearest_whole = float(np.maximum(depths - radii, radii / 2)[~around].min(initial=far))
    last = _level(far)
    # From within a room or a terrain, nothing tells how near it is: start at 3 m.
    nearest_around = max(_level(2 * _clearance(scene, rows[around], view.eye)), min(last - 2, 1))
    first = max(min(nearest_around, _level(2 * nearest_whole), last), last - MOST_CASCADES + 1)
    found: list[Sphere] = []
    for level in range(first, last + 1):
        # The smallest sphere through the eye and the corners of the view at this depth.
        depth = min(RATIO**level, view.far)
        middle = depth * min((1 + spread * spread) / 2, 1)
        radius = max(middle, math.hypot(depth - middle, depth * spread))
        if radius > 0.7 * whole[1]:
            return first, [*found, (whole[0], _round_up(whole[1]))]
        found.append((view.eye + view.axes[2] * middle, radius))
    return first, found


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
    slack = np.abs(right) * view.reach[0] + np.abs(up) * view.reach[1]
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
    return math.ceil(math.log(min(max(depth, 1e-6), 1e30), RATIO))


def _round_up(length: float) -> float:
    return float(2 ** (math.ceil(4 * math.log2(length)) / 4))


def sun_view(direction: Floats, sphere: Sphere) -> ShadowView:
    """Its range of depths is four times its width, so that the depths in it seldom change."""
    along, radius = tuple(direction.tolist()), sphere[1] * 1.08
    x, y, z = _sun_axes(along).dot(sphere[0]).tolist()
    step = 2 / STEPS * radius
    return _sun_view_at(along, radius, round(x / step), round(y / step), round(z / (4 * radius)))


@lru_cache(maxsize=8)
def _sun_axes(direction: tuple[float, ...]) -> Floats:
    return axes_along(np.array(direction))


@lru_cache(maxsize=64)
def _sun_view_at(direction: tuple[float, ...], radius: float, x: int, y: int, z: int) -> ShadowView:
    axes, key = _sun_axes(direction), (direction, radius, z)
    eye = np.multiply((x, y, z), np.array([2 / STEPS, 2 / STEPS, 4]) * radius) @ axes
    return ShadowView(eye, axes, (radius, radius), False, -4 * radius, 4 * radius, key, (x, -y))


def lamp_views(
    position: Floats,
    direction: Floats,
    angle: float,
    reach: float,
    whole: Sphere,
    size: int,
    row: int,
) -> list[ShadowView]:
    """One view down a spot's cone or six around a point, with a margin for the filter."""
    far = min(reach, 2.0 ** math.ceil(math.log2(math.dist(position, whole[0]) + whole[1])))
    wide = angle > WIDEST_SPOT
    half = (1.0 if wide else math.tan(math.radians(max(angle, 1)))) * (1 + 8 / size)
    faces = _CUBE if wide else [axes_along(direction)]
    pose = position.tobytes(), half, far, row
    return [
        ShadowView(
            position,
            axes,
            (half, half),
            True,
            far / 2048,
            far,
            (*pose, axes.tobytes()),
            own_row=row,
        )
        for axes in faces
    ]
