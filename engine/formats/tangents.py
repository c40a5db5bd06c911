"""Tangents for the normal maps of a loaded model, from the disk cache where they can be."""

import numpy as np

from engine.geometry.arrays import Floats, Ints
from engine.model.mesh import solve_tangents
from engine.model.model import Model


def prepare_tangents(model: Model) -> None:
    """Spares the first frame this work, and a second start the import of numba."""
    for node in model.nodes:
        for part in node.parts:
            part.mesh.shaded_by(part.material.key, _cached_tangents)


def _cached_tangents(
    positions: Floats, normals: Floats, uvs: Floats, triangles: Ints
) -> tuple[Floats, Ints, Ints]:
    from engine.formats.cache import Record, cached

    def solve() -> Record:
        tangents, split, copied = solve_tangents(positions, normals, uvs, triangles)
        return {}, {"tangents": tangents, "triangles": split, "copied": copied}

    content = np.concatenate(
        [a.ravel().view(np.uint8) for a in (positions, normals, uvs, triangles)]
    )
    _, arrays = cached(f"tangents of {len(positions)}", content, solve)
    return arrays["tangents"], arrays["triangles"], arrays["copied"]
