"""One table of vertices and one of faces, as a description."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.formats.description.packing import Tree
from engine.geometry.arrays import Floats


def describe_surfaces(
    meshes: list[Tree], materials: list[Tree] | None = None, solids: bool = False
) -> Tree:
    """A root that holds the one mesh, or a child for each of the `solids`."""
    materials = materials or [{"settings": {"name": ""}, "maps": {}}]
    nodes: list[Tree] = [{"name": "root"}]
    if solids:
        nodes += [{"name": m["name"] or f"node_{n + 1}", "parent": 0} for n, m in enumerate(meshes)]
    for index, node in enumerate(nodes[-len(meshes) :]):
        node |= {"mesh": index, "materials": range(len(materials))}
    return {"nodes": nodes, "meshes": meshes, "materials": materials, "sided_by_shape": True}


def unit_colors(values: NDArray[Any], most: float = 255) -> Floats:
    """(n, 3) or (n, 4) float32 colours, from numbers that run to 1 or else to `most`."""
    whole = values.dtype.kind != "f" or np.nanmax(values, initial=0) > 2
    colors: Floats = np.clip(values / np.float32(most if whole else 1), 0, 1).astype(np.float32)
    return colors if colors[:, 3:].any() else colors[:, :3]  # Scanners leave alpha at 0.
