"""The passes that draw `world.draw_line`'s lines and a camera's debug view."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from engine.geometry.arrays import Floats, Ints
from engine.geometry.rotations import transform_points
from engine.model.bounds import Bounds
from engine.model.color import Color
from engine.model.mesh import Mesh
from engine.render.context import FrameContext
from engine.render.passes import RenderPass
from engine.render.variants import Purpose
from engine.scene.scene import Scene
from engine.scene.skeleton import Skeleton

_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
_EDGES = np.array([(a, b) for a in range(8) for b in range(a) if (a ^ b).bit_count() == 1])
_LINE = Mesh([(0, 0, 0), (1, 0, 0)], topology="lines")


def _draw_lines(
    frame: FrameContext, lines: Sequence[tuple[Floats, Color]], on_top: bool = False
) -> None:
    if not lines:
        return
    ends = np.concatenate([ends for ends, _ in lines])
    rows = np.zeros((len(ends), 4, 4), np.float32)
    rows[:, :2, :3] = ends
    colors = [(*color.linear, color.a) for _, color in lines]
    rows[:, 2] = np.repeat(colors, [len(ends) for ends, _ in lines], axis=0)
    frame.draw(
        '#include "quad.frag"', '#include "quad.vert"', mesh=_LINE, instances=rows.reshape(-1, 16),
        defines=["LINES"], depth="off" if on_top else "test", blend=True,
    )  # fmt: skip


def _draw_debug_view(frame: FrameContext) -> None:
    debug, scene, visible = frame.camera.debug, frame.world, frame.visible
    if debug == "bounds":
        _draw_lines(frame, boxes(scene, visible.rows))
    elif debug == "bones":
        _draw_lines(frame, bones(scene), on_top=True)
    elif debug in ("wireframe", "tangents"):
        edges = debug == "wireframe"
        own, stand_in = ("SHOW_EDGES", None) if edges else ("FRAME_LINES", frame_lines)
        purpose = Purpose("color", (*frame.defines, own), frame.lighting)
        batches = [
            b for each in visible.draws.opaque + visible.draws.sorted for b in each.apart(scene)
        ]
        frame.target.use()
        frame.drawer.device.wireframe(edges)
        frame.drawer.draw(scene, batches, visible.instances, purpose, frame.textures, stand_in)
        frame.drawer.device.wireframe(False)


PASSES = (
    RenderPass(
        "lines", lambda frame: _draw_lines(frame, frame.world.graph.lines), before="resolve"
    ),
    RenderPass("debug", _draw_debug_view, before="resolve"),
)


def boxes(scene: Scene, rows: Ints) -> list[tuple[Floats, Color]]:
    """Each mesh's own box, turned with it; for a deformed mesh, the box of its pose."""
    edges = []
    slots = scene.graph.drawables.slot[rows]
    for slot in np.unique(slots).tolist():
        mesh, members = scene.graph.drawables.meshes[slot], rows[slots == slot]
        assert mesh
        if members[0] in scene.graph.deformers.meshes:
            edges += [
                _edges(scene.bounds(entity)) for entity in scene.graph.tree.entity[members].tolist()
            ]
        else:
            edges.append(transform_points(scene.graph.tree.matrix[members], _edges(mesh.bounds)))
    return [(ends.reshape(-1, 2, 3), Color(1.0, 0.8, 0.1)) for ends in edges]


def _edges(box: Bounds) -> Floats:
    return np.array(box, np.float32)[_CORNERS, [0, 1, 2]].take(_EDGES.ravel(), axis=0)


def bones(scene: Scene) -> list[tuple[Floats, Color]]:
    """A line from each bone to its parent."""
    lines = []
    for _, skeleton in scene.query(Skeleton):
        heads, joined = skeleton.world_matrices[:, :3, 3], skeleton.parents >= 0
        ends = np.stack([heads[joined], heads[skeleton.parents[joined]]], axis=1)
        lines.append((ends, Color(0.1, 1.0, 1.0)))
    return lines


def frame_lines(mesh: Mesh) -> Mesh:
    """Three lines at each vertex, which the vertex shader draws out along its tangent frame."""

    def build() -> Mesh:
        full = mesh.with_tangents()
        source = np.repeat(np.arange(len(full.positions)), 6)
        arrays = {name: array[source] for name, array in full.arrays.items() if name != "indices"}
        arrays["normals"] = full.normals[source]
        arrays["colors"] = np.tile(np.repeat(np.eye(3), 2, axis=0), (len(full.positions), 1))
        arrays["uvs2"] = np.tile([(0, 0), (1, 0)], (len(source) // 2, 1))
        morphs = [morph.take(source) for morph in full.morphs]
        return Mesh(**arrays, morphs=morphs, topology="lines")  # type: ignore[arg-type]

    return mesh.derived("frame_lines", build)
