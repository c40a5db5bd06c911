"""Finding the casters that have changed since shadows were last drawn."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from engine.geometry.arrays import (
    Bools,
    Bytes,
    Floats,
    Ints,
    any_per_row,
    as_slice,
    grown,
    put_rows,
    take_rows,
)
from engine.model.material_table import TABLE
from engine.model.pixels import Pixels
from engine.render.batches import CASTS, CUSTOM, CUTOUT, SEE_THROUGH, key_flags, keys_of
from engine.scene.scene import Scene

_EVERYWHERE = (0, 0, 0, 1e30)
_FRAMES_TO_SETTLE = 30


class Moves:
    """When each row last moved. One for each world, whoever renders it."""

    def __init__(self, scene: Scene) -> None:
        self.now = 1
        self.stamps: Ints = np.ones(len(scene.graph.tree.parent), np.int64)
        scene.graph.tree.on_grown.append(self._grow)
        scene.graph.tree.on_moved.append(self._stamp)

    def _grow(self, capacity: int) -> None:
        self.stamps = grown(self.stamps, capacity)

    def _stamp(self, rows: Ints, turned: Ints) -> None:
        self.stamps[rows] = self.now = self.now + 1


class Changes(NamedTuple):
    """The casters that changed, came or went in one frame, and (n, 4) spheres where they were."""

    rows: Ints
    before: Floats


class Casters:
    """A world's casters as one camera's shadow maps last saw them. Arrays are by tree row."""

    def __init__(self) -> None:
        self.spheres: Floats = np.zeros((0, 4), np.float32)
        self.flags: Bytes = np.zeros(0, np.uint8)  # Of its material; 0 if it casts nothing.
        self.any_see_through = False  # Ever, since shaders are compiled anew when it changes.
        self._settles_at: Ints = np.zeros(0, np.int64)
        self._columns = [np.zeros(0, kind) for kind in (np.intp, np.intp, np.int64, bool)]
        self._deformed: Ints = np.zeros(0, np.intp)
        self._seen: dict[str, int] = {}
        self._tables: dict[str, Floats | Ints] = {}
        self._image_versions: dict[int, int] = {}  # By material key.
        self._frame, self._custom = 0, False

    def moving(self, rows: Ints) -> Bools:
        """Which have changed of late, and so are likely to again."""
        return self._settles_at.take(rows) > self._frame

    def update(self, scene: Scene) -> Changes:
        """Once a frame."""
        drawables, moves = scene.graph.drawables, scene.resource(Moves)
        versions = {
            "moves": moves.now, "structure": drawables.structure_version + TABLE.key_version,
            "poses": scene.graph.deformers.version,
            "numbers": TABLE.version, "images": Pixels.edits,
        }  # fmt: skip
        self._frame += 1
        kinds = {name for name, version in versions.items() if self._seen.get(name) != version}
        if not (kinds or self._custom):
            return Changes(np.zeros(0, np.intp), self.spheres[:0])
        rows = self._changed_rows(scene, kinds, moves)
        flags = key_flags(keys_of(scene, rows))
        flags *= (
            (flags & CASTS > 0) & (drawables.slot.take(rows) > 0) & ~drawables.hidden.take(rows)
        )
        matter = (flags | self.flags.take(rows)) > 0
        rows, flags = rows[matter], flags[matter]
        changes, where = Changes(rows, self.spheres.take(rows, axis=0)), as_slice(rows)
        self._settles_at[where] = (self._frame + _FRAMES_TO_SETTLE) * (self.flags[where] > 0)
        self.flags[where] = flags
        put_rows(self.spheres, where, take_rows(drawables.spheres, where))
        self.any_see_through |= bool((flags & SEE_THROUGH).any())
        self._custom, self._seen = bool((flags & CUSTOM).any()), versions
        if self._custom:
            self.spheres[drawables.displaced()] = _EVERYWHERE
        return changes

    def _changed_rows(self, scene: Scene, kinds: set[str], moves: Moves) -> Ints:
        drawables, capacity = scene.graph.drawables, len(scene.graph.tree.parent)
        if len(self.flags) < capacity:
            self.flags, self.spheres, self._settles_at, *self._columns = (
                grown(array, capacity)
                for array in (self.flags, self.spheres, self._settles_at, *self._columns)
            )
        changed = moves.stamps > self._seen.get("moves", 0)
        if "structure" in kinds:
            keys = TABLE.key_ids.take(drawables.material)  # A freed row serves a new material.
            now = drawables.slot, drawables.material, keys, drawables.hidden
            for old, new in zip(self._columns, now, strict=True):
                changed |= old != new
                old[:] = new
        if kinds & {"poses", "structure"} and (deformers := scene.graph.deformers).meshes:
            if "structure" in kinds:
                self._deformed = np.fromiter(deformers.meshes, np.intp)
                changed[self._deformed] |= self._differs("starts", deformers.starts)[self._deformed]
            rows = self._deformed
            bones, weights = deformers.starts.take(rows, axis=0).T
            posed = self._spans_changed("bones", deformers.palette, bones)
            posed &= deformers.skinning.take(rows) > 0
            changed[rows] |= posed | self._spans_changed("weights", deformers.weights, weights)
        if kinds & {"numbers", "images", "structure"}:
            self._note_materials(scene, changed)
        if self._custom:  # A user's shader can depend on anything.
            changed |= self.flags & CUSTOM > 0
        return changed.nonzero()[0]

    def _note_materials(self, scene: Scene, changed: Bools) -> None:
        """Mark the rows whose shadows depend on numbers or images that were edited."""
        rows = ((self.flags & (CUTOUT | SEE_THROUGH) > 0) | changed).nonzero()[0]
        keys = keys_of(scene, rows)
        dependent = key_flags(keys) & (CUTOUT | SEE_THROUGH) > 0
        if not dependent.any():
            return
        rows, keys, old = rows[dependent], keys[dependent], self._image_versions
        self._image_versions = {
            key: sum(texture.image.version for _, texture in TABLE.keys[key].maps)
            for key in set(keys.tolist())
            if key in TABLE.keys
        }
        edited = [key for key, version in self._image_versions.items() if old.get(key) != version]
        renumbered = self._differs("numbers", TABLE.numbers)
        changed[rows] |= renumbered.take(scene.graph.drawables.material[rows]) | np.isin(
            keys, edited
        )

    def _differs(self, name: str, table: Floats | Ints) -> Bools:
        """Which rows of a table are not as they were at the last call."""
        old, self._tables[name] = self._tables.get(name, table[:0]), table.copy()
        shared, differs = min(len(old), len(table)), np.ones(len(table), bool)
        unequal = old[:shared] != table[:shared]
        differs[:shared] = unequal if table.ndim == 1 else any_per_row(unequal)
        return differs

    def _spans_changed(self, name: str, table: Floats, starts: Ints) -> Bools:
        """Which spans of a table differ. Each runs from its start to the next larger one."""
        if not len(table):
            return np.zeros(len(starts), bool)
        marks = np.zeros(len(table), bool)
        marks[starts] = True
        firsts = marks.nonzero()[0]
        differs = self._differs(name, table.ravel())  # Far quicker than row by row.
        marks[firsts] = np.logical_or.reduceat(differs, firsts * table[0].size)
        return marks.take(starts)
