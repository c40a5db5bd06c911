"""The arrays of simple shapes. Their tangents are known exactly, so they need no numba."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from engine.geometry.arrays import Floats, Ints

Arrays: TypeAlias = dict[str, Any]

# Each face's normal, and the direction in which its u grows.
_FACES = np.array([
    [(0, 0, 1), (1, 0, 0)], [(0, 0, -1), (-1, 0, 0)], [(1, 0, 0), (0, 0, -1)],
    [(-1, 0, 0), (0, 0, 1)], [(0, 1, 0), (1, 0, 0)], [(0, -1, 0), (1, 0, 0)],
], float)  # fmt: skip


def cube(size: float | Sequence[float]) -> Arrays:
    sides = np.broadcast_to(size, 3)
    _require_positive(size=sides.min())
    arrays = _join([_square(normal, right, 1, 0.5) for normal, right in _FACES])
    return arrays | {"positions": arrays["positions"] * sides}


def plane(size: float | Sequence[float], segments: int) -> Arrays:
    x, z = np.broadcast_to(size, 2)
    _require_positive(size=min(x, z), segments=segments)
    arrays = _square(_FACES[4, 0], _FACES[4, 1], segments, 0)
    return arrays | {"positions": arrays["positions"] * (x, 1, z)}


def capsule(radius: float, height: float, segments: int) -> Arrays:
    _require_positive(radius=radius)
    if height < 2 * radius:
        raise ValueError(f"a capsule's height includes its caps: {height} < 2 x {radius}")
    rings, shaft = max(segments // 4, 1), height / 2 - radius
    angles = np.linspace(0, math.pi, 2 * rings + 1)
    lift = np.zeros(len(angles))
    if shaft:
        angles = np.insert(angles, rings, math.pi / 2)
        lift = np.repeat([shaft, -shaft], rings + 1)
    normals = np.stack([np.sin(angles), np.cos(angles)], axis=-1).round(12)
    return _lathe(normals * radius + lift[:, None] * (0, 1), normals, segments)


def cylinder(radius: float, height: float, segments: int) -> Arrays:
    _require_positive(radius=radius, height=height)
    top = height / 2
    side = _lathe(np.array([(radius, top), (radius, -top)]), np.array([(1.0, 0)] * 2), segments)
    caps = []
    for sign in (1, -1):
        profile = np.array([(0, top * sign), (radius, top * sign)][::sign])
        cap = _lathe(profile, np.array([(0.0, sign)] * 2), segments)
        cap["uvs"] = cap["positions"][:, [0, 2]] * (1, sign) / (2 * radius) + 0.5
        cap["tangents"][:] = (1, 0, 0, 1)
        caps.append(cap)
    return _join([side, *caps])


def torus(radius: float, tube: float, segments: int) -> Arrays:
    _require_positive(radius=radius, tube=tube)
    angles = np.linspace(0, 2 * math.pi, 4 * max(segments // 8, 1) + 1)
    normals = np.stack([np.sin(angles), np.cos(angles)], axis=-1).round(12)
    return _lathe(normals * tube + (radius, 0), normals, segments)


def _square(normal: Floats, right: Floats, segments: int, distance: float) -> Arrays:
    steps = np.linspace(0, 1, segments + 1)
    uvs = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    return {
        "positions": (uvs - 0.5) @ np.array([right, np.cross(right, normal)]) + normal * distance,
        "normals": np.tile(normal, (len(uvs), 1)),
        "tangents": np.tile([*right, 1], (len(uvs), 1)),
        "uvs": uvs,
        "indices": _grid(segments + 1, segments + 1),
    }


def _lathe(profile: Floats, normals: Floats, segments: int) -> Arrays:
    """Turn (radius, y) points, listed from the top of the texture down, around the Y axis."""
    if segments < 3:
        raise ValueError(f"a round shape needs at least 3 segments, not {segments}")
    u = np.linspace(0, 1, segments + 1)
    v = np.cumsum([0, *np.linalg.norm(np.diff(profile, axis=0), axis=1)])
    sin, cos = np.sin((2 * u - 1) * math.pi).round(12), np.cos((2 * u - 1) * math.pi).round(12)

    def turn(points: Floats) -> Floats:
        out, up = points[:, :1], points[:, 1:]
        return np.stack(np.broadcast_arrays(out * sin, up, out * cos), axis=-1).reshape(-1, 3)

    triangles = _grid(len(profile), segments + 1)
    on_axis = np.repeat(profile[:, 0] == 0, segments + 1)
    return {
        "positions": turn(profile),
        "normals": turn(normals),
        "tangents": np.tile(np.stack([cos, 0 * u, -sin, 0 * u + 1], axis=-1), (len(profile), 1)),
        "uvs": np.stack(np.meshgrid(u, v / v[-1]), axis=-1).reshape(-1, 2),
        "indices": triangles[on_axis[triangles].sum(axis=1) < 2],
    }


def _grid(rows: int, columns: int) -> Ints:
    corners = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    return np.asarray(corners + np.array([0, columns, 1, 1, columns, columns + 1])).reshape(-1, 3)


def _join(parts: list[Arrays]) -> Arrays:
    starts = np.cumsum([0] + [len(part["positions"]) for part in parts[:-1]])
    parts = [p | {"indices": p["indices"] + start} for p, start in zip(parts, starts, strict=True)]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _require_positive(**sizes: float) -> None:
    for name, size in sizes.items():
        if not 0 < size < math.inf:
            raise ValueError(f"{name} must be positive, not {size}")
