"""Blending the channels that share a slot."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.geometry.arrays import Floats, Ints
from engine.geometry.rotations import multiply
from engine.model.sampler import slerp


@dataclass
class _Pass:
    """At most one channel for each slot, all from the same layer."""

    layer: int
    channels: Ints
    owners: Ints
    gains: Floats
    slots: Ints | slice
    adds: Any = None  # By channel: whether its layer is additive...
    reference: Floats | None = None  # ...and (width, channels) values that would add nothing.


class ChannelBlender:
    """Blends one property for a `PoseBatch`, which makes it.

    Each layer's channels take their share of a slot from what is below.
    """

    def __init__(
        self, slots: Ints, owners: Ints, gains: Floats, seats: Ints, rest: Floats, turns: bool
    ) -> None:
        """`slots`, `owners` and `gains` are by channel, and `rest` is (all slots, width).

        `seats` is (2, playbacks): each one's layer, and its place in that layer.
        """
        self.slots, slots = np.unique(slots, return_inverse=True)
        self._rest = np.ascontiguousarray(rest[self.slots].T)
        self._turns = turns
        size = int(seats[1].max()) + 1
        numbers = (seats[0] * size + seats[1]).take(owners)
        self._passes = []
        for number in np.bincount(numbers).nonzero()[0].tolist():
            channels = (numbers == number).nonzero()[0]
            channels = channels[slots[channels].argsort(kind="stable")]
            where = slice(None) if len(channels) == len(self.slots) else slots[channels]
            self._passes.append(
                _Pass(number // size, channels, owners[channels], gains[channels], where)
            )

    def make_additive(self, additive: Ints, first_frame: Floats, poses: Ints) -> None:
        """`additive` and `poses` say, by playback, whether it is added, and is a single pose."""
        for step in self._passes:
            step.adds = additive.take(step.owners).astype(bool)
            if step.adds.any():
                firsts = first_frame.take(step.channels, axis=1)
                step.reference = np.where(
                    poses.take(step.owners), self._rest[:, step.slots], firsts
                )

    def _added(self, old: Floats, new: Floats, reference: Floats) -> Floats:
        if not self._turns:
            return old + new - reference
        change = multiply(reference.T * np.array([-1, -1, -1, 1], np.float32), new.T)
        return multiply(old.T, change).T

    def mix(self, values: Floats, weights: Floats) -> Floats:
        """(width, slots), from (width, channels) values and each playback's weight."""
        pose = self._rest.copy()
        for step, fractions in zip(self._passes, self._fractions(weights), strict=True):
            new = values.take(step.channels, axis=1)
            if step.reference is not None:
                new = np.where(
                    step.adds, self._added(pose[:, step.slots], new, step.reference), new
                )
            if fractions.min() < 0.99999:
                old = pose if isinstance(step.slots, slice) else pose.take(step.slots, axis=1)
                new = slerp(old, new, fractions) if self._turns else old + (new - old) * fractions
            for lane, new_lane in zip(pose, new, strict=True):
                lane[step.slots] = new_lane
        return pose

    def _fractions(self, weights: Floats) -> list[Floats]:
        """How far each pass moves the pose, so that it ends with its share after later ones."""
        fractions = []
        for _, passes in itertools.groupby(reversed(self._passes), lambda step: step.layer):
            left = np.ones(len(self.slots), np.float32)
            for step in passes:
                shares = weights.take(step.owners) * step.gains
                fractions.append(np.minimum(shares / np.maximum(left[step.slots], 1e-6), 1))
                left[step.slots] -= shares if step.reference is None else shares * ~step.adds
        return fractions[::-1]
