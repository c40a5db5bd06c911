"""Finding where shadows can have changed since they were last drawn."""

from __future__ import annotations

import numpy as np

from engine.geometry.arrays import Floats, Ints, as_slice, grown, put_rows, take_rows
from engine.model.material_table import TABLE
from engine.model.pixels import Pixels
from engine.render.batches import CASTS, CUSTOM, CUTOUT, key_flags, keys_of
from engine.scene.scene import Scene

_EVERYWHERE = (0, 0, 0, 1e30)


class Moves:
    """When each row last moved. One for each world, whoever renders it."""

    def __init__(self, scene: Scene) -> None:
        self.now = 1
        self.stamps: Ints = np.ones(len(scene.graph.tree.parent), np.int64)
        scene.graph.tree.on_grown.append(self._grow)
        scene.graph.tree.on_moved.append(self._stamp)

    def _grow(self, capacity: int) -> None:
        self.stamps = grown(self.stamps, capacity)

    def _stamp(self, rows: Ints, turned: bool) -> None:
        self.stamps[rows] = self.now = self.now + 1


class Damage:
    """The casters as some set of maps last saw them."""

    def __init__(self) -> None:
        self._seen: dict[str, int] = {}
        self._spheres: Floats = np.zeros((0, 4), np.float32)
        self._flags = np.zeros(0, np.uint8)  # 0 for a row that casts nothing.
        self._columns = [np.zeros(0, kind) for kind in (np.int32, np.int32, np.int32, bool)]
        self._custom = False

    def spheres(self, scene: Scene) -> Floats:
        """(n, 4): where casters that have changed were, and where they are."""
        drawables, moves = scene.graph.drawables, scene.resource(Moves)
        versions = {
            "moves": moves.now, "structure_version": drawables.structure_version,
            "keys": TABLE.key_version,
            "poses": scene.graph.deformers.version, "alphas": TABLE.version + Pixels.edits,
        }  # fmt: skip
        changes = {name for name, version in versions.items() if self._seen.get(name) != version}
        if not (changes or self._custom):
            return self._spheres[:0]
        rows = self._changed_rows(scene, changes, moves)
        where = as_slice(rows)
        before = self._spheres.take(rows[self._flags[where] > 0], axis=0)
        flags = key_flags(keys_of(scene, rows))
        casting = (flags & CASTS > 0) & (drawables.slot[where] > 0) & ~drawables.hidden[where]
        self._flags[where] = flags * casting
        put_rows(self._spheres, where, take_rows(drawables.spheres, where))
        self._custom = bool((self._flags[where] & CUSTOM).any())
        if self._custom:
            self._spheres[drawables.displaced()] = _EVERYWHERE
        self._seen = versions
        return np.concatenate([before, self._spheres.take(rows[casting], axis=0)])

    def _changed_rows(self, scene: Scene, changes: set[str], moves: Moves) -> Ints:
        drawables, capacity = scene.graph.drawables, len(scene.graph.tree.parent)
        if len(self._flags) < capacity:
            self._flags, self._spheres = (
                grown(self._flags, capacity),
                grown(self._spheres, capacity),
            )
            self._columns = [grown(column, capacity) for column in self._columns]
        changed = moves.stamps > self._seen.get("moves", 0)
        if "keys" in changes:
            changed |= drawables.slot > 0
        if "structure_version" in changes:
            keys = TABLE.key_ids.take(drawables.material)  # A freed row serves a new material.
            now = drawables.slot, drawables.material, keys, drawables.hidden
            for old, new in zip(self._columns, now, strict=True):
                changed |= old != new
                old[:] = new
        if "poses" in changes:
            changed[list(scene.graph.deformers.meshes)] = True
        if "alphas" in changes or self._custom:  # A user's shader can depend on anything.
            changed |= self._flags & (CUSTOM | CUTOUT * ("alphas" in changes)) > 0
        return changed.nonzero()[0]
