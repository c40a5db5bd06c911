"""Mending the vertex attributes that a mesh can be drawn without."""

from typing import Any

import numpy as np

from engine.geometry.normals import smooth_normals

_IN_PLACE_OF_BAD = {"uvs": 0.0, "uvs2": 0.0, "colors": 1.0}


def mend_attributes(mesh: dict[str, Any]) -> list[str]:
    """Make `Mesh`'s arguments usable, unless positions or indices are broken. Says what it did."""
    notes = []
    with np.errstate(all="ignore"):
        for name, value in _IN_PLACE_OF_BAD.items():
            if name in mesh and not np.isfinite(mesh[name].sum()):
                mesh[name] = np.where(np.isfinite(mesh[name]), mesh[name], np.float32(value))
                notes.append(f"{name} that are not finite were set to {value:g}")
        if "normals" in mesh and _mend_normals(mesh):
            notes.append("normals that are zero or not finite were made afresh")
        if "tangents" in mesh and not ("normals" in mesh and np.isfinite(mesh["tangents"].sum())):
            del mesh["tangents"]
            notes.append("its tangents cannot be used, and are made afresh")
    return notes


def _mend_normals(mesh: dict[str, Any]) -> bool:
    """Whether any was bad that could be seen: a triangle of no area has none to give."""
    normals, positions, indices = mesh["normals"], mesh["positions"], mesh["indices"]
    squares = np.einsum("ij,ij->i", normals, normals)
    bad = ~((squares > 0) & (squares < np.inf))
    if not bad.any() or not 0 <= indices.min(initial=0) <= indices.max(initial=0) < len(positions):
        return False
    triangles = indices if indices.shape[1] == 3 else np.empty((0, 3), int)
    if bad.all():
        del mesh["normals"]
    else:
        mesh["normals"] = np.where(bad[:, None], smooth_normals(positions, triangles), normals)
    a, b, c = positions[triangles[bad[triangles].any(axis=1)]].swapaxes(0, 1)
    return bool(
        (np.linalg.norm(np.cross(b - a, c - a), axis=1) > 1e-4 * ((b - a) ** 2).sum(axis=1)).any()
    )
