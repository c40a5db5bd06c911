"""Finding the meshes that a collider without measures is fitted to."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from pyglm import glm

from engine.geometry.rotations import transform_points
from engine.model.mesh import Mesh
from engine.physics.body import RigidBody
from engine.physics.character import CharacterController
from engine.physics.collider import Collider
from engine.physics.vehicle import Vehicle
from engine.scene import Hidden, ModelSource
from engine.scene.scene import Scene

_PHYSICAL = (Collider, RigidBody, CharacterController)


def _rows(scene: Scene, entity: int, stops: tuple[type, ...] = _PHYSICAL) -> Iterator[int]:
    """An entity's row and those below it, parents first, but for wheels and `stops`."""
    tree, pending = scene.graph.tree, [scene.graph.row(entity)]
    vehicle = scene.try_get(entity, Vehicle)
    wheels = vehicle.wheels if vehicle else ()
    while pending:
        below = tree.cells.entity[row := pending.pop()]
        if below == entity or not (below in wheels or any(scene.has(below, s) for s in stops)):
            pending += tree.children.get(row, ())
            yield row


def model_sources(scene: Scene, entity: int) -> list[ModelSource]:
    """Those whose models the entity's collider would be fitted to."""
    entities = map(scene.graph.tree.cells.entity.__getitem__, _rows(scene, entity))
    return [source for below in entities if (source := scene.try_get(below, ModelSource))]


def is_loading(scene: Scene, entity: int) -> bool:
    return any(source.state == "loading" for source in model_sources(scene, entity))


def has_meshes(scene: Scene, entity: int) -> bool:
    return any(scene.graph.drawables.slot[row] for row in _rows(scene, entity))


def fitted_mesh(scene: Scene, entity: int) -> Mesh | None:
    """The entity's own mesh, or else those below it as one, posed as now, in its space."""
    mesh = scene.try_get(entity, Mesh)
    if mesh is None and has_meshes(scene, entity):
        # If every part is hidden, they are there to be collided with.
        return _merged(scene, entity, (*_PHYSICAL, Hidden)) or _merged(scene, entity, _PHYSICAL)
    return mesh


def _merged(scene: Scene, entity: int, stops: tuple[type, ...]) -> Mesh | None:
    graph, tree = scene.graph, scene.graph.tree
    graph.refresh()
    top, *rows = _rows(scene, entity, stops)
    to_top = np.linalg.pinv(tree.matrix[top].astype(np.float64))
    matrices, positions, triangles, count = {top: glm.mat4()}, [], [], 0
    for row in rows:
        x, y, z, w = tree.rotation[row].tolist()
        matrix = glm.translate(matrices[tree.cells.parent[row]], tree.position[row].tolist())
        matrix *= glm.mat4_cast(glm.quat(w, x, y, z))
        matrix = matrices[row] = glm.scale(matrix, tree.scale[row].tolist())
        mesh = graph.drawables.meshes[graph.drawables.slot[row]]
        if mesh and len(mesh.triangles):
            points, in_world = graph.deformers.posed(row, mesh)
            positions.append(transform_points(to_top if in_world else np.array(matrix), points))
            triangles.append(mesh.triangles + count)
            count += len(points)
    return Mesh(np.concatenate(positions), np.concatenate(triangles)) if count else None


def same_points(a: Mesh, b: Mesh) -> bool:
    """Whether two meshes' vertices differ by no more than rounding."""
    slack = 1e-4 * a.bounds.radius
    return len(a.positions) == len(b.positions) and np.allclose(a.positions, b.positions, 0, slack)
