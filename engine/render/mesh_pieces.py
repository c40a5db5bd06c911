"""Huge meshes, such as scans, drawn as pieces that are each culled and simplified by themselves.

Seen from close by, one level of detail for all of such a mesh would have to be the finest.
"""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from engine.geometry.arrays import Floats, Ints
from engine.geometry.simplify.surface import MOST_LEVELS
from engine.geometry.threads import Task, in_background, in_parallel
from engine.model.mesh import Mesh
from engine.render.viewpoint import Viewpoint, inside

HUGE, _PIECE = 150_000, 32_000  # Triangles.
_WHOLE, _CUT, _SIMPLIFIED = range(3)
# Offscreen, the pictures after which each step would have paid for itself. A window, which does
# the work on another thread, takes them after a tenth as many.
_DUE = 8, 200


class _Pieces:
    """Those of a mesh as it is now, for every renderer. An edit drops them."""

    def __init__(self, mesh: Mesh) -> None:
        self._settings: dict[str, Any] = mesh.settings | {"levels": ()}
        self._arrays = mesh.arrays | ({} if mesh.flat else {"normals": mesh.normals})
        self._arrays.pop("indices", None)
        self._triangles = mesh.indices
        self.state = _WHOLE
        self.worker: threading.Thread | None = None
        self.meshes: list[list[Mesh]] = []  # Each piece's levels.
        self.spheres: Floats = np.zeros((0, 4), np.float32)
        self.errors: Floats = np.zeros((0, MOST_LEVELS), np.float32)

    def jobs(self) -> list[Task]:
        """The work of the next step. The last one to end says that it is done."""
        if self.state == _WHOLE:
            return [self._cut]
        return [partial(self._simplify, index) for index in range(len(self.meshes))]

    def _cut(self, wanted: Callable[[], bool]) -> None:
        triangles, arrays, self.meshes = self._triangles, self._arrays, []
        for part in _halves(arrays["positions"].take(triangles[:, 0], axis=0).T.copy()):
            used, corners = np.unique(triangles.take(part, axis=0), return_inverse=True)
            own: dict[str, Any] = {name: a.take(used, axis=0) for name, a in arrays.items()}
            self.meshes.append([Mesh(indices=corners.reshape(-1, 3), **own, **self._settings)])
        self._boxes = np.array([levels[0].bounds for levels in self.meshes])
        low, high = self._boxes.transpose(1, 0, 2)
        self.spheres = np.column_stack([(low + high) / 2, np.linalg.norm(high - low, axis=1) / 2])
        self.errors = np.full((len(low), MOST_LEVELS), np.inf, np.float32)
        self._left, self.state = set(range(len(low))), _CUT

    def _simplify(self, index: int, wanted: Callable[[], bool]) -> None:
        from engine.formats.levels import level_mesh, simplified_levels

        piece, (low, high) = self.meshes[index][0], self._boxes[index]
        touching = (self._boxes[:, 0] <= high).all(axis=1) & (self._boxes[:, 1] >= low).all(axis=1)
        around = [np.zeros((0, 3, 3), np.float32)]  # So that no crack opens between pieces.
        for other in (self.meshes[i][0] for i in np.flatnonzero(touching) if i != index):
            within = ((other.positions >= low) & (other.positions <= high)).all(axis=1)
            around.append(other.positions[other.indices[within[other.indices].any(axis=1)]])
        levels = simplified_levels(piece, np.concatenate(around), wanted)
        self.meshes[index] = [piece, *(level_mesh(piece, level) for level in levels)]
        self.errors[index, : len(levels)] = [level.error for level in levels]
        self._left.discard(index)
        self.state = _CUT if self._left else _SIMPLIFIED


def _halves(points: Floats, chosen: Ints | None = None) -> list[Ints]:
    """The places of (3, n) points, halved along their longest side until each part is a piece."""
    chosen = np.arange(points.shape[1]) if chosen is None else chosen
    if len(chosen) <= _PIECE:
        return [np.sort(chosen)]  # The file's order reuses vertices best.
    axis = np.ptp(points[:, chosen[:: len(chosen) // 512 + 1]], axis=1).argmax()
    order = chosen.take(points[axis].take(chosen).argpartition(len(chosen) // 2))
    return [part for half in np.array_split(order, 2) for part in _halves(points, half)]


class PieceChooser:
    """Picks the pieces that one renderer draws, by its own history. A window never waits."""

    def __init__(self) -> None:
        self._error, self._in_window = 0.0, False
        self._picture: object = None
        # The last picture that had each, how many have, and the state that those may use.
        self._seen: weakref.WeakKeyDictionary[_Pieces, tuple[object, int, int]]
        self._seen = weakref.WeakKeyDictionary()

    def begin(self, view: Viewpoint, error: float, in_window: bool) -> None:
        """Start a picture. Offscreen, one drawn again does not count, and so is the same."""
        self._picture, self._error = object() if in_window else view, error
        self._in_window = in_window

    def choose(self, mesh: Mesh, matrix: Floats, view: Viewpoint, height: float) -> list[Mesh]:
        """What to draw for one instance in a target so many pixels high, nearest first."""
        pieces = mesh.derived(_Pieces, lambda: _Pieces(mesh))
        if (state := self._advance(pieces)) == _WHOLE:
            return [mesh]
        scale = np.linalg.norm(matrix[:3, :3], 2)
        spheres = pieces.spheres * float(scale)
        spheres[:, :3] = pieces.spheres[:, :3] @ matrix[:3, :3].T + matrix[:3, 3]
        fronts = view.depths(spheres) - spheres[:, 3]
        pixel = 2 * view.half[1] / height * np.maximum(fronts, view.near) ** view.perspective
        allowed = self._error * (state == _SIMPLIFIED) * pixel
        levels = (pieces.errors * scale < allowed[:, None]).sum(axis=1).tolist()
        shown = inside(view.planes(front=view.perspective), spheres)
        return [pieces.meshes[i][levels[i]] for i in fronts.argsort().tolist() if shown[i]]

    def _advance(self, pieces: _Pieces) -> int:
        picture, count, state = self._seen.get(pieces, (None, 0, _WHOLE))
        if picture is not self._picture:
            count += 1
            if state < _CUT + bool(self._error) and count >= _DUE[state] / (
                1 + 9 * self._in_window
            ):
                if self._in_window:
                    if pieces.state == state and not (pieces.worker and pieces.worker.is_alive()):
                        pieces.worker = in_background(pieces.jobs(), "simplifier")
                else:
                    if pieces.worker:
                        pieces.worker.join()
                    in_parallel(
                        lambda job: job(lambda: True), pieces.jobs() * (pieces.state == state)
                    )
                state += pieces.state > state
            self._seen[pieces] = self._picture, count, state
        return state
