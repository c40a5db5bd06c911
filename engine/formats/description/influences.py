"""Skin weights, from lists by bone to rows by vertex."""

import numpy as np

from engine.formats.description.packing import Tree
from engine.geometry.arrays import Floats, Ints, ranges

MAX_INFLUENCES = 64  # On one vertex; the weakest of any more are dropped.


def influence_rows(bones: list[Tree], count: int) -> tuple[Ints, Floats]:
    """(count, k) joints and weights, heaviest first. Unweighted vertices get one more joint."""
    vertices = np.concatenate([bone["vertices"] for bone in bones])
    weights = np.concatenate([bone["weights"] for bone in bones])
    joints = np.repeat(np.arange(len(bones)), [len(bone["weights"]) for bone in bones])
    # Exporters leave weights behind for vertices that were deleted.
    usable = np.flatnonzero((weights > 0) & (vertices < count))
    order = usable[np.lexsort((-weights[usable], vertices[usable]))]
    vertices, joints, weights = vertices[order], joints[order], weights[order]
    totals = np.bincount(vertices, minlength=count)
    ranks = ranges(np.zeros_like(totals), totals)
    kept, width = ranks < MAX_INFLUENCES, min(totals.max(initial=1), MAX_INFLUENCES)
    joint_rows, weight_rows = np.zeros((count, width), np.uint32), np.zeros((count, width), "f4")
    joint_rows[vertices[kept], ranks[kept]] = joints[kept]
    weight_rows[vertices[kept], ranks[kept]] = weights[kept]
    joint_rows[totals == 0, 0], weight_rows[totals == 0, 0] = len(bones), 1
    return joint_rows, weight_rows
