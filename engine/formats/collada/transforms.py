"""A node's stack of transforms, at rest or at many times at once."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element

import numpy as np

from engine.formats.xml_text import numbers
from engine.geometry.arrays import Floats, normalized
from engine.geometry.rotations import rotate

SIZES = {"matrix": 16, "translate": 3, "rotate": 4, "scale": 3, "lookat": 9}


def local_matrices(node: Element, metres: float, posed: Mapping[Element, Floats]) -> Floats:
    """(n, 4, 4). `posed` has n rows of numbers for those of the transforms that are animated."""
    product = np.eye(4)[None]
    for step in node:
        if step.tag in SIZES:
            rows = posed[step] if step in posed else numbers(step.text, SIZES[step.tag])[None]
            product = product @ _matrices(step.tag, rows)
    product[:, :3, 3] *= metres
    return product


def _matrices(kind: str, rows: Floats) -> Floats:
    matrices = np.tile(np.eye(4), (len(rows), 1, 1))
    if kind == "matrix":
        matrices[:, :3] = rows.reshape(-1, 4, 4)[:, :3]
    elif kind == "translate":
        matrices[:, :3, 3] = rows
    elif kind == "scale":
        matrices[:, :3, :3] *= rows[:, None]
    elif kind == "rotate":
        half = np.radians(rows[:, 3:]) / 2 * rows[:, :3].any(axis=1, keepdims=True)
        turns = np.hstack([normalized(rows[:, :3]) * np.sin(half), np.cos(half)])
        matrices[:, :3, :3] = rotate(turns[:, None], np.eye(3)).swapaxes(1, 2)
    else:
        eye, target, up = rows.reshape(-1, 3, 3).swapaxes(0, 1)
        back = normalized(eye - target)
        right = normalized(np.cross(up, back))
        matrices[:, :3] = np.stack([right, np.cross(back, right), back, eye], axis=2)
    return matrices
