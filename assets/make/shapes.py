"""A small modelling kit: surfaces that are placed, painted and joined into meshes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from pyglm import glm

from engine import Color, Material, Mesh, Model, Node, Part
from engine.assets.make.noise import Array


@dataclass(frozen=True)
class Shape:
    triangles: Array
    vertices: dict[str, Array]  # By the names that `Mesh` takes.

    @property
    def positions(self) -> Array:
        return self.vertices["positions"]

    def having(self, **arrays: Array) -> Shape:
        return replace(self, vertices=self.vertices | arrays)

    def placed(
        self, at: ArrayLike = (0, 0, 0), turn: ArrayLike = (0, 0, 0), scale: ArrayLike = 1
    ) -> Shape:
        """Scaled, turned by degrees about X, Y and then Z, and moved."""
        rotation = np.array(glm.mat3_cast(rotation_of(turn)), float)
        return self.having(
            positions=(self.positions * np.asarray(scale)) @ rotation.T + np.asarray(at),
            normals=_unit((self.vertices["normals"] / np.asarray(scale)) @ rotation.T),
        )

    def painted(self, color: str | Callable[[Array], Array]) -> Shape:
        """In one colour, or in those that a function gives for the positions."""
        colors = Color.of(color)[:3] if isinstance(color, str) else color(self.positions)
        return self.having(colors=np.broadcast_to(colors, self.positions.shape))

    def part(self, material: Material) -> Part:
        # Rounding keeps text formats short, and hides the last bits in which processors differ.
        vertices = {name: array.round(4) + 0 for name, array in self.vertices.items()}
        if material.color_map is None:
            del vertices["uvs"]
        mesh = Mesh(vertices.pop("positions"), self.triangles)
        mesh.update(**vertices)
        return Part(mesh, material)


def rotation_of(degrees: ArrayLike) -> glm.quat:
    """A turn about X, then Y, then Z."""
    return glm.quat(glm.vec3(*np.radians(degrees)))


def joined(*shapes: Shape) -> Shape:
    starts = np.cumsum([0, *(len(shape.positions) for shape in shapes[:-1])])
    return Shape(
        np.concatenate([s.triangles + start for s, start in zip(shapes, starts, strict=True)]),
        {name: np.concatenate([s.vertices[name] for s in shapes]) for name in shapes[0].vertices},
    )


def model(name: str, *parts: Part) -> Model:
    return Model([Node(name, parts=list(parts))], name=name)


def sheet(points: Array, uvs: Array, closed: bool = False) -> Shape:
    """A smooth grid of (rows, columns, 3) points, seen with rows rising and columns going right.

    A repeated row makes a crease. In a `closed` sheet the last column meets the first.
    """
    index = np.arange(points.size // 3).reshape(points.shape[:2])
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    triangles = np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)
    corners = points.reshape(-1, 3)[triangles]
    faces = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals = np.zeros(points.shape)
    np.add.at(normals.reshape(-1, 3), triangles, faces[:, None])
    if closed:
        normals[:, 0] = normals[:, -1] = normals[:, 0] + normals[:, -1]
    poles = np.ptp(points, axis=1).max(-1) < 1e-9
    normals[poles] = normals[poles].sum(1, keepdims=True)
    arrays = {"positions": points, "normals": _unit(normals), "uvs": uvs}
    return Shape(
        triangles[np.linalg.norm(faces, axis=1) > 1e-10],
        {name: array.reshape(index.size, -1) for name, array in arrays.items()},
    )


def lathe(
    profile: ArrayLike,
    sides: int = 16,
    tiles: tuple[float, float] = (1, 1),
    warp: Callable[[Array], Array] | None = None,
) -> Shape:
    """Turn (radius, y) points, bottom first, about Y, and then `warp` the positions.

    The texture repeats `tiles[0]` times around, and `tiles[1]` times a metre along the profile.
    """
    radius, y = np.array(profile, float).T[..., None]
    around = np.linspace(0, 1, sides + 1)
    angle = 2 * np.pi * around
    along = np.cumsum([0, *np.hypot(np.diff(radius[:, 0]), np.diff(y[:, 0]))])[:, None]
    points = np.stack(np.broadcast_arrays(radius * np.sin(angle), y, radius * np.cos(angle)), -1)
    uvs = np.stack(np.broadcast_arrays(around * tiles[0], -along * tiles[1]), -1)
    return sheet(warp(points) if warp else points, uvs, closed=True)


def ball(sides: int = 12, warp: Callable[[Array], Array] | None = None) -> Shape:
    """Of radius 1."""
    angle = np.linspace(0, np.pi, sides * 2 // 3 + 1)
    return lathe(np.stack([np.sin(angle), -np.cos(angle)], -1), sides, warp=warp)


def box(size: Sequence[float], bevel: float = 0.03, tile: float = 1.0) -> Shape:
    """Around the origin, with rounded edges. The texture repeats every `tile` metres."""
    half, (x, y, z) = np.array(size) / 2, np.eye(3)
    faces = []
    for right, up in ((x, y), (-z, y), (-x, y), (z, y), (x, -z), (x, z)):
        width, height = half @ abs(right), half @ abs(up)
        s, t = np.meshgrid(*([-h, bevel - h, h - bevel, h] for h in (width, height)))
        flat = np.cross(right, up) * half + s[..., None] * right + t[..., None] * up
        core = np.clip(flat, bevel - half, half - bevel)
        normals = _unit(flat - core)
        face = sheet(core + normals * bevel, np.stack([s + width, height - t], -1) / tile)
        faces.append(face.having(normals=normals.reshape(-1, 3)))
    return joined(*faces)


def lumps(seed: int, depth: float, frequency: float) -> Callable[[Array], Array]:
    """A warp that pushes points in and out by about `depth` of their distance from the origin."""
    waves = np.random.default_rng(seed).uniform(-frequency, frequency, (3, 8))
    return lambda p: p * (1 + depth * np.sin(p @ waves + np.arange(8)).sum(-1, keepdims=True) / 2)


def mapped_from_above(shape: Shape, tile: float) -> Shape:
    return shape.having(uvs=shape.positions[:, ::2] / tile)


def _unit(vectors: Array) -> Array:
    length = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(np.where(length > 1e-12, vectors / np.maximum(length, 1e-12), (0, 1, 0)))
