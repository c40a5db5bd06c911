"""A mesh's simplified levels of detail, from the disk cache where they can be."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from engine.formats.cache import Record, cached
from engine.geometry.arrays import Floats
from engine.geometry.simplify.surface import Simplified, Surface
from engine.model.deform import morphed
from engine.model.mesh import Mesh
from engine.model.mesh_arrays import MorphTarget

# The rest follow 0.
_SOURCES = {"normals": 1, "tangents": 1, "uvs": 2, "uvs2": 2, "colors": 2, "custom": 2}
_TRIALS = 2  # Poses of the skin, and of the morphs, in which a level must follow the mesh.


def simplified_levels(
    mesh: Mesh, neighbours: Floats, wanted: Callable[[], bool] = lambda: True
) -> list[Simplified]:
    """`neighbours` are (n, 3, 3) triangles that lie against it. See `simplify` for `wanted`."""
    surface = _surface(mesh, neighbours)

    def make() -> Record:
        from engine.geometry.simplify.ladder import simplify  # Loads numba.

        levels = simplify(surface, wanted)
        arrays = {f"triangles {i}": level.triangles for i, level in enumerate(levels)}
        arrays |= {f"sources {i}": level.sources for i, level in enumerate(levels)}
        return {"errors": [level.error for level in levels]}, arrays

    content = np.concatenate([array.ravel().view(np.uint8) for array in surface])
    data, arrays = cached(f"levels of {[array.shape for array in surface]}", content, make)
    return [
        Simplified(error, arrays[f"triangles {i}"], arrays[f"sources {i}"])
        for i, error in enumerate(data["errors"])
    ]


def level_mesh(mesh: Mesh, level: Simplified) -> Mesh:
    """One of a mesh's simplified levels, with every attribute, bone and morph that it has."""
    sources = level.sources
    if mesh.weights is not None:  # An unused vertex with the most bones keeps the shader the same.
        sources = np.vstack([sources, [np.count_nonzero(mesh.weights, axis=1).argmax()] * 3])

    def gathered(arrays: dict[str, Any]) -> dict[str, Any]:
        return {k: a.take(sources[:, _SOURCES.get(k, 0)], axis=0) for k, a in arrays.items()}

    arrays = mesh.arrays | ({} if mesh.flat else {"normals": mesh.normals})
    arrays.pop("indices", None)
    morphs = [MorphTarget(morph.name, **gathered(morph.arrays)) for morph in mesh.morphs]
    settings: dict[str, Any] = mesh.settings | {"morphs": morphs, "levels": ()}
    return Mesh(indices=level.triangles, copy=False, **gathered(arrays), **settings)


def _surface(mesh: Mesh, neighbours: Floats) -> Surface:
    arrays = mesh.arrays | ({} if mesh.flat else {"normals": mesh.normals})

    def beside(*parts: Floats | None) -> Floats:
        present = [part for part in parts if part is not None]
        return np.hstack([mesh.positions[:, :0], *present], dtype=np.float32)

    return Surface(
        mesh.positions,
        mesh.triangles,
        beside() if mesh.flat else beside(arrays["normals"], arrays.get("tangents")),
        beside(mesh.uvs, mesh.uvs2),
        beside(mesh.colors, mesh.custom),
        beside(*_trial_motions(mesh)) / np.float32(np.sqrt(_TRIALS)),
        neighbours,
    )


def _trial_motions(mesh: Mesh) -> list[Floats]:
    """(n, 3) for each trial: how vertices move as every bone turns, or as every morph is mixed."""
    motions: list[Floats] = []
    joints, weights, positions = mesh.joints, mesh.weights, mesh.positions
    if joints is None and not mesh.morphs:
        return motions
    random = np.random.default_rng(0)
    for _ in range(_TRIALS * bool(mesh.morphs)):
        shares = random.choice([-1, 1], len(mesh.morphs)) * random.uniform(
            0.6, 1.4, len(mesh.morphs)
        )
        motions.append(morphed(mesh, shares) - positions)
    if joints is not None and weights is not None:
        bones = np.unique(joints, return_inverse=True)[1].reshape(joints.shape)
        # A bone turns about where it shares vertices with others, as far as it does.
        shared = (weights * (1.001 - weights)).ravel()
        places = np.repeat(positions, joints.shape[1], axis=0)
        pivots = np.stack([np.bincount(bones.ravel(), shared * lane) for lane in places.T], axis=1)
        pivots = pivots / np.bincount(bones.ravel(), shared).clip(1e-30)[:, None]
        for _ in range(_TRIALS):
            turns = random.normal(0, 0.3, pivots.shape)  # Radians about each axis.
            moves = np.cross(turns[bones], positions[:, None] - pivots[bones])
            motions.append(np.einsum("nk,nki->ni", weights, moves))
    return motions
