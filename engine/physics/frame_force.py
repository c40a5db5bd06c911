"""Turning a force that is applied once a frame into one for each fixed step.

Outside `FIXED`, Transforms are up to a step behind. A force that is worked out from them, such as
a spring's, would act that much too late, and add energy. So while a force changes smoothly, each
step takes the value that its trend leads to. One that is steady, or jumps, acts as it was given.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from itertools import pairwise

from pyglm import glm

from engine.physics.values import Triple

_SAMPLES = 4
_ROUGHEST = 0.3  # A jump scores 1 or more, and a wave of ten samples or more less than this.
# A quick wave looks smooth at its crests. Carrying it on there would make controllers unstable.
_DOUBT = 2
_STEADY = 1e-9  # A change of this part of a force is rounding.


@dataclass(slots=True)
class ForceSample:
    """What one frame applied, or the mean of the frames before one step."""

    time: float  # Of the poses that were on show.
    lag: float  # Seconds from those to the poses that the coming step starts from.
    share: float  # How long it lasts, in fixed steps.
    value: Triple


@dataclass(slots=True)
class FrameForce:
    """The force, or the torque, that systems outside `FIXED` have lately put on one body.

    A RigidBody gets one at the first such call, and it is saved with the body.
    """

    frame: int = 0  # The clock's count of steps at the last call.
    waiting: list[ForceSample] = field(default_factory=list)  # One for each frame.
    past: list[ForceSample] = field(default_factory=list)  # One for each of the last few steps.
    owed: float = 0.0  # Steps that it has been given for, less those that it has acted for.
    doubt: int = 0  # Smooth samples still to come before its trend is trusted again.

    def add(self, frame: int, sample: ForceSample) -> None:
        """Take in one call."""
        if not 0 <= frame - self.frame <= 1:  # It let go, so there is no trend.
            self.past, self.owed, self.doubt = [], 0.0, 0
        self.frame = frame
        if self.waiting and (last := self.waiting[-1]).time == sample.time:
            more = glm.dvec3(sample.value) * (sample.share / last.share)
            last.value = (more + last.value).to_tuple()
        elif sample.share:
            self.waiting.append(sample)

    def lasts_into(self, frame: int) -> bool:
        """Whether it acts in that frame's fixed steps."""
        return bool(self.waiting or (self.past and frame - self.frame <= 1))

    def next_step(self, dt: float) -> glm.dvec3:
        """Its value for the coming step."""
        if fresh := bool(self.waiting):
            self.past, self.waiting = [*self.past[1 - _SAMPLES :], _mean(self.waiting)], []
            self.owed += self.past[-1].share
        else:
            self.past[-1].lag += dt
        values = [glm.dvec3(sample.value) for sample in self.past]
        spans = [end.time - start.time for start, end in pairwise(self.past)]
        known = len(values) == _SAMPLES and min(spans) >= 1e-9
        if known and fresh:
            self.doubt = max(self.doubt - 1, 0) if _changes_smoothly(values, spans) else _DOUBT
        if self.doubt or not known:
            share, self.owed = max(self.owed, 0.0), min(self.owed, 0.0)
            return values[-1] * share
        self.owed -= 1
        # Through a long frame, a trend is trusted only as far ahead as it goes back.
        now = self.past[-1].time + min(self.past[-1].lag, sum(spans))
        weights = _weights([now - sample.time for sample in self.past])
        return sum((v * w for v, w in zip(values, weights, strict=True)), glm.dvec3())


def _mean(frames: list[ForceSample]) -> ForceSample:
    if len(frames) == 1:
        return frames[0]
    share = sum(each.share for each in frames)
    total = sum((glm.dvec3(each.value) * each.share for each in frames), glm.dvec3())
    time = sum(each.time * each.share for each in frames) / share
    lag = sum(each.lag * each.share for each in frames) / share
    return ForceSample(time, lag, share, (total / share).to_tuple())


def _changes_smoothly(values: list[glm.dvec3], spans: list[float]) -> bool:
    """Whether values, `spans` seconds apart, have a last slope that the others foretell."""
    first, second, third = slopes = [(values[i + 1] - values[i]) / spans[i] for i in range(3)]
    expected = second + (second - first) * (spans[1] + spans[2]) / (spans[0] + spans[1])
    rounding = _STEADY * glm.length(values[-1]) / min(spans)
    return glm.distance(third, expected) + rounding < _ROUGHEST * sum(map(glm.length, slopes))


def _weights(ages: list[float]) -> list[float]:
    """The mix of samples of these ages that has the phase which a sine wave has now.

    It is an error of phase that adds or removes energy. That error is the sum of each weight times
    sin(frequency * age), and these weights cancel the first, third and fifth powers in it.
    """
    raw = [1 / (a * math.prod(a * a - b * b for b in ages if b != a)) for a in ages]
    return [weight / sum(raw) for weight in raw]
