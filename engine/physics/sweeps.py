"""Sweeps of a small shape that stay exact against colliders of any size.

The solver's sweep works in 32 bits, and loses a gap that is tiny beside the face that it is
measured from. So a collider with huge faces is swept against a copy of just the part nearby.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import rapier3d as rapier
from pyglm import glm

from engine.physics import shapes

_HUGE = 700  # In radii of the swept shape. Errors begin at about 1,500.
_PATCHES_KEPT = 1024  # For each collider.


class SweepHit(NamedTuple):
    """Where a swept shape met the collider `handle`, in world space."""

    handle: Any
    travel: float
    point: glm.dvec3
    normal: glm.dvec3
    own_point: rapier.Point3  # On the swept shape, from its middle.


class Faces:
    """What is measured of a solver collider's shape when first asked, and copies of parts of it.

    `SolverSync` makes one for each shape that it gives a collider, and drops it with that shape.
    """

    def __init__(self, shape: rapier.SharedShape) -> None:
        self.shape = shape
        self._patches: dict[tuple[float, ...], rapier.QueryPipeline] = {}

    @functools.cached_property
    def span(self) -> float:
        """In metres."""
        return shapes.span_of(self.shape)

    @functools.cached_property
    def box(self) -> tuple[Any, Any]:
        """The shape's lowest and highest corners."""
        return shapes.box_of(self.shape)

    @functools.cached_property
    def whole(self) -> rapier.QueryPipeline:
        """An index of the shape alone, which can be asked even while the solver steps."""
        return shapes.index_of(rapier.Collider.new(self.shape))

    @functools.cached_property
    def _triangles(self) -> Any:
        return shapes.triangles_of(self.shape)

    def distance(self, point: rapier.Vec3) -> float:
        """From a point in its own space."""
        found = self.whole.project_point(point, True)
        return (found[1].point.coords - point).norm() if found else math.inf

    def around(self, point: rapier.Vec3, reach: float) -> rapier.QueryPipeline:
        """An index of all of the shape that is within `reach` of a point in its own space."""
        cell = 2.0 ** math.ceil(math.log2(2 * reach))
        key = cell, round(point.x / cell), round(point.y / cell), round(point.z / cell)
        if key not in self._patches:
            if len(self._patches) == _PATCHES_KEPT:
                self._patches.clear()
            middle = np.array(key[1:]) * cell
            self._patches[key] = shapes.index_of(self._clipped(middle - cell, middle + cell))
        return self._patches[key]

    def _clipped(self, low: Any, high: Any) -> rapier.ColliderBuilder | None:
        if box := self.shape.as_cuboid():
            half = box.half_extents.to_ndarray()
            low, high = np.maximum(low, -half), np.minimum(high, half)
            if (low >= high).any():
                return None
            return rapier.Collider.cuboid(*(high - low) / 2).translation(list((low + high) / 2))
        corners = shapes.split_triangles(self._triangles, 2 * (high - low)[0], (low, high))
        if not len(corners):
            return None
        faces = np.arange(3 * len(corners)).reshape(-1, 3)
        return rapier.Collider.trimesh(corners.reshape(-1, 3).astype(np.float32), faces)


class Sweeper:
    """Sweeps shapes of about one `radius`, turned one way, past the colliders that it accepts.

    A character keeps one for as long as its settings stay the same; a query makes its own.
    """

    def __init__(
        self,
        solver: rapier.PhysicsWorld,
        faces: dict[Any, Faces],
        radius: float,
        wanted: Callable[[Any, Any], bool] | None = None,
        **accepts: Any,
    ) -> None:
        """`wanted` and `accepts` are the predicate and other arguments of a QueryFilter."""
        self._index, self._colliders, self._faces = solver.query_pipeline, solver.colliders, faces
        self._radius = radius
        self.largest = largest = _HUGE * radius
        self._huge = huge = list[Any]()

        # The collector cannot see into the solver's filter, so this must not hold `self`.
        def is_small(handle: Any, collider: Any) -> bool:
            if wanted and not wanted(handle, collider):
                return False
            if handle in faces and faces[handle].span > largest:
                huge.append(handle)
                return False
            return True

        self._filter = rapier.QueryFilter(predicate=is_small, **accepts)

    def cast(
        self,
        shape: rapier.SharedShape,
        start: rapier.Isometry3,
        way: tuple[float, float, float],
        reach: float,
        inside: bool,
    ) -> SweepHit | None:
        """The first hit. Unless `inside`, an overlap that the shape is leaving does not count."""
        options = rapier.ShapeCastOptions(reach, 0.0, inside, True)
        found = self._index.cast_shape(start, way, shape, options, self._filter)
        best = found and _hit(found[0], found[1], found[1].witness1, found[1].normal1)
        while self._huge:
            limit = best.travel if best else reach
            hit = self._cast_at_patches(self._huge.pop(), shape, start, way, limit, inside)
            best = hit or best
        return best

    def _cast_at_patches(
        self, handle: Any, shape: Any, start: Any, way: Any, reach: float, inside: bool
    ) -> SweepHit | None:
        pose, faces = self._colliders[handle].position, self._faces[handle]
        start = pose.inverse() * start
        way = pose.rotation.inverse().transform_vector(way)
        size = shape.compute_bounding_sphere(start).radius
        stride, gone = max(24 * self._radius, size), 0.0
        while True:
            here = rapier.Isometry3(start.translation + way * gone, start.rotation)
            if reach - gone > stride:  # Leap over the empty space.
                gap = faces.distance(here.translation) - size
                if gap > stride:
                    gone += gap
                    if gone > reach:
                        return None
                    continue
            options = rapier.ShapeCastOptions(min(stride, reach - gone), 0.0, inside, True)
            patch = faces.around(here.translation, stride + size)
            if found := patch.cast_shape(here, way, shape, options):
                hit = found[1]
                point = pose.transform_point(hit.witness1)
                normal = pose.transform_vector(hit.normal1)
                return _hit(handle, hit, point, normal, gone)
            gone += stride
            if gone >= reach:
                return None


def _hit(handle: Any, hit: Any, point: Any, normal: Any, gone: float = 0.0) -> SweepHit:
    point, normal = glm.dvec3(*point.to_tuple()), glm.dvec3(*normal.to_tuple())
    return SweepHit(handle, gone + hit.time_of_impact, point, normal, hit.witness2)
