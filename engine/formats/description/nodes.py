"""Nodes of a description, from the matrices of formats that place things by them."""

import graphlib
from collections.abc import Hashable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from engine.formats.description.packing import Tree
from engine.formats.limits import MAX_DEPTH, MAX_NODES
from engine.geometry.arrays import Floats
from engine.geometry.rotations import decompose, without_shear

Key = TypeVar("Key", bound=Hashable)

Z_UP_TO_Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def add_node(
    nodes: list[Tree], name: str, parent: int, matrix: Floats, keep_shear: bool = True
) -> int:
    """Returns its index. Shear takes one more node above it, named `<name>_shear`."""
    if not np.abs(matrix).max() < 3e38:
        raise ValueError(f"node {name!r}: its matrix is not finite")
    factors = without_shear(matrix) if keep_shear else [matrix]
    for label, factor in zip((f"{name}_shear", name)[-len(factors) :], factors, strict=True):
        position, rotation, scale = (row[0].tolist() for row in decompose(factor[None]))
        pose = {"position": position, "rotation": rotation, "scale": scale}
        nodes.append({"name": label, "parent": parent, "parts": [], **pose})
        parent = len(nodes) - 1
    return parent


def check_instancing(children: Mapping[Key, Sequence[Key]]) -> None:
    """Refuse nodes that hold themselves, or that multiply or nest past the limits."""
    sizes: dict[Key, int] = {}
    depths: dict[Key, int] = {}
    try:
        for key in graphlib.TopologicalSorter(children).static_order():
            sizes[key] = 1 + sum(sizes[child] for child in children[key])
            depths[key] = 1 + max((depths[child] for child in children[key]), default=-1)
            if sizes[key] > MAX_NODES:
                raise ValueError(f"its nodes are past the limit of {MAX_NODES:,}")
            if depths[key] > MAX_DEPTH:
                raise ValueError(f"nodes are nested past the limit of {MAX_DEPTH:,}")
    except graphlib.CycleError as error:
        raise ValueError("its nodes form a cycle") from error
