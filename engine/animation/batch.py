"""Posing many animators at once."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from engine.animation.blending import ChannelBlender
from engine.animation.playback import (
    GAIN,
    TIME,
    TRAVEL,
    WEIGHT,
    Playheads,
    laps_and_times,
)
from engine.animation.properties import AnimatedProperty
from engine.animation.rig import AnimationRig
from engine.animation.root_motion import RootMotion, TravelShares
from engine.animation.stack import BoundPlayback
from engine.geometry.arrays import Floats, Ints, put_rows
from engine.model.curves import POSITION, PROPERTIES, ROTATION, SLOT, WEIGHTS, WIDTHS, CurvePool
from engine.model.sampler import CurveSampler
from engine.scene.scene import Scene


class _Output:
    """Slots of one property, and the (n, width) values that they were last given."""

    def __init__(self, what: int, slots: Ints, places: Ints, constant: bool = False) -> None:
        self.what, self.slots, self.constant = what, slots, constant
        self.places = places.take(slots)
        self.values: Floats = np.zeros((len(slots), WIDTHS[what]), np.float32)

    def fill(self, lanes: Floats) -> None:
        for axis, lane in enumerate(lanes):
            self.values[:, axis] = lane

    def write(self, scene: Scene, if_changed: bool) -> None:
        """With `if_changed`, rows that have their values already are not marked as moved."""
        tree, places, values = scene.graph.tree, self.places, self.values
        if self.what == WEIGHTS:
            there = places >= 0
            scene.graph.deformers.weights[places[there]] = values[there, 0]
            return
        column = getattr(tree, PROPERTIES[self.what])
        if if_changed:
            differs = column.take(places, axis=0) != values
            if not differs.any():
                return
            changed = differs.ravel().nonzero()[0] // values.shape[1]
            places, values = places.take(changed), values.take(changed, axis=0)
        put_rows(column, places, values)
        tree.dirty[places] = True
        if self.what != POSITION:
            tree.turned[places] = True


class PoseBatch:
    """Poses many animators at once. The player makes it, and it lasts until one changes clips.

    Unless `blended`, each has one playback at full weight, whose samples are its pose.
    """

    def __init__(
        self, scene: Scene, pool: CurvePool, bound: Sequence[BoundPlayback], blended: bool
    ) -> None:
        self._scene, self.bound = scene, bound
        self.columns = np.array([each.playback.column for each in bound])
        self.marks = {clip: dict(clip.marks) for clip in {v.playback.clip for v in bound}}
        bindings = [each.binding for each in bound]
        sampler = CurveSampler(pool, [b.curves for b in bindings], [b.channels for b in bindings])
        self._sampler = sampler
        self._rigs: dict[AnimationRig, int] = {}  # Each one's first slot among those of all.
        count = 0
        for each in bound:
            if each.rig not in self._rigs:
                self._rigs[each.rig], count = count, count + len(each.rig.places)
        self._sizes = [len(rig.places) for rig in self._rigs]  # A rig may gain slots later.
        firsts = np.array([self._rigs[each.rig] for each in bound])
        slots = sampler.channels[SLOT] + firsts.take(sampler.owners)
        places = np.concatenate([rig.places for rig in self._rigs])
        self._blenders: list[tuple[ChannelBlender, list[int]]] = []  # Each with its groups.
        if blended:
            self._outputs = self._make_blenders(slots, places)
        else:
            self._outputs = [
                _Output(g.property, slots.take(g.members), places, g.constants is not None)
                for g in sampler.groups
            ]
        self._morphed = [output for output in self._outputs if output.what == WEIGHTS]
        self._properties = self._find_properties()
        self._layout = -1
        self._posed_for = b""
        self._travelling = [index for index, b in enumerate(bindings) if b.travel]
        if self._travelling:
            rows = np.array([bound[index].rig.rows[-1] for index in self._travelling])
            moves = np.array([bound[index].moves for index in self._travelling])
            self._root_motion = RootMotion(pool, [b for b in bindings if b.travel], rows, moves)
            self._shares = TravelShares(bound, self._travelling)

    def _make_blenders(self, slots: Ints, places: Ints) -> list[_Output]:
        groups, owners = self._sampler.groups, self._sampler.owners
        rest = np.concatenate([rig.rest for rig in self._rigs])
        seats = np.array([[v.layer for v in self.bound], [v.rank for v in self.bound]])
        gains = np.concatenate([v.rig.targets.gains(v.binding, v.mask) for v in self.bound])
        additive = np.array([each.additive for each in self.bound])
        first_frame = self._sampler.sample(np.zeros(len(additive))) if additive.any() else []
        outputs = []
        for what in sorted({group.property for group in groups}):
            taken = [index for index, group in enumerate(groups) if group.property == what]
            own = np.concatenate([groups[index].members for index in taken])
            at_rest = rest[:, : WIDTHS[what]]
            blender = ChannelBlender(
                slots[own], owners[own], gains[own], seats, at_rest, what == ROTATION
            )
            if first_frame:
                poses = np.array([not len(each.binding.curves.timelines) for each in self.bound])
                firsts = np.concatenate([first_frame[index] for index in taken], axis=1)
                blender.make_additive(additive, firsts, poses)
            self._blenders.append((blender, taken))
            outputs.append(_Output(what, blender.slots, places))
        return outputs

    def _find_properties(self) -> list[tuple[AnimatedProperty, list[tuple[_Output, int]]]]:
        """Each with where its numbers are: those that are constant are sampled apart."""
        found = [
            (p, own, first) for r, first in self._rigs.items() for own, p in r.properties.items()
        ]
        outputs = self._morphed if found else []
        at = {slot: (o, i) for o in outputs for i, slot in enumerate(o.slots.tolist())}
        return [(each, [at[first + slot] for slot in own]) for each, own, first in found]

    def travel(self, heads: Playheads, numbers: Floats, dt: float) -> None:
        """Apply the root motion of a step that has just been taken."""
        if own := self._travelling:
            shares = self._shares.of(numbers[WEIGHT] * numbers[GAIN])
            travel = self._root_motion.move(self._scene, numbers[:, own], shares, dt)
            heads.numbers[TRAVEL, self.columns[own]] = travel

    def pose(self, numbers: Floats | None) -> None:
        """Write the pose for these playheads; given None, the same as last time."""
        sampled = numbers is not None and self._sample(numbers)
        if self._morphed:
            self._find_weights()
        for output in self._outputs:
            output.write(self._scene, if_changed=output.constant or not sampled)
        for each, places in self._properties:
            each.write(np.array([output.values[index, 0] for output, index in places]))

    def _sample(self, numbers: Floats) -> bool:
        times = laps_and_times(numbers[TIME], numbers)[1]
        weights = (numbers[WEIGHT] * numbers[GAIN]).astype(np.float32)
        before, self._posed_for = self._posed_for, times.tobytes() + weights.tobytes()
        if before == self._posed_for:
            return False
        values = self._sampler.sample(times)
        if self._blenders:
            values = [
                blender.mix(np.concatenate([values[index] for index in taken], axis=1), weights)
                for blender, taken in self._blenders
            ]
        for output, lanes in zip(self._outputs, values, strict=True):
            if not (before and output.constant):
                output.fill(lanes)
        return True

    def _find_weights(self) -> None:
        deformers = self._scene.graph.deformers
        deformers.lay_out()
        if self._layout != deformers.layout:
            self._layout = deformers.layout
            places = np.concatenate(
                [r.weight_places()[:n] for r, n in zip(self._rigs, self._sizes, strict=True)]
            )
            for output in self._morphed:
                output.places = places.take(output.slots)
