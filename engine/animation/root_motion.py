"""Moving entities by the travel that was taken out of their clips."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from pyglm import glm

from engine.animation.playback import PACE, SPEED, TIME, laps_and_times
from engine.animation.stack import BoundPlayback
from engine.animation.targets import ClipBinding
from engine.geometry.arrays import Floats, Ints
from engine.geometry.rotations import rotate
from engine.model.curves import SLOT, CurvePool
from engine.model.sampler import CurveSampler
from engine.scene.movers import Movers
from engine.scene.scene import Scene
from engine.scene.transform import world_matrix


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

    def move(self, scene: Scene, numbers: Floats, shares: Floats, dt: float) -> Floats:
        """Give the (3, n) travel of the step just taken, in the space of each entity's parent."""
        tree = scene.graph.tree
        before = numbers[TIME] - numbers[SPEED] * numbers[PACE] * dt
        own = self._distance(numbers[TIME], numbers) - self._distance(before, numbers)
        own *= shares
        travel = rotate(tree.rotation.take(self._rows, 0), own.T * tree.scale.take(self._rows, 0))
        if dt:
            rows, offsets = self._rows[self._moves], travel[self._moves]
            free = np.ones(len(rows), bool)
            entities, movers = tree.entity[rows].tolist(), scene.resource(Movers)
            for index in [index for index, entity in enumerate(entities) if entity in movers]:
                to_world = glm.mat3(world_matrix(tree.cells, tree.cells.parent[rows[index]]))
                movers[entities[index]](to_world * glm.vec3(offsets[index].tolist()))
                free[index] = False
            np.add.at(tree.position, rows[free], offsets[free])
            tree.dirty[rows[free]] = True
        return travel.T


class TravelShares:
    """How much of each playback's travel counts: the share that it has in its bone's pose.

    A `PoseBatch` makes one beside its `RootMotion`.
    """

    def __init__(self, bound: Sequence[BoundPlayback], travelling: Sequence[int]) -> None:
        self._travelling = travelling
        self._gains = np.array([_gain(bound[i], bound[i].binding.travelling) for i in travelling])
        layers: dict[tuple[int, int], int] = {}  # A number for each layer over each traveller.
        covers: list[tuple[int, int, float]] = []  # That number, a playback in it, and its gain.
        for traveller, index in enumerate(travelling):
            own = bound[index]
            for above in range(index + 1, len(bound)):  # Those of one animator are together.
                if (other := bound[above]).stack is not own.stack:
                    break
                if other.layer > own.layer and not other.additive:
                    layer = layers.setdefault((traveller, other.layer), len(layers))
                    covers.append((layer, above, _gain(other, own.binding.travelling)))
        self._covered = np.array([traveller for traveller, _ in layers], np.intp)
        self._layers, self._covers, self._cover_gains = np.array(covers).reshape(-1, 3).T

    def of(self, weights: Floats) -> Floats:
        """By traveller, given the weight of each of the batch's playbacks."""
        shares: Floats = weights[self._travelling] * self._gains
        if len(self._covered):
            taken = weights[self._covers.astype(np.intp)] * self._cover_gains
            np.multiply.at(
                shares, self._covered, 1 - np.bincount(self._layers.astype(np.intp), taken)
            )
        return shares


def _gain(bound: BoundPlayback, node: int) -> float:
    """What a playback's mask lets it do to a node; 0 if it does not move that node."""
    if bound.mask is None and bound.binding.travel and bound.binding.travelling == node:
        return 1.0
    targets, binding = bound.rig.targets, bound.binding
    own = targets.nodes[binding.channels[SLOT]] == node
    return float(targets.gains(binding, bound.mask)[own].max(initial=0))
