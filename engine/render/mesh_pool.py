"""Drawing thousands of different meshes, such as a voxel world's chunks, in a few calls.

Instancing cannot help them, so they share pages of vertices. Each vertex says which of its page's
meshes it is of, and the shader looks that mesh's instance up in a table.
"""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Callable

import numpy as np

from engine.geometry.arrays import Ints, grown
from engine.geometry.simplify.surface import MOST_LEVELS
from engine.gpu.device import Device
from engine.gpu.programs import Program
from engine.gpu.shared_geometry import SharedGeometry
from engine.gpu.textures import Table
from engine.model.material_table import TABLE
from engine.model.mesh import Mesh
from engine.render.batches import Instances, MeshBatch
from engine.render.detail_levels import mesh_at
from engine.render.mesh_uploads import vertex_arrays
from engine.render.variants import Layout
from engine.scene.scene import Scene

_VERTICES, _CORNERS = 1 << 18, 3 << 17  # Of a page: room for several of the largest.
_FORMS = 3 * (MOST_LEVELS + 1)  # Of a mesh: each level, plain or with tangents for either UV set.
_MESH_LOCATION = 6  # That of joints, which these have none of.
_PAGE, _FIRST, _COUNT, _PLACE = range(4)


class _Page:
    """Meshes of one layout on the GPU, and the table of their instances."""

    def __init__(self, device: Device, layout: Layout, widths: dict[int, int], least: int) -> None:
        self.layout, self.table = layout._replace(pooled=True), Table(device)
        self.geometry = SharedGeometry(device, widths, max(_VERTICES, least), _CORNERS)
        self.meshes = self.corners = self.wasted = 0


def mesh_pools(device: Device) -> weakref.WeakKeyDictionary[Scene, MeshPool]:
    return weakref.WeakKeyDictionary()


class MeshPool:
    """The pages of one world's pooled meshes. A context keeps it while the world lives."""

    def __init__(self, device: Device) -> None:
        self._device, self._numbers = device, itertools.count(1)
        self._pages: dict[int, _Page] = {}
        self._open: dict[object, int] = {}  # The page that is being filled, for each layout.
        self._entries: Ints = np.zeros((0, _FORMS, 4), np.int32)  # By slot; page 0 is none.
        self._stamps: Ints = np.zeros(0, np.int64)

    def draw(
        self,
        scene: Scene,
        batch: MeshBatch,
        data: Instances,
        bind: Callable[[Layout], Program],
    ) -> tuple[int, int]:
        """Draw a batch of `members` from its list's instances. Returns the calls and triangles."""
        drawables, members, key = scene.graph.drawables, batch.members, TABLE.keys[batch.key]
        assert members
        self._forget_replaced(drawables.stamps)
        slots = drawables.slot.take(members.rows)
        forms = 3 * members.levels + (0 if key.tangent_uv_set is None else 1 + key.tangent_uv_set)
        for index in np.flatnonzero(self._entries[slots, forms, _PAGE] == 0).tolist():
            mesh = drawables.meshes[slots[index]]
            assert mesh
            mesh = mesh_at(mesh, int(members.levels[index])).shaded_by(key)
            self._entries[slots[index], forms[index]] = self._add(mesh)
        entries = self._entries[slots, forms]
        numbers = dict.fromkeys(entries[:, _PAGE].tolist())
        for number in numbers:
            page, here = self._pages[number], np.flatnonzero(entries[:, _PAGE] == number)
            _, firsts, counts, places = entries.take(here, axis=0).T
            table = np.zeros((page.meshes, 4, 4), np.float32)
            table[places] = data.matrices.take(batch.first + here, axis=0)
            table[places, 3] = data.tags.take(batch.first + here, axis=0)
            page.table.write(table.reshape(-1, 4))
            bind(page.layout).use({"u_instances": page.table.texture})
            page.geometry.draw(firsts, counts)
        return len(numbers), int(entries[:, _COUNT].sum()) // 3

    def _add(self, mesh: Mesh) -> tuple[int, int, int, int]:
        attributes, layout = vertex_arrays(mesh)
        widths = {at: array.shape[1] for at, array in attributes.items()}
        form, count = (layout, *widths.items()), len(mesh.positions)
        while True:
            if page := self._pages.get(number := self._open.get(form, 0)):
                vertices = np.hstack([*attributes.values(), np.full((count, 1), page.meshes)])
                if (first := page.geometry.add(vertices, mesh.indices)) is not None:
                    page.meshes, page.corners = page.meshes + 1, page.corners + mesh.indices.size
                    return number, first, mesh.indices.size, page.meshes - 1
            number = self._open[form] = next(self._numbers)
            own = widths | {_MESH_LOCATION: 1}
            self._pages[number] = _Page(self._device, layout, own, count)

    def _forget_replaced(self, stamps: Ints) -> None:
        """Drop the pages that are mostly of meshes since edited or gone; others come anew."""
        if len(self._stamps) < len(stamps):
            self._stamps, self._entries = (
                grown(a, len(stamps)) for a in (self._stamps, self._entries)
            )
        replaced = np.flatnonzero(self._stamps != stamps)
        if not len(replaced):
            return
        gone = self._entries[replaced].reshape(-1, 4)
        self._entries[replaced], self._stamps[:] = 0, stamps
        for number, _, count, _ in gone[gone[:, _PAGE] > 0].tolist():
            if page := self._pages.get(number):
                page.wasted += count
                if page.wasted > max(page.corners // 2, _CORNERS // 16):
                    del self._pages[number]
                    self._entries[self._entries[..., _PAGE] == number] = 0
