"""Quads: (n, 12) rows of x0 y0 x1 y1 in real pixels, u0 v0 u1 v1, and sRGB r g b a."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from engine.geometry.arrays import Floats
from engine.model.texture import Texture

QuadBatch: TypeAlias = tuple[Texture, Floats]  # One draw. The colours multiply the image.


def merged(batches: list[QuadBatch]) -> list[QuadBatch]:
    """The same in as few draws as their order allows."""
    if len(batches) == 1 and len(batches[0][1]):
        return batches
    runs: list[tuple[Texture, list[Floats]]] = []
    for texture, quads in batches:
        if not len(quads):
            continue
        if not runs or (texture.image, texture.filter) != (runs[-1][0].image, runs[-1][0].filter):
            runs.append((texture, []))
        runs[-1][1].append(quads)
    return [(texture, np.concatenate(run)) for texture, run in runs]


def clipped(quads: Floats, edges: Sequence[float]) -> Floats:
    """The parts of quads that lie within a left, top, right and bottom edge."""
    left, top, right, bottom = edges
    boxes = quads[:, :4].clip((left, top, left, top), (right, bottom, right, bottom))
    showing = (boxes[:, :2] < boxes[:, 2:]).all(axis=1)
    kept, boxes = quads[showing], boxes[showing]
    uv_per_pixel = (kept[:, 6:8] - kept[:, 4:6]) / (kept[:, 2:4] - kept[:, :2])
    kept[:, 4:8] += (boxes - kept[:, :4]) * np.tile(uv_per_pixel, 2)
    kept[:, :4] = boxes
    return kept


def outside(quads: Floats, edges: Sequence[float]) -> Floats:
    """The parts of quads that `clipped` leaves out."""
    (left, top, right, bottom), far = edges, 1e9
    around = [
        (-far, -far, far, top), (-far, bottom, far, far),
        (-far, top, left, bottom), (right, top, far, bottom),
    ]  # fmt: skip
    return np.concatenate([clipped(quads, side) for side in around])
