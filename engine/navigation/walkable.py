"""Finding the tops of spans on which a character can stand, with its whole width."""

import math
from typing import Any

import numba
import numpy as np

from engine.geometry.kernels import INT, kernel, reads, step, writes
from engine.navigation.layout import EAST, NORTH, SOUTH, SPAN, WEST

# What a span's top is, as bits.
_GENTLE = 1  # A gentle slope, or at most a step above one.
_SUPPORTED = 2  # That, or a groove or bevel beside it.
_CRAMPED = 4  # Too near a wall or a drop.

_SLACK = 1e-3  # Metres.


@step
def _ceiling(spans: Any, counts: Any, column: int, top: float) -> float:
    lowest = math.inf
    for layer in range(counts[column]):
        low = spans[layer * len(counts) + column].low
        if low > top:
            lowest = min(lowest, low)
    return lowest


@step
def _join(spans: Any, counts: Any, column: int, own: int, other: int, size: Any) -> int:
    """The span in the column `other` that can be stepped onto from the span `own`, or -1."""
    step_height, headroom = size
    a = spans[own]
    for layer in range(counts[other]):
        b = spans[layer * len(counts) + other]
        climb = abs(a.top - b.top)
        if climb <= _SLACK:
            return layer * len(counts) + other
        if climb <= max(step_height, a.rise, b.rise) + _SLACK and climb < headroom:
            ceiling = _ceiling(spans, counts, column, a.top)
            ceiling = min(ceiling, _ceiling(spans, counts, other, b.top))
            if ceiling - max(a.top, b.top) >= headroom:
                return layer * len(counts) + other
    return -1


@step
def _is_supported(spans: Any, neighbours: Any, flags: Any, own: int, step_height: float) -> bool:
    for side in (EAST, SOUTH):
        ahead, behind = neighbours[own, side], neighbours[own, side + 2]
        if ahead >= 0 and behind >= 0:  # Or a steep bank would pass for two steps.
            a, b = spans[ahead], spans[behind]
            if abs(a.top - b.top) > step_height + 2 * max(a.rise, b.rise, spans[own].rise) + _SLACK:
                return False
    gentle = flags[own] & _GENTLE
    for side in range(4):
        if neighbours[own, side] >= 0:
            gentle |= flags[neighbours[own, side]] & _GENTLE
    return bool(gentle)


@step
def _cramp_around(neighbours: Any, flags: Any, edge: int, margin: int) -> None:
    for along in (SOUTH, NORTH):
        middle, dz = edge, 0
        while middle >= 0 and dz < margin:
            for across in (EAST, WEST):
                span, dx = middle, 0
                while span >= 0 and dx * dx + dz * dz < margin * margin:
                    flags[span] |= _CRAMPED
                    span, dx = neighbours[span, across], dx + 1
            middle, dz = neighbours[middle, along], dz + 1


@kernel(
    reads(SPAN), reads(np.int32), INT, INT, numba.float64, numba.float64,
    writes(np.int32, 2), writes(np.uint8),
)  # fmt: skip
def find_walkable(
    spans: Any, counts: Any, width: int, margin: int, step_height: float, headroom: float,
    neighbours: Any, flags: Any,
) -> None:  # fmt: skip
    """Give each span its neighbour on each side, and make its flag 1 if it is walkable.

    `neighbours` starts as -1 and `flags` as 0. The outer `margin + 1` cells come out wrong.
    """
    columns, size = len(counts), (step_height, headroom)
    for z in range(width):
        for x in range(width):
            column = z * width + x
            for own in range(column, counts[column] * columns, columns):
                flags[own] = _GENTLE * (spans[own].top - spans[own].floor <= step_height + _SLACK)
                for side, stride, at in ((EAST, 1, x), (SOUTH, width, z)):
                    if at + 1 < width:
                        other = _join(spans, counts, column, own, column + stride, size)
                        if other >= 0:
                            neighbours[own, side], neighbours[other, side + 2] = other, own
    for column in range(columns):
        for own in range(column, counts[column] * columns, columns):
            if _is_supported(spans, neighbours, flags, own, step_height):
                flags[own] |= _SUPPORTED
    for own in range(len(flags)):
        for side in range(4 if flags[own] & _SUPPORTED else 0):
            if neighbours[own, side] < 0 or not flags[neighbours[own, side]] & _SUPPORTED:
                _cramp_around(neighbours, flags, own, margin)
                break
    for own in range(len(flags)):
        flags[own] = flags[own] & (_SUPPORTED | _CRAMPED) == _SUPPORTED
