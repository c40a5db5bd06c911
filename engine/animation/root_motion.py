"""Taking a bone's travel over the ground out of a clip, and moving the entity by it."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np
from pyglm import glm

from engine.animation.playback import GAIN, PACE, SPEED, TIME, WEIGHT, laps_and_times
from engine.animation.targets import ClipBinding, ClipTargets
from engine.geometry.arrays import Floats, Ints
from engine.geometry.rotations import compose, rotate
from engine.model.clip import Clip
from engine.model.curves import CurvePool, Curves
from engine.model.sampler import CurveSampler, sample_tracks
from engine.model.track import Track
from engine.scene.movers import Movers
from engine.scene.scene import Scene
from engine.scene.transform import world_matrix

_GROUND = np.diag([1.0, 0.0, 1.0])


def bind_in_place(targets: ClipTargets, clip: Clip, bone: str | bool) -> ClipBinding:
    """Bind a clip without the travel of a bone; given True, of the highest one that moves."""
    found = _travelling(targets, clip, bone)
    if found is None:
        return targets.bind(clip)
    node, track = found
    above = targets.lineage(node)[:0:-1]
    matrices = compose(*(column[above] for column in targets.pose))[:, :3, :3]
    to_entity = functools.reduce(np.matmul, matrices, np.eye(3))
    offsets = track.values.astype(np.float64)
    points = offsets[:, 1] if track.interpolation == "cubic" else offsets
    points -= points[0].copy()
    path = offsets @ (_GROUND @ to_entity).T
    stay = track.values - path @ np.linalg.pinv(to_entity).T
    pinned = Track(track.target, "position", track.times, stay, track.interpolation, track.node)
    binding = targets.bind(Clip(clip.name, [pinned if t is track else t for t in clip.tracks]))
    travel = Track("", "position", track.times, path, track.interpolation)
    binding.travel = Curves([travel])
    binding.stride = tuple(sample_tracks([travel], np.array([clip.duration]))[0][0].tolist())
    return binding


def _travelling(targets: ClipTargets, clip: Clip, bone: str | bool) -> tuple[int, Track] | None:
    tracks = {}
    for track in clip.tracks:
        points = track.values[:, 1] if track.interpolation == "cubic" else track.values
        node = targets.node_of(track)
        if track.property == "position" and node is not None and (points != points[0]).any():
            tracks[node] = track
    if isinstance(bone, str):
        node = next(iter(targets.called(bone)), None)
    else:
        node = min(tracks, key=lambda n: len(targets.lineage(n)), default=None)
    if node is None or node not in tracks or node == targets.root:
        return None
    return node, tracks[node]


class RootMotion:
    """Moves entities by their clips' travel. A `PoseBatch` makes one if any of its clips travel."""

    def __init__(
        self, pool: CurvePool, bindings: Sequence[ClipBinding], rows: Ints, moves: Ints
    ) -> None:
        """`rows` has each playback's entity in the tree, and `moves` whether to move it."""
        paths = [binding.travel for binding in bindings if binding.travel]
        self._sampler = CurveSampler(pool, paths, [path.channels for path in paths])
        self._strides = np.array([binding.stride for binding in bindings]).T
        self._rows, self._moves = rows, moves.nonzero()[0]

    def _distance(self, clocks: Floats, numbers: Floats) -> Floats:
        laps, times = laps_and_times(clocks, numbers)
        distance: Floats = laps * self._strides
        for group, values in zip(self._sampler.groups, self._sampler.sample(times), strict=True):
            distance[:, group.members] += values
        return distance

    def move(self, scene: Scene, numbers: Floats, dt: float) -> Floats:
        """Give the (3, n) travel of the step just taken, in the space of each entity's parent."""
        tree = scene.graph.tree
        before = numbers[TIME] - numbers[SPEED] * numbers[PACE] * dt
        own = self._distance(numbers[TIME], numbers) - self._distance(before, numbers)
        own *= numbers[WEIGHT] * numbers[GAIN]
        travel = rotate(tree.rotation.take(self._rows, 0), own.T * tree.scale.take(self._rows, 0))
        if dt:
            rows, offsets = self._rows[self._moves], travel[self._moves]
            free = np.ones(len(rows), bool)
            entities, movers = tree.entity[rows].tolist(), scene.resource(Movers)
            for index in [index for index, entity in enumerate(entities) if entity in movers]:
                to_world = glm.mat3(world_matrix(tree.cells, tree.parent[rows[index]]))
                movers[entities[index]](to_world * glm.vec3(offsets[index].tolist()))
                free[index] = False
            np.add.at(tree.position, rows[free], offsets[free])
            tree.dirty[rows[free]] = True
        return travel.T
