"""From a Collider, what it is fitted to and its scale, to the solver's shape."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, cast

import numpy as np
import rapier3d as rapier
from pyglm import glm

from engine.geometry.arrays import Floats
from engine.model.mesh import Mesh
from engine.physics.collider import Collider
from engine.physics.values import MOST

_THINNEST = 1e-4  # Metres: every shape has some volume.
_FLOOR_DEPTH = 0.1  # Of the box that is fitted under a level plane.
_KEPT_PER_MESH = 16
_LONGEST_EDGE = 500.0  # Metres. Round bodies sink into triangles that are many times this.
_FLAT_FACED = (
    rapier.ShapeType.CUBOID,
    rapier.ShapeType.CYLINDER,
    rapier.ShapeType.CONVEX_POLYHEDRON,
)
_TRIANGLE_FLAGS = (
    rapier.TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED | rapier.TriMeshFlags.MERGE_DUPLICATE_VERTICES
)


def isometry(position: Any, rotation: Any) -> rapier.Isometry3:
    """A position and a glm quaternion as the solver's pose, kept within its range."""
    x, y, z = glm.clamp(position, -MOST, MOST)
    return rapier.Isometry3((x, y, z), (rotation.x, rotation.y, rotation.z, rotation.w))


def groups(own: int, meets: int) -> rapier.InteractionGroups:
    return rapier.InteractionGroups(rapier.Group(own), rapier.Group(meets))


def shape_for(
    collider: Collider, mesh: Mesh | None, stretch: glm.dmat3x3
) -> tuple[rapier.SharedShape | None, glm.dvec3]:
    """The shape, stretched, and where its middle is. None if there is nothing to make it of."""
    offset = stretch * glm.dvec3(*np.array(collider.offset))
    if mesh is None or not len(mesh.indices):
        if collider.shape not in ("cube", "sphere", "capsule", "cylinder"):
            return None, offset
        shape, middle = _primitive(collider, None, stretch)
        return shape, middle + offset
    made: dict[Any, Any] = mesh.derived("collision_shapes", dict)
    rounded = tuple(f"{round(value, 12):.7g}" for column in stretch for value in column)
    key = collider.shape, collider.size, collider.radius, collider.height, rounded
    if key not in made:
        if len(made) == _KEPT_PER_MESH:
            made.clear()
        if collider.shape == "hull":
            made[key] = _hull(_stretched(mesh.positions[mesh.used], stretch)), glm.dvec3()
        elif collider.shape == "mesh":
            made[key] = _triangles(mesh, stretch), glm.dvec3()
        elif collider.shape == "decomposition":
            made[key] = _convex_pieces(mesh, stretch), glm.dvec3()
        elif collider.shape == "voxels":
            made[key] = _voxels(mesh, np.array(collider.size), stretch), glm.dvec3()
        else:
            made[key] = _primitive(collider, mesh, stretch)
    shape, middle = made[key]
    return shape, middle + offset


def _stretched(points: Floats, stretch: glm.dmat3x3) -> Floats:
    return np.asarray(np.clip(points @ np.array(stretch).T, -MOST, MOST))


def _primitive(
    collider: Collider, mesh: Mesh | None, stretch: glm.dmat3x3
) -> tuple[rapier.SharedShape, glm.dvec3]:
    kind, middle = collider.shape, glm.dvec3()
    size = glm.dvec3(1, 2 if kind == "capsule" else 1, 1)  # Those of the default meshes.
    if mesh is not None:
        low, high = (glm.dvec3(corner) for corner in mesh.bounds)
        if kind == "cube" and high.y - low.y < 1e-6 * glm.distance(low, high):
            low.y -= _FLOOR_DEPTH / max(glm.length(stretch[1]), _THINNEST)
        size, middle = high - low, stretch * (low + high) / 2
    if kind == "cube":
        size = size if collider.size is None else glm.dvec3(*np.array(collider.size))
    else:
        width = 2 * (collider.radius or max(size if kind == "sphere" else size.xz) / 2)
        height = width if kind == "sphere" else collider.height or size.y
        if kind == "capsule" and collider.height:
            width = min(width, height)
        size = glm.dvec3(width, max(height, width) if kind == "capsule" else height, width)
    size = glm.max(size, 1e-9)
    scale = glm.abs(glm.dvec3(stretch[0].x, stretch[1].y, stretch[2].z))
    alike = {"cube": [1.0], "cylinder": [scale.x, scale.z]}.get(kind, list(scale))
    shear = sum(abs(value) for column in stretch for value in column) - sum(scale)
    if shear > 1e-4 * max(scale) or min(alike) < 0.9999 * max(alike):
        return _hull(_stretched(_outline(kind, size), stretch)), middle
    x, y, z = glm.clamp(size * scale, _THINNEST, MOST) / 2
    if kind == "cube":
        return rapier.SharedShape.cuboid(x, y, z), middle
    if kind == "cylinder":
        return rapier.SharedShape.cylinder(y, x), middle
    return capsule(x, 2 * y), middle


def capsule(radius: float, height: float) -> rapier.SharedShape:
    if height / 2 - radius < 1e-4 * radius:
        return rapier.SharedShape.ball(radius)
    return rapier.SharedShape.capsule_y(height / 2 - radius, radius)


def _outline(kind: str, size: glm.dvec3) -> Floats:
    """Points on a primitive, for when it is stretched out of its kind."""
    if kind == "cube":
        return Mesh.cube(tuple(size)).positions
    return (Mesh.cylinder if kind == "cylinder" else Mesh.capsule)(size.x / 2, size.y, 24).positions


def _hull(points: Floats) -> rapier.SharedShape:
    """Points in a plane or on a line are given a little thickness."""
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1].T
    widths = np.ptp(centred @ axes.T, axis=0)
    reach = float(np.abs(points).max())
    least = max(_THINNEST, 2e-7 * reach)
    for axis in axes[widths < least]:
        points = np.concatenate([points - axis * least, points + axis * least])
    try:
        if widths.min() > 1e-4 * reach:
            return rapier.SharedShape.convex_hull(np.ascontiguousarray(points, np.float32))
        # The solver would take so thin a hull for a plane: find its faces while it is plump.
        middle, sizes = points.mean(axis=0), np.maximum(widths, least)
        axes[2] = np.cross(axes[0], axes[1])
        plump = np.ascontiguousarray((points - middle) @ axes.T / sizes, np.float32)
        hull = cast(Any, rapier.SharedShape.convex_hull(plump).as_convex_polyhedron())
        corners, faces = hull.to_trimesh()
        thin = np.ascontiguousarray(corners * sizes @ axes + middle, np.float32)
        return rapier.SharedShape.convex_mesh(thin, faces)
    except rapier.MeshConversionError:  # A needle or a speck: too thin for its form to matter.
        x, y, z = np.maximum(widths / 2, least).tolist()
        axes[2] = np.cross(axes[0], axes[1])
        pose = isometry(glm.dvec3(*points.mean(axis=0)), glm.quat_cast(glm.dmat3(*axes.flat)))
        return rapier.SharedShape.compound([(pose, rapier.SharedShape.cuboid(x, y, z))])


def _triangles(mesh: Mesh, stretch: glm.dmat3x3) -> rapier.SharedShape | None:
    points = _stretched(mesh.positions, stretch).astype(np.float32)
    a, b, c = (points[corners] for corners in mesh.triangles.T)
    faces = mesh.triangles[np.cross(b - a, c - a).any(axis=1)]
    if not len(faces):
        return None
    size = float(np.ptp(points, axis=0).max())
    if size > _LONGEST_EDGE:
        corners = split_triangles(points[faces], max(_LONGEST_EDGE, size / 32))
        points = corners.reshape(-1, 3).astype(np.float32)
        faces = np.arange(len(points)).reshape(-1, 3)
    return rapier.SharedShape.trimesh(points, faces, _TRIANGLE_FLAGS)


def _convex_pieces(mesh: Mesh, stretch: glm.dmat3x3) -> rapier.SharedShape:
    """The slow search for the pieces is done once, whatever the scale."""

    def search() -> list[Floats]:
        points = mesh.positions[mesh.used]
        widths = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
        if len(points) < 4 or widths[2] <= 1e-4 * widths[0]:  # There is no volume to divide.
            return [points]
        found = rapier.SharedShape.convex_decomposition(mesh.positions, mesh.triangles)
        return [triangles_of(s).reshape(-1, 3) for _, s in cast(Any, found.as_compound()).shapes()]

    hulls = (_hull(_stretched(piece, stretch)) for piece in mesh.derived("convex_pieces", search))
    parts = [part for hull in hulls for part in _pieces(hull)]
    return rapier.SharedShape.compound(parts)


def _pieces(shape: rapier.SharedShape) -> list[Any]:
    compound = shape.as_compound()
    return compound.shapes() if compound else [(rapier.Isometry3(), shape)]


def _voxels(cells: Mesh, size: Floats, stretch: glm.dmat3x3) -> rapier.SharedShape:
    scale, grid = np.diag(np.array(stretch)), cells.positions.astype(np.int64)
    sides = np.clip(np.abs(scale) * size, _THINNEST, MOST)
    return rapier.SharedShape.voxels(sides.tolist(), np.where(scale < 0, -1 - grid, grid))


def safe_with_voxels(shape: rapier.SharedShape) -> rapier.SharedShape:
    """A ball as a capsule of no length: the solver crashes as a true one rolls off voxels."""
    ball = shape.as_ball()
    return rapier.SharedShape.capsule_y(1e-4 * ball.radius, ball.radius) if ball else shape


def mass_properties(parts: Iterable[Any], mass: float) -> rapier.MassProperties:
    """`mass` spread evenly through the solver's colliders `parts`."""
    total = None
    for part in parts:
        shape, pose = part.shape, part.position_wrt_parent
        if shape.shape_type == rapier.ShapeType.TRIMESH:  # It need not enclose anything.
            box = shape.compute_aabb(rapier.Isometry3())
            x, y, z = (max(half, _THINNEST) for half in box.half_extents)
            shape = rapier.SharedShape.cuboid(x, y, z)
            pose = pose * rapier.Isometry3(box.center.coords)
        own = shape.mass_properties(1.0).transform_by(pose)
        total = own if total is None else total + own
    if total is None or not np.isfinite([total.inv_mass, *total.principal_inertia]).all():
        total = rapier.MassProperties.from_ball(1.0, 0.5)
    inertia = total.principal_inertia * (mass * total.inv_mass)
    frame = total.principal_inertia_local_frame
    return rapier.MassProperties(total.local_com.coords, mass, inertia, frame)


def box_of(shape: rapier.SharedShape) -> tuple[Any, Any]:
    """The lowest and highest corners, in its own space. The solver's own are loose for voxels."""
    if voxels := shape.as_voxels():
        centres, half = voxels.centers, voxels.voxel_size / 2
        return (centres.min(axis=0) - half).tolist(), (centres.max(axis=0) + half).tolist()
    box = shape.compute_aabb(rapier.Isometry3())
    return box.mins.to_tuple(), box.maxs.to_tuple()


def span_of(shape: rapier.SharedShape) -> float:
    """The width of a shape's largest face; 0 for those that sweeps get right at any size."""
    if shape.shape_type == rapier.ShapeType.TRIMESH:
        corners = triangles_of(shape)
        return float(np.abs(corners - np.roll(corners, 1, axis=1)).max())
    if shape.shape_type in _FLAT_FACED:
        return 2 * max(shape.compute_aabb(rapier.Isometry3()).half_extents)
    return 0.0


def triangles_of(shape: rapier.SharedShape, segments: int = 1024) -> Floats:
    """The (n, 3, 3) corners of the surface of any shape but a box or a compound."""
    if mesh := shape.as_trimesh():
        points, faces = mesh.vertices, mesh.indices
    elif cylinder := shape.as_cylinder():
        points, faces = cylinder.to_trimesh(segments)
    elif rounded := shape.as_ball() or shape.as_capsule():
        points, faces = rounded.to_trimesh(segments, segments // 2)
    else:
        points, faces = cast(Any, shape.as_convex_polyhedron() or shape.as_voxels()).to_trimesh()
    return np.asarray(points[faces])


def split_triangles(corners: Floats, longest: float, box: Any = (-np.inf, np.inf)) -> Floats:
    """Halve (n, 3, 3) triangles until no edge is past `longest`, dropping those outside `box`."""
    done = [corners[:0]]
    while len(corners):
        inside = (corners.max(axis=1) >= box[0]) & (corners.min(axis=1) <= box[1])
        corners = corners[inside.all(axis=1)].astype(np.float64)
        edges = np.linalg.norm(np.roll(corners, -1, axis=1) - corners, axis=2)
        long = edges.max(axis=1) > longest
        done.append(corners[~long])
        order = (edges[long].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(corners[long], order[:, :, None], 1).swapaxes(0, 1)
        middle = (a + b) / 2
        corners = np.concatenate([np.stack([a, middle, c], 1), np.stack([middle, b, c], 1)])
    return np.concatenate(done)


def index_of(collider: rapier.ColliderBuilder | None) -> rapier.QueryPipeline:
    """A spatial index that holds just one collider, or nothing."""
    bodies, colliders = rapier.RigidBodySet(), rapier.ColliderSet()
    if collider is not None:
        colliders.insert(collider.density(0))
    index = rapier.QueryPipeline(rapier.BroadPhaseBvh(), rapier.NarrowPhase(), bodies, colliders)
    index.update(bodies, colliders)
    return index
