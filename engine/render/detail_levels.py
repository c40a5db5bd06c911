"""Making a mesh's simplified levels, at once or on another thread, and keeping them."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from engine.geometry.arrays import Floats, any_per_row
from engine.geometry.rotations import transform_points
from engine.geometry.simplify.surface import Simplified
from engine.geometry.threads import Task
from engine.model.assembly import neighbours
from engine.model.material_table import TABLE
from engine.model.mesh import Mesh
from engine.render.batches import keys_of
from engine.scene.scene import Scene

_MOST_SHELLS = 4


class MeshLevels:
    """The simplified levels of a mesh as it is now, for every renderer. An edit drops them."""

    def __init__(self) -> None:
        self.errors: list[float] | None = None  # Until they are made.
        self._source: Mesh | None = None
        self._simplified: list[Simplified] = []
        self._meshes: dict[int, Mesh] = {}

    @staticmethod
    def of(mesh: Mesh) -> MeshLevels:
        return mesh.derived(MeshLevels, MeshLevels)

    def job(self, scene: Scene, slot: int) -> Task:
        """Work that makes them, for any thread. The mesh's first entity stands for all."""
        from engine.formats.levels import simplified_levels

        mesh = scene.graph.drawables.meshes[slot]
        assert mesh
        first = np.flatnonzero(scene.graph.drawables.slot == slot)[:1]
        shaded, shells = (
            mesh.shaded_by(TABLE.keys[keys_of(scene, first)[0]]),
            _shells(scene, first[0]),
        )
        parts: dict[str, Any] = (
            shaded.settings | shaded.arrays | ({} if mesh.flat else {"normals": shaded.normals})
        )

        def make(wanted: Callable[[], bool]) -> None:
            with contextlib.suppress(MemoryError):  # Then it is drawn whole.
                self._source = Mesh(**parts, copy=False)  # The mesh itself may be edited meanwhile.
                around = neighbours(mesh)
                around = around if len(around) else shells
                self._simplified = simplified_levels(self._source, around, wanted)
            self.errors = [level.error for level in self._simplified]

        return make

    def mesh(self, level: int) -> Mesh:
        """Counting from 1. It is put together when first drawn."""
        if level not in self._meshes:
            from engine.formats.levels import level_mesh

            assert self._source
            self._meshes[level] = level_mesh(self._source, self._simplified[level - 1])
        return self._meshes[level]


def mesh_at(mesh: Mesh, level: int) -> Mesh:
    """What to draw for a level that a `DetailChooser` gave; 0 is the mesh itself."""
    if not level:
        return mesh
    return mesh.levels[level - 1][0] if mesh.levels else MeshLevels.of(mesh).mesh(level)


def _shells(scene: Scene, row: int) -> Floats:
    """(n, 3, 3), in a row's own space: meshes of about its place and size, as a planet's clouds."""
    drawables, matrices = scene.graph.drawables, scene.graph.tree.matrix
    found, own = [np.zeros((0, 3, 3), np.float32)], drawables.spheres[row]
    with np.errstate(all="ignore"):
        alike = ~any_per_row(~(abs(drawables.spheres - own) < own[3] / 4))
    for other in np.flatnonzero(alike & (drawables.slot > 0))[: _MOST_SHELLS + 1].tolist():
        mesh = drawables.meshes[drawables.slot[other]]
        if other != row and mesh and not mesh.deforms:
            # Rounded, so that where in the world they stand does not change the cache's key.
            relative = (np.linalg.pinv(matrices[row].astype(float)) @ matrices[other]).round(4) + 0
            found.append(transform_points(relative, mesh.positions)[mesh.triangles])
    return np.concatenate(found, dtype=np.float32)
