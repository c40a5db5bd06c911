"""Rays against triangles, the slow and plain way."""

import numpy as np


def distances(triangles, origin, direction):
    """For each of (n, 3, 3) triangles, t where origin + t direction = a + u ab + v ac, or inf."""
    a, b, c = np.asarray(triangles, float).swapaxes(0, 1)
    system = np.stack([b - a, c - a, np.broadcast_to(-direction, a.shape)], axis=-1)
    u, v, t = np.linalg.solve(system, (origin - a)[..., None])[..., 0].T
    return np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (t >= 0), t, np.inf)
