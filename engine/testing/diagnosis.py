"""Asking why a world is slow, and why something in it does not show."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from engine.model import Material, Mesh
from engine.scene import Camera, Hidden, Light, ModelSource, Name, Transform
from engine.scene.framing import framing
from engine.scene.scene import Scene

if TYPE_CHECKING:
    from engine.render import FrameStats, Renderer

_SIZE = (960, 540)


@dataclass
class Profile:
    """Milliseconds for each system in a step and for each pass in a frame, slowest first.

    A pass's time is what it takes to submit: a GPU works on after that. `stats` has the counts.
    """

    systems: dict[str, float]
    passes: dict[str, float]
    stats: FrameStats | None

    def __str__(self) -> str:
        lines = [f"{ms:8.2f} ms  {name}" for name, ms in (self.systems | self.passes).items()]
        drawn = self.stats and f"{self.stats.draw_calls} draws, {self.stats.triangles:,} triangles"
        return "\n".join([*lines, drawn] if drawn else lines)


@contextmanager
def timing_systems(world: Scene) -> Iterator[Counter[str]]:
    """Inside, each system's milliseconds are added up under its name."""
    times = world.schedule.times = Counter[str]()
    try:
        yield times
    finally:
        world.schedule.times = None


def profile(world: Scene, steps: int = 60, renderer: Renderer | None = None) -> Profile:
    """Step a world by sixtieths of a second, and time it. With a `renderer`, draw each step too."""
    if steps < 1:
        raise ValueError(f"a profile needs at least one step, not {steps}")
    passes = Counter[str]()
    with timing_systems(world) as systems:
        for _ in range(steps):
            world.step()
            if renderer:
                renderer.render(world)
                passes.update(renderer.stats.pass_ms)
    means = ({k: total / steps for k, total in times.most_common()} for times in (systems, passes))
    return Profile(next(means), next(means), renderer.stats if renderer else None)


def why_not_drawn(
    world: Scene,
    entity: int,
    camera: int | tuple[Camera, Transform] | None = None,
    renderer: Renderer | None = None,
) -> str | None:
    """A plain reason why an entity and those below it do not show rightly, or None if they do.

    `camera` is as for `render`. The picture has the size of `renderer`, or else 960x540.
    """
    from engine.render import Renderer

    if reason := _in_any_view(world, entity):
        return reason
    with ExitStack() as cleanup:
        renderer = renderer or cleanup.enter_context(Renderer(_SIZE, samples=1))
        ids = renderer.render(world, camera, ids=True).ids
    assert ids is not None
    size, main = renderer.size, world.main_camera() if camera is None else camera
    if main is None:
        main = Camera(), framing(world.bounds(), size[0] / size[1])
    lens, eye = (
        main if isinstance(main, tuple) else (world.get(main, Camera), world.get(main, Transform))
    )
    drawn = _with_meshes(world, entity)
    if all(_is_inside_out(world, each) for each in drawn):
        return "it is inside out: its triangles are wound clockwise, so only its far side shows"
    if np.isin(ids, drawn).any():
        unlit = all((m := world.try_get(e, Material)) and m.shading == "unlit" for e in drawn)
        dark = not (unlit or world.environment or any(world.query(Light)))
        return "it is black: the world has no Light and no environment" if dark else None
    return _in_this_view(world, entity, lens, eye, ids)


def _with_meshes(world: Scene, entity: int) -> list[int]:
    return [each for each in (entity, *world.descendants(entity)) if world.has(each, Mesh)]


def _called(world: Scene, entity: int) -> str:
    name = world.try_get(entity, Name)
    return f"{str(name)!r} (entity {entity})" if name else f"entity {entity}"


def _hider(world: Scene, entity: int) -> int | None:
    graph = world.graph
    lineage = (graph.tree.cells.entity[row] for row in graph.tree.ancestry(graph.rows[entity]))
    return next((each for each in lineage if world.has(each, Hidden)), None)


def _in_any_view(world: Scene, entity: int) -> str | None:
    if not (drawn := _with_meshes(world, entity)):
        if (source := world.try_get(entity, ModelSource)) and source.state != "loaded":
            return (
                "its model is still loading"
                if source.state == "loading"
                else "its model failed to load"
            )
        return "it has no Mesh, and nor has anything below it"
    if all(hiders := [_hider(world, each) for each in drawn]):
        return "it is hidden" + (
            "" if hiders[0] == entity else f" by {_called(world, hiders[0] or 0)}"
        )
    if not world.bounds(entity).radius:
        return "it has no size: its scale, or that of an entity above it, is zero"
    materials = [world.try_get(each, Material) for each in drawn]
    if all(m and m.color.a == 0 and m.alpha_mode != "opaque" for m in materials):
        return "it is wholly transparent: its colour's alpha is 0"
    return None


def _is_inside_out(world: Scene, entity: int) -> bool:
    """A closed surface whose signed volume is below zero."""
    mesh, material = world.get(entity, Mesh), world.try_get(entity, Material)
    if (material and material.double_sided) or not len(mesh.triangles):
        return False
    a, b, c = (mesh.positions[mesh.triangles] - mesh.positions[0]).astype(float).swapaxes(0, 1)
    areas = np.cross(b - a, c - a)
    is_closed = np.linalg.norm(areas.sum(axis=0)) < 1e-4 * np.linalg.norm(areas, axis=1).sum()
    return bool(is_closed and (areas * a).sum() < -1e-6 * mesh.bounds.radius**3)


def _in_this_view(world: Scene, entity: int, lens: Camera, eye: Transform, ids: np.ndarray) -> str:
    box, corners, (height, width) = world.bounds(entity), world.triangles(entity), ids.shape
    points = corners.reshape(-1, 3) if len(corners) else np.array(box)
    offsets = points - np.array(eye.world_position)
    x, y, depth = (offsets @ np.array(axis) for axis in (eye.right, eye.up, eye.forward))
    if depth.max() <= 0 and lens.height is None:
        return "it is behind the camera"
    if lens.near is not None and depth.max() < lens.near:
        return f"it is nearer than the camera's near, of {lens.near:g} m"
    if lens.far is not None and depth.min() > lens.far:
        return f"it is {depth.min():.3g} m away, past the camera's far of {lens.far:g} m"
    across, upward = lens.half_extent(width / height)
    reach = depth if lens.height is None else np.ones_like(depth)
    sides = {
        "left of": -x / across,
        "right of": x / across,
        "above": y / upward,
        "below": -y / upward,
    }
    for side, outward in sides.items():
        if (outward > reach).all():
            return f"it is {side} what the camera sees"
    if reach.min() > 0:
        spans = np.ptp(x / reach) / across * width / 2, np.ptp(y / reach) / upward * height / 2
        if max(spans) < 1.5:
            return f"it is only {max(spans):.1g} pixels wide"
    if len(corners):
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        sights = offsets[::3] if lens.height is None else np.array(eye.forward)
        facing = (normals * sights).sum(axis=1)
        if not facing.any():
            return "it is flat, and seen edge on"
        materials = (world.try_get(each, Material) for each in _with_meshes(world, entity))
        if (facing >= 0).all() and not any(m and m.double_sided for m in materials):
            return "the camera sees only the backs of its faces, and it is not double_sided"
    at = lens.project(eye, box.center, (width, height))
    if at and 0 <= at[0] < width and 0 <= at[1] < height and (front := ids[int(at[1]), int(at[0])]):
        return f"it is covered by {_called(world, int(front))}"
    return "it covers no pixel: it is thin, cut out by its texture, or on a layer that is not seen"
