"""Casting many rays at once."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.geometry.arrays import Floats, Ints
from engine.geometry.bvh import Bvh
from engine.scene.graph import SceneGraph
from engine.scene.queries import posed, rows_under
from engine.schema import checks


@dataclass(frozen=True, eq=False)
class Hits:
    """What each ray of `world.raycast_many` met first, as arrays in the shape of the rays.

    A miss has `entity` 0, `triangle` -1, an infinite `distance` and NaN for the rest. `triangle` is
    a row of the entity's `mesh.triangles`, and `barycentric` has the weights of its three corners.
    `point` and the unit `normal`, which faces the ray, are in world space.
    """

    entity: Ints
    triangle: Ints
    barycentric: Floats
    distance: Floats
    point: Floats
    normal: Floats


def raycast_many(
    graph: SceneGraph,
    origins: ArrayLike,
    directions: ArrayLike,
    limit: float,
    ignore: int | Iterable[int] | None,
) -> Hits:
    from engine.geometry.rays import STACK, first_rays, trace

    shape, rays = _checked(origins, directions)
    rows = _targets(graph, ignore)
    spheres = graph.drawables.spheres[rows].astype(np.float64)
    found, owners = np.full((len(rays), 6), np.nan), np.full((len(rays), 2), -1)
    found[:, 0] = checks.number(0, np.inf)(limit, "max_distance")
    firsts, stack = np.zeros(len(rows), np.int64), np.zeros((STACK, 2), np.int64)
    first_rays(spheres, rays, found, firsts)
    reached = np.flatnonzero(firsts < len(rays))
    apart = np.linalg.norm(spheres[reached, :3] - rays[firsts[reached], :3], axis=1)
    for index in reached[apart.argsort()].tolist():  # The nearest first, which hide the others.
        if arrays := _arrays_of(graph, int(rows[index])):
            trace(*arrays, spheres, index, rays, firsts[index], found, owners, stack)

    distance, (u, v), normal = found[:, 0], found.T[1:3], found[:, 3:]
    facing = np.where(np.einsum("ij,ij->i", normal, rays[:, 3:]) > 0, -1, 1)
    missed = owners[:, 0] < 0
    columns = (
        np.append(graph.tree.entity[rows], 0)[owners[:, 0]],
        owners[:, 1],
        np.stack([1 - u - v, u, v], axis=1),
        np.where(missed, np.inf, distance),
        rays[:, :3] + rays[:, 3:] * np.where(missed, np.nan, distance)[:, None],
        normal * (facing / np.linalg.norm(normal, axis=1))[:, None],
    )
    return Hits(*(column.reshape(shape + column.shape[1:]) for column in columns))


def _checked(origins: ArrayLike, directions: ArrayLike) -> tuple[tuple[int, ...], Floats]:
    """The rays' shape, and each one's origin and unit direction as (n, 6)."""
    starts, headings = np.asarray(origins, float), np.asarray(directions, float)
    if not starts.shape[-1:] == headings.shape[-1:] == (3,):
        raise ValueError(f"rays are arrays of (..., 3), not {starts.shape} and {headings.shape}")
    lengths = np.linalg.norm(headings, axis=-1, keepdims=True)
    if not (np.isfinite(starts).all() and np.isfinite(lengths).all() and lengths.all()):
        raise ValueError("rays must be finite, and no direction can be zero")
    rays = np.concatenate(np.broadcast_arrays(starts, headings / lengths), axis=-1)
    return rays.shape[:-1], np.ascontiguousarray(rays.reshape(-1, 6))


def _targets(graph: SceneGraph, ignore: int | Iterable[int] | None) -> Ints:
    rows = np.fromiter(rows_under(graph, None), np.intp)
    skipped: Iterable[Any] = ignore if isinstance(ignore, Iterable) else [ignore]
    ignored = [r for e in skipped if e in graph.rows for r in graph.tree.subtree(graph.rows[e])]
    return rows[~np.isin(rows, ignored)]


def _arrays_of(graph: SceneGraph, row: int) -> tuple[Any, ...] | None:
    """A row's tree of boxes, positions and triangles, and the matrix from world space to theirs."""
    mesh = graph.drawables.meshes[graph.drawables.slot[row]]
    if not mesh or not len(mesh.triangles):
        return None
    matrix = graph.tree.matrix[row].astype(np.float64)
    faces = mesh.derived("wide triangles", partial(mesh.triangles.astype, np.int64, "C"))
    if row in graph.deformers.meshes or not np.linalg.det(matrix):
        ((_, _, positions),) = posed(graph, [row])
        bvh, matrix = Bvh(positions, faces), np.eye(4)
    else:
        positions, bvh = mesh.positions, mesh.derived("bvh", lambda: Bvh(mesh.positions, faces))
    return *bvh.flat, np.ascontiguousarray(positions, np.float32), faces, np.linalg.inv(matrix)
