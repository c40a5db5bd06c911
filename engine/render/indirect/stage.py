"""A copy of the meshes that light bounces off, for another thread to read as the world runs."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from engine.geometry.arrays import Bools, Bytes, Floats, Ints
from engine.model.color import to_linear
from engine.model.material import SLOTS
from engine.model.material_table import TABLE, MaterialKey
from engine.model.mesh import Mesh
from engine.render.batches import keys_of
from engine.scene.scene import Scene

_DECODED = to_linear(np.arange(256, dtype=np.float32) / 255)


class Shape:
    """A mesh's arrays as they are now. The mesh keeps it until it is edited."""

    def __init__(self, mesh: Mesh) -> None:
        self.positions, self.triangles, self.bounds = mesh.positions, mesh.triangles, mesh.bounds
        self.uvs, self.colors = (
            (mesh.uvs, mesh.uvs if mesh.uvs2 is None else mesh.uvs2),
            mesh.colors,
        )
        if self.colors is not None and not mesh.linear_colors:
            self.colors = to_linear(self.colors)

    @cached_property
    def traceable(self) -> tuple[Any, Floats]:
        """Its tree of boxes, and its (n, 3, 3) triangles."""
        from engine.geometry.tracing import box_tree  # Loads numba.

        corners = self.positions[self.triangles]
        a, b, c = corners.transpose(1, 0, 2)
        return box_tree(np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)), corners

    @cached_property
    def digest(self) -> bytes:
        return digest_of(self.positions, self.triangles, *self.uvs, self.colors)


class Map(NamedTuple):
    """A material's texture as it is now."""

    pixels: Bytes
    uv_set: int
    matrix: Floats | None
    wrap: tuple[str, str]

    def at(self, uvs: Floats) -> Floats:
        """(n, 3) linear colours of the nearest texels."""
        if self.matrix is not None:
            uvs = uvs @ self.matrix[:, :2].T + self.matrix[:, 2]
        places = []
        for lane, wrap, size in zip(uvs.T, self.wrap, self.pixels.shape[1::-1], strict=True):
            lane = (
                lane % 1
                if wrap == "repeat"
                else 1 - abs(lane % 2 - 1)
                if wrap == "mirror"
                else lane
            )
            places.append((lane * size).clip(0, size - 1).astype(np.intp))
        return _DECODED[self.pixels[places[1], places[0], :3]]


class Paint(NamedTuple):
    """What a material's key says about its colours."""

    color_map: Map | None
    emissive_map: Map | None
    unlit: bool

    @staticmethod
    def of(key: MaterialKey) -> Paint:
        color, emissive = (
            Map(t.image.array, t.uv_set, t.uv_matrix, t.wrap)
            if (t := dict(key.maps).get(name))
            else None
            for name in ("color_map", "emissive_map")
        )
        return Paint(color, emissive, key.shading == "unlit")


@dataclass(frozen=True)
class Stage:
    """The rigid meshes that block and bounce light. Arrays have an entry for each of `rows`."""

    rows: Ints  # Of the tree, ascending.
    matrices: Floats
    shape_of: Ints  # Into `shapes`.
    paint_of: Ints  # Into `paints`.
    colors: Floats  # (n, 3), linear.
    glows: Floats  # (n, 3)
    solidity: Floats  # The share of light that it stops.
    two_sided: Bools
    shapes: list[Shape]
    paints: list[Paint]

    @staticmethod
    def of(scene: Scene) -> Stage:
        drawables, graph = scene.graph.drawables, scene.graph
        rigid = np.array([bool(m and len(m.triangles)) for m in drawables.meshes])[drawables.slot]
        rows = np.flatnonzero(rigid & ~drawables.hidden & (graph.deformers.skinning == 0))
        with np.errstate(all="ignore"):
            rows = rows[abs(np.linalg.det(graph.tree.matrix[rows].astype(float))) > 1e-24]
        slots, shape_of = np.unique(drawables.slot[rows], return_inverse=True)
        ids, paint_of = np.unique(keys_of(scene, rows), return_inverse=True)
        meshes, keys = [drawables.meshes[s] for s in slots], [TABLE.keys[i] for i in ids.tolist()]
        numbers = TABLE.numbers[drawables.material[rows]]
        color, glows = numbers[:, SLOTS["color"]], numbers[:, SLOTS["emissive"]][:, :3]
        glows = glows * numbers[:, SLOTS["emissive_strength"]]
        traits = [
            (k.alpha_mode == "blend", _coverage(k), k.cast_shadows, k.double_sided) for k in keys
        ]
        blends, coverage, casts, two_sided = np.reshape(traits, (-1, 4))[paint_of].T
        solidity = (
            np.where(blends, color[:, 3], 1) * coverage * np.maximum(casts, glows.any(axis=1))
        )
        solidity *= 1 - numbers[:, SLOTS["transmission"].start]
        return Stage(
            rows, graph.tree.matrix[rows], shape_of, paint_of, color[:, :3], glows, solidity,
            two_sided > 0, [m.derived(Shape, lambda m=m: Shape(m)) for m in meshes if m],  # type: ignore[misc]
            [Paint.of(key) for key in keys],
        ).only(solidity > 0)  # fmt: skip

    def only(self, kept: Bools) -> Stage:
        arrays: dict[str, Any] = {k: v[kept] for k, v in vars(self).items() if k in _BY_ROW}
        return replace(self, **arrays)

    @cached_property
    def boxes(self) -> Floats:
        """(n, 2, 3): the low and high corners of each, in the world."""
        local = np.reshape([shape.bounds for shape in self.shapes], (-1, 2, 3))[self.shape_of]
        linear = self.matrices[:, :3, :3]
        middles = np.einsum("nij,nj->ni", linear, local.mean(axis=1)) + self.matrices[:, :3, 3]
        halves = np.einsum("nij,nj->ni", abs(linear), local[:, 1] - local[:, 0]) / 2
        return np.stack([middles - halves, middles + halves], axis=1)

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        return self.boxes[:, 0].min(axis=0), self.boxes[:, 1].max(axis=0)

    def blocks_as_in(self, other: Stage) -> Bools:
        """Which rows stop the same rays there."""
        if not len(other.rows):
            return np.zeros(len(self.rows), bool)
        twins = np.searchsorted(other.rows, self.rows).clip(max=len(other.rows) - 1)
        ours, theirs = (np.array([id(s) for s in e.shapes])[e.shape_of] for e in (self, other))
        same = (self.rows == other.rows[twins]) & (ours == theirs[twins])
        same &= (self.solidity == other.solidity[twins]) & (
            self.two_sided == other.two_sided[twins]
        )
        return np.asarray(same & (self.matrices == other.matrices[twins]).all(axis=(1, 2)))

    def equals(self, other: Stage) -> bool:
        """Images are never written to, so the same array is the same picture."""
        ours, theirs = (
            [[m and id(m.pixels) for m in p[:2]] + [_settings(p)] for p in s.paints]
            for s in (self, other)
        )
        if len(self.rows) != len(other.rows) or not self.blocks_as_in(other).all():
            return False
        pairs = set(zip(self.paint_of.tolist(), other.paint_of.tolist(), strict=True))
        lit_alike = (self.colors == other.colors).all() and (self.glows == other.glows).all()
        return bool(lit_alike) and all(ours[a] == theirs[b] for a, b in pairs)

    def digest(self) -> bytes:
        """The same in every process."""
        images = {id(m.pixels): m.pixels for paint in self.paints for m in paint[:2] if m}
        uses = [[m and list(images).index(id(m.pixels)) for m in p[:2]] for p in self.paints]
        arrays = digest_of(*(getattr(self, name) for name in _BY_ROW), *images.values())
        settings = repr((uses, [_settings(paint) for paint in self.paints])).encode()
        return b"".join([arrays, settings, *(shape.digest for shape in self.shapes)])

    def surfaces(self, rows: Ints, triangles: Ints, points: Floats) -> tuple[Floats, Floats]:
        """The (n, 3) colour and glow at points of the world, each on a row's triangle."""
        which = np.searchsorted(self.rows, rows)
        colors, glows = self.colors[which], self.glows[which]
        groups = (self.shape_of * len(self.paints) + self.paint_of)[which]
        order = groups.argsort(kind="stable")
        inverses = np.linalg.inv(self.matrices.astype(float))[:, :3]
        for members in (
            np.split(order, np.flatnonzero(np.diff(groups[order])) + 1) if len(rows) else ()
        ):
            shape, paint = (
                self.shapes[self.shape_of[which[members[0]]]],
                self.paints[self.paint_of[which[members[0]]]],
            )
            if paint.color_map or paint.emissive_map or shape.colors is not None:
                corners, inverse = shape.triangles[triangles[members]], inverses[which[members]]
                local = (
                    np.einsum("nij,nj->ni", inverse[:, :, :3], points[members]) + inverse[:, :, 3]
                )
                weights = _corner_weights(shape.positions[corners], local)
                for values, map in ((colors, paint.color_map), (glows, paint.emissive_map)):
                    if map and (uvs := shape.uvs[map.uv_set]) is not None:
                        values[members] *= map.at(np.einsum("nk,nki->ni", weights, uvs[corners]))
                if shape.colors is not None:
                    colors[members] *= np.einsum("nk,nki->ni", weights, shape.colors[corners, :3])
            if paint.unlit:
                glows[members], colors[members] = glows[members] + colors[members], 0
        return colors, glows


_BY_ROW = ("rows", "matrices", "shape_of", "paint_of", "colors", "glows", "solidity", "two_sided")


def digest_of(*arrays: Any) -> bytes:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(repr(np.shape(array)).encode())
        digest.update(b"" if array is None else np.ascontiguousarray(array).data)
    return digest.digest()


def _settings(paint: Paint) -> str:
    return repr([paint.unlit, *(m and m[1:] for m in paint[:2])])


def _coverage(key: MaterialKey) -> float:
    """The mean alpha of a material's colour map, where that counts."""
    texture = dict(key.maps).get("color_map")
    if key.alpha_mode == "opaque" or texture is None:
        return 1.0
    width, height = texture.image.size
    return float(texture.image.array[:: height // 32 + 1, :: width // 32 + 1, 3].mean()) / 255


def _corner_weights(corners: Floats, points: Floats) -> Floats:
    offsets = corners - points[:, None]
    areas = np.linalg.norm(np.cross(offsets[:, (1, 2, 0)], offsets[:, (2, 0, 1)]), axis=2)
    return np.asarray(areas / areas.sum(axis=1, keepdims=True).clip(1e-300))
