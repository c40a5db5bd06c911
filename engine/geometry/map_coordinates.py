"""Models in map coordinates, whose shape 32-bit positions so far from the origin would lose."""

import numpy as np

from engine.geometry.arrays import Floats

FAR = 10_000.0  # Here a 32-bit number takes steps of a millimetre.
_DISTANCE_PER_SIZE = 256  # Past it, the distance takes 8 of a position's 24 bits.
_VERY_FAR, _VERY_FAR_PER_SIZE = 1e6, 8  # Where steps are 6 cm, even 3 bits are worth having.


def local_origin(positions: Floats) -> Floats | None:
    """A point to measure (n, 3) positions from, or None if they are near enough to the origin.

    It is exact in 32 bits, so neighbouring tiles still meet.
    """
    sample = positions[:: len(positions) // 64 + 1]  # Settles it for nearly every model.
    return None if _far_middle(sample) is None else _far_middle(positions)


def _far_middle(positions: Floats) -> Floats | None:
    """Of the far ones, if they are most: scanners leave a few points at (0, 0, 0)."""
    if not FAR < (distance := np.abs(positions).max(initial=0)) < 1e30:
        return None
    lanes = np.ascontiguousarray(positions.T)  # Far quicker to reduce.
    far = lanes.compress((np.abs(lanes) > FAR).any(axis=0), axis=1)
    low, high = far.min(axis=1).astype(float), far.max(axis=1).astype(float)
    ratio = _VERY_FAR_PER_SIZE if distance > _VERY_FAR else _DISTANCE_PER_SIZE
    if 2 * far.shape[1] <= len(positions) or distance <= ratio * (high - low).max():
        return None
    return np.asarray(np.round((low + high) / 2).astype(np.float32), float)
