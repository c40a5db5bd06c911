"""From the rows in view to the few draws that show them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from itertools import repeat
from operator import attrgetter, sub
from typing import NamedTuple

import numpy as np

from engine.geometry.arrays import (
    Bools,
    Bytes,
    Floats,
    Ints,
    as_slice,
    grown,
    stable_order,
    view_rows,
)
from engine.model.material_table import TABLE, MaterialKey
from engine.render.variants import refracts
from engine.render.viewpoint import Viewpoint, inside
from engine.scene.cull_index import Test
from engine.scene.scene import Scene

BLENDED, CASTS, CUTOUT, CUSTOM, REFRACTS, SURFACE, _KNOWN = (1 << bit for bit in range(7))
MOST_POOLED_TRIANGLES = 30_000
_SIMPLE = 50  # Triangles.
_MANY_MESHES, _FEW_USERS = 256, 4  # A world with more pools those that have no more entities.
_KEY, _SLOT, _LEVEL, _SKINNING = 32, 7, 3, 1  # Each one's lowest bit in a `MeshBatch.code`.
SEE_THROUGH = BLENDED | REFRACTS
SOLID = 0.99  # The alpha from which a blended surface is drawn as opaque, as in shaders/mesh.frag.


class _KeyFlags:
    """The properties of material keys, by id, so that arrays of them can be tested at once."""

    def __init__(self) -> None:
        self._flags: Bytes = np.zeros(64, np.uint8)

    def __call__(self, ids: Ints) -> Bytes:
        flags = self._flags.take(ids, mode="clip")  # The last is never known.
        if np.count_nonzero(flags) == len(flags):
            return flags
        if ids.max() + 1 >= len(self._flags):
            self._flags = grown(self._flags, 2 * int(ids.max()))
        for new in set(ids[flags == 0].tolist()):
            key = TABLE.keys.get(new)  # A row with no mesh can name one that is gone.
            self._flags[new] = _KNOWN | (_flags_of(key) if key else 0)
        return self._flags.take(ids)


def _flags_of(key: MaterialKey) -> int:
    return (
        BLENDED * (key.alpha_mode == "blend")
        | CASTS * key.cast_shadows
        | CUTOUT * (key.alpha_mode != "opaque")
        | CUSTOM * _shapes_its_shadow(key)
        | REFRACTS * refracts(key)
        | SURFACE * bool(key.shader and key.shader.surface)
    )


def _shapes_its_shadow(key: MaterialKey) -> bool:
    if key.shader is None:
        return False
    surface = key.shader.surface
    cuts = surface and (key.alpha_mode != "opaque" or refracts(key) or "discard" in surface.text)
    return bool(key.shader.vertex or cuts)


key_flags = _KeyFlags()


def keys_of(scene: Scene, rows: Ints) -> Ints:
    return TABLE.key_ids.take(scene.graph.drawables.material.take(rows))


@dataclass(eq=False)
class Members:
    """The rows of a batch of different meshes, each drawn once, and their levels of detail."""

    rows: Ints
    levels: Ints


class MeshBatch(NamedTuple):
    """Instances [first, first + size) of a draw list, which one call can draw.

    They are of the mesh in `slot` or, if that is 0, are `members`.
    """

    code: int  # All that they share, as one number that can be sorted. The properties unpack it.
    first: int
    size: int
    members: Members | None = None

    @property
    def key(self) -> int:
        return self.code >> _KEY

    @property
    def slot(self) -> int:
        return (self.code & 0xFFFFFFFF) >> _SLOT

    @property
    def level(self) -> int:
        """Of detail; 0 is the whole mesh."""
        return self.code >> _LEVEL & 15

    @property
    def skinning(self) -> int:
        return self.code >> _SKINNING & 3

    @property
    def mirrored(self) -> int:
        return self.code & 1

    def with_key(self, key: int) -> MeshBatch:
        return self._replace(code=self.code + (key - self.key << _KEY))

    def apart(self, scene: Scene) -> list[MeshBatch]:
        """The same as batches of one mesh each."""
        if not self.members:
            return [self]
        slots = scene.graph.drawables.slot.take(self.members.rows)
        codes = self.key << _KEY | slots << _SLOT | self.members.levels << _LEVEL | self.mirrored
        return [MeshBatch(code, at, 1) for at, code in enumerate(codes.tolist(), self.first)]


class Instances(NamedTuple):
    """What the vertex shader is told of each row of a `DrawList`."""

    matrices: Floats  # (n, 4, 4)
    tags: Floats  # (n, 4)


@dataclass(eq=False)
class DrawList:
    """Tree rows, sorted into batches. It holds until any of them draws something else."""

    rows: Ints  # In the order drawn. A blended one can come twice.
    opaque: list[MeshBatch]  # With the solid parts of blended meshes.
    sorted: list[MeshBatch]  # Blended and refracting, farthest first.
    refracts: bool
    tags: Floats  # (n, 4): each one's `a_instance`.

    def __post_init__(self) -> None:
        self._where = as_slice(self.rows)

    def instances(self, scene: Scene) -> Instances:
        """As they are now: it may hold a view of the tree."""
        return Instances(view_rows(scene.graph.tree.matrix, self._where), self.tags)


def world_boxes(scene: Scene, rows: Ints) -> tuple[Floats, Floats]:
    """Boxes that hold these meshes: (n, 4, 4) matrices, and (n, 3) half sizes along their axes."""
    graph = scene.graph
    matrices, spheres = graph.tree.matrix.take(rows, 0), graph.drawables.spheres.take(rows, 0)
    halves = graph.drawables.halves.take(graph.drawables.slot.take(rows), axis=0)
    matrices[:, :3, 3] = spheres[:, :3]
    if graph.deformers.meshes and len(skinned := graph.deformers.skinning.take(rows).nonzero()[0]):
        matrices[skinned, :3, :3], halves[skinned] = np.eye(3), spheres[skinned, 3:]
    return matrices, halves


def visible_rows(scene: Scene, planes: Floats) -> Ints:
    return rows_passing(scene, partial(inside, planes))


def rows_passing(scene: Scene, test: Test) -> Ints:
    """The rows that show, of those whose spheres pass or mean nothing."""
    drawables = scene.graph.drawables
    rows = drawables.index.select(drawables.spheres, test)
    if len(displaced := drawables.displaced()):
        rows = np.union1d(rows, displaced)
    return rows[~drawables.hidden.take(rows)] if scene.graph.hides else rows


def draw_list(
    scene: Scene, rows: Ints, view: Viewpoint | None = None, levels: Bytes | None = None
) -> DrawList:
    """Without a view to sort by, everything counts as opaque."""
    drawables, deformers = scene.graph.drawables, scene.graph.deformers
    keys = keys_of(scene, rows)
    codes = keys << _KEY | drawables.slot.take(rows) << _SLOT
    if levels is not None:
        codes |= levels << _LEVEL
    if deformers.meshes:
        codes |= deformers.skinning.take(rows) << _SKINNING
    if drawables.any_mirrored:
        codes |= drawables.mirrored.take(rows)
    solid, refracts = len(rows), False
    if view and len(late := ((flags := key_flags(keys)) & SEE_THROUGH).nonzero()[0]):
        early = has_solid_parts(scene, rows, flags).nonzero()[0]
        solid, refracts = len(early), bool((flags & REFRACTS).any())
        order = np.concatenate(
            [early[stable_order(codes[early])], late[_far_first(scene, rows[late], view)]]
        )
        rows, codes = rows.take(order), codes.take(order)
    elif np.count_nonzero(codes[1:] < codes[:-1]):
        order = stable_order(codes)
        rows, codes = rows.take(order), codes.take(order)
    if len(drawables.meshes) > _MANY_MESHES:
        rows, opaque = _pooled(scene, rows, codes[:solid], view)
    else:
        opaque = _runs(codes[:solid], 0)
    if view and levels is not None:
        # Near to far by the last of each, which `near_first` made farthest.
        lasts = rows.take([first + size - 1 for _, first, size, _ in opaque])
        order = view.depths(drawables.spheres.take(lasts, axis=0)).argsort(kind="stable")
        opaque = [opaque[index] for index in order.tolist()]
        if deformers.meshes:
            opaque.sort(key=attrgetter("skinning"))
    blended = _runs(codes[solid:], solid) if solid < len(rows) else []
    return DrawList(rows, opaque, blended, refracts, _tags(scene, rows))


def near_first(scene: Scene, rows: Ints, view: Viewpoint) -> Ints:
    """That spares the shading of what they cover, unless they are too simple to be worth a sort."""
    drawables = scene.graph.drawables
    if drawables.most_triangles <= _SIMPLE:
        return rows
    sample = rows[:: len(rows) // 64 + 1]
    if drawables.triangles.take(drawables.slot.take(sample)).sum() <= _SIMPLE * len(sample):
        return rows
    depths = np.abs(np.maximum(view.depths(drawables.spheres.take(rows, axis=0)), 0))
    return rows.take(stable_order(depths.view(np.int32)))  # Positive floats sort as their bits do.


def _pooled(
    scene: Scene, rows: Ints, codes: Ints, view: Viewpoint | None
) -> tuple[Ints, list[MeshBatch]]:
    """Put the meshes that have few instances together. `codes` are sorted, for the first rows."""
    drawables, places = scene.graph.drawables, np.arange(len(codes))
    slots, levels = (codes & 0xFFFFFFFF) >> _SLOT, codes >> _LEVEL & 15
    triangles = drawables.triangles.take(slots)
    pooled = (drawables.user_counts().take(slots) <= _FEW_USERS) & drawables.rigid.take(slots)
    pooled &= (triangles > 0) & (triangles <= MOST_POOLED_TRIANGLES)
    # A mesh's second instance goes with the others' second ones.
    turns = places - np.maximum.accumulate(places * (np.diff(codes, prepend=-1) != 0))
    codes = np.where(pooled, codes >> _KEY << _KEY | turns << _LEVEL | codes & 1, codes)
    depths = view.depths(drawables.spheres.take(rows[: len(codes)], axis=0)) if view else places
    order = np.lexsort((depths, codes))
    rows, levels = np.concatenate([rows.take(order), rows[len(codes) :]]), levels.take(order)
    batches = _runs(codes.take(order), 0)
    for index, batch in enumerate(batches):
        if not batch.slot:
            span = slice(batch.first, batch.first + batch.size)
            batches[index] = batch._replace(members=Members(rows[span], levels[span]))
    return rows, batches


def has_solid_parts(scene: Scene, rows: Ints, flags: Bytes) -> Bools:
    """Which rows can hide what is behind them."""
    alphas = TABLE.numbers[scene.graph.drawables.material.take(rows), 3]
    solid = (flags & BLENDED == 0) | (flags & SURFACE > 0) | (alphas >= SOLID)
    return np.asarray(solid & (flags & REFRACTS == 0))


def _far_first(scene: Scene, rows: Ints, view: Viewpoint) -> Ints:
    """Ties go by size, place and colour, so that the order of spawning never shows."""
    spheres = scene.graph.drawables.spheres.take(rows, axis=0)
    depths = -view.depths(spheres)
    order = depths.argsort()
    if not np.diff(depths.take(order)).all():
        colors = TABLE.numbers[scene.graph.drawables.material.take(rows), :4]
        order = np.lexsort((keys_of(scene, rows), *colors.T, *spheres.T, depths))
    return order


def _tags(scene: Scene, rows: Ints) -> Floats:
    tags = np.zeros((len(rows), 4), np.float32)
    tags[:, 0], tags[:, 1] = scene.graph.drawables.material.take(rows), rows
    if scene.graph.deformers.meshes:
        tags[:, 2], tags[:, 3] = scene.graph.deformers.starts.take(rows, axis=0).T
    return tags


def _runs(codes: Ints, offset: int) -> list[MeshBatch]:
    if not len(codes):
        return []
    firsts = [0, *[last + 1 for last in (codes[1:] != codes[:-1]).nonzero()[0].tolist()]]
    sizes = map(sub, [*firsts[1:], len(codes)], firsts)
    fields = zip(map(codes.item, firsts), map(offset.__add__, firsts), sizes, repeat(None))
    return list(map(tuple.__new__, repeat(MeshBatch), fields))  # Its own __new__ is Python.
