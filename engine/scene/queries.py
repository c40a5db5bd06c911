"""Questions about geometry, answered on the CPU for the pose of the moment."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyglm import glm

from engine.geometry.arrays import Bools, Floats
from engine.geometry.bvh import Bvh, first_hit
from engine.geometry.rotations import transform_points
from engine.model.bounds import Bounds
from engine.model.mesh import Mesh
from engine.scene.graph import SceneGraph
from engine.scene.instance import ModelInstance
from engine.schema.vectors import Vec3, Vector, xyz

_FEW_TRIANGLES = 256  # Testing all of these is quicker than walking a tree.


@dataclass(frozen=True)
class Hit:
    """Where a ray met a surface. `root` is the model instance that `entity` is part of, or itself.

    `point` and the unit `normal`, which faces the ray, are in world space.
    """

    entity: int
    root: int
    point: glm.vec3
    normal: glm.vec3
    distance: float


def posed(graph: SceneGraph, rows: Iterable[int]) -> Iterator[tuple[int, Mesh, Floats]]:
    """Each row that has a mesh, with its positions in world space."""
    for row in rows:
        if mesh := graph.drawables.meshes[graph.drawables.slot[row]]:
            positions, in_world = graph.deformers.posed(row, mesh)
            if not in_world:
                positions = transform_points(graph.tree.matrix[row], positions)
            yield row, mesh, positions


def rows_under(graph: SceneGraph, entity: int | None) -> Iterable[int]:
    """The rows of an entity and all below it, or of all that shows, brought up to date."""
    graph.refresh()
    if entity is None:
        return np.flatnonzero((graph.drawables.slot > 0) & ~graph.drawables.hidden).tolist()
    graph.registry.require(entity)
    return graph.tree.subtree(graph.rows[entity]) if entity in graph.rows else ()


def triangles(graph: SceneGraph, rows: Iterable[int]) -> Floats:
    parts = [np.zeros((0, 3, 3), np.float32)]
    for row, mesh, positions in posed(graph, rows):
        order = [0, 2, 1] if graph.drawables.mirrored[row] else slice(None)
        parts.append(positions.take(mesh.triangles[:, order], axis=0))
    return np.concatenate(parts)


def bounds(graph: SceneGraph, rows: Iterable[int]) -> Bounds | None:
    """Exact. Of many meshes, only those whose spheres reach past the box so far are looked at."""
    drawn = np.fromiter(rows, np.intp)
    drawn = drawn[graph.drawables.slot[drawn] > 0]
    spheres = graph.drawables.spheres[drawn].T
    reach = np.concatenate([spheres[:3], -spheres[:3]]) + spheres[3]  # (6, n): +x +y +z -x -y -z
    box = np.full(6, -np.inf)
    for _ in range(6):  # The outermost spheres first, which rule out most of the others.
        if len(drawn) > 12:
            outermost = np.unique(reach.argmax(axis=1))
            box = np.maximum(box, _extent(graph, drawn[outermost].tolist()))
            reach[:, outermost] = -np.inf
            left = (reach > box[:, None]).any(axis=0)
            drawn, reach = drawn[left], reach[:, left]
    box = np.maximum(box, _extent(graph, drawn.tolist()))
    return Bounds(Vec3(*-box[3:]), Vec3(*box[:3])) if box[0] > -np.inf else None


def _extent(graph: SceneGraph, rows: list[int]) -> Floats:
    """The furthest reach of these rows along +x, +y, +z, -x, -y and -z."""
    box = np.full(6, -np.inf)
    alike: dict[Mesh, list[int]] = {}
    for row in rows:
        mesh = graph.drawables.meshes[graph.drawables.slot[row]]
        if mesh and mesh.indices.size:
            alike.setdefault(mesh, []).append(row)
    for mesh, members in alike.items():
        if members[0] in graph.deformers.meshes:
            batches = (positions[mesh.used] for _, _, positions in posed(graph, members))
        else:
            points, size = mesh.positions[mesh.used], max(2**18 // len(mesh.positions), 1)
            matrices = graph.tree.matrix[members]
            chunks = range(0, len(members), size)
            batches = (transform_points(matrices[i : i + size], points) for i in chunks)
        for low, high in map(Bounds.around, batches):
            box = np.maximum(box, [*high, *-low])
    return box


def raycast(
    graph: SceneGraph,
    origin: Vector,
    direction: Vector,
    limit: float,
    ignore: int | Iterable[int] | None,
    unseen: Bools | None = None,
) -> Hit | None:
    graph.refresh()
    skipped: Iterable[Any] = ignore if isinstance(ignore, Iterable) else [ignore]
    ignored = {graph.rows[entity] for entity in skipped if entity in graph.rows}
    start, heading = np.array(xyz(origin, "an origin")), np.array(xyz(direction, "a direction"))
    if not heading.any():
        raise ValueError("a ray's direction cannot be zero")
    if not limit >= 0:
        raise ValueError(f"max_distance cannot be {limit!r}")
    heading /= np.linalg.norm(heading)

    def entries(spheres: Floats) -> Floats:
        """How soon the ray could meet what is in each sphere; infinite if it cannot."""
        offsets = spheres[:, :3] - start
        along, radii = offsets @ heading, spheres[:, 3] * 1.001 + 1e-6
        missed = np.einsum("ij,ij->i", offsets, offsets) - along * along > radii * radii
        return np.where(missed | (along < -radii), np.inf, along - radii)

    def within_reach(spheres: Floats) -> Bools:
        return entries(spheres) < limit

    drawables = graph.drawables
    drawables.index.settle(drawables.spheres)
    rows = drawables.index.select(drawables.spheres, within_reach)
    rows = rows[~(drawables.hidden[rows] | (False if unseen is None else unseen[rows]))]
    best = None
    for entry, row in sorted(zip(entries(drawables.spheres[rows]), rows.tolist(), strict=True)):
        if entry > limit:
            break
        if ignored and not ignored.isdisjoint(graph.tree.ancestry(row)):
            continue
        found = _hit_row(graph, row, start, heading, limit)
        if found and found[0] <= limit:
            limit, best = found[0], (row, found[1])
    if best is None:
        return None
    row, normal = best
    normal = normal / np.linalg.norm(normal) * (-1 if normal @ heading > 0 else 1)
    entities = [int(graph.tree.entity[above]) for above in graph.tree.ancestry(row)]
    root = next((e for e in entities if e in graph.registry.by_entity(ModelInstance)), entities[0])
    return Hit(entities[0], root, Vec3(*start + heading * limit), Vec3(*normal), limit)


def _hit_row(
    graph: SceneGraph, row: int, start: Floats, heading: Floats, limit: float
) -> tuple[float, Floats] | None:
    mesh = graph.drawables.meshes[graph.drawables.slot[row]]
    assert mesh
    matrix, faces = graph.tree.matrix[row].astype(np.float64), mesh.triangles
    if len(faces) > _FEW_TRIANGLES and row not in graph.deformers.meshes and np.linalg.det(matrix):
        inverse = np.linalg.inv(matrix)
        bvh = mesh.derived("bvh", lambda: Bvh(mesh.positions, faces))
        local = inverse[:3, :3] @ start + inverse[:3, 3], inverse[:3, :3] @ heading
        corners = mesh.positions[faces[bvh.candidates(*local, limit)]].reshape(-1, 3)
        return first_hit(transform_points(matrix, corners).reshape(-1, 3, 3), start, heading)
    return first_hit(triangles(graph, [row]), start, heading)
