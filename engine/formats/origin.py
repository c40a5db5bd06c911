"""Models in map coordinates, whose shape 32-bit positions so far from the origin would lose."""

import numpy as np

from engine.geometry.arrays import Floats

FAR = 10_000.0  # Here a 32-bit number takes steps of a millimetre.
_DISTANCE_PER_SIZE = 256  # Past it, the distance takes 8 of a position's 24 bits.


def local_origin(positions: Floats) -> Floats | None:
    """A point to measure (n, 3) positions from, or None if they are near enough to the origin.

    It is exact in 32 bits, so neighbouring tiles still meet.
    """
    if not len(positions) or not FAR < np.abs(positions[0]).max() < 1e30:
        return None
    low, high = positions.min(axis=0).astype(float), positions.max(axis=0).astype(float)
    if not np.abs(positions[0]).max() > _DISTANCE_PER_SIZE * (high - low).max():
        return None
    return np.asarray(np.round((low + high) / 2).astype(np.float32), float)
