"""One clip being played, as a column of numbers that are advanced in bulk."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from engine.animation.targets import ClipBinding
from engine.geometry.arrays import Floats, Ints
from engine.model.clip import Clip

# TIME runs on past the end of a looping clip. Reaching LOW or HIGH means a mark or the end.
# WEIGHT moves to GOAL in FADE seconds. GAIN is the layer's weight; PACE is 0 while it is paused.
TIME, WEIGHT, FADE, GOAL, SPEED, PACE, GAIN, DURATION, LAP_RATE, LOW, HIGH = range(11)
TRAVEL = slice(11, 14)  # Root motion in the last step.
_SLACK = 1e-6  # Seconds. Rounding in a sum of steps must not make anything a step late.
MOST_LAPS = 1000  # Whose marks are reported in one step.


class Playheads:
    """The clocks and weights of a world's playbacks: a row for each field, a column for each."""

    def __init__(self) -> None:
        self.numbers: Floats = np.zeros((TRAVEL.stop, 0))
        self.free: list[int] = []

    def allocate(self) -> int:
        if not self.free:
            size = self.numbers.shape[1]
            self.numbers = np.pad(self.numbers, ((0, 0), (0, size + 4)))
            self.free = list(reversed(range(size, 2 * size + 4)))
        return self.free.pop()

    def advance(self, columns: Ints, dt: float) -> tuple[Floats, Ints]:
        """Move playbacks on. Gives their numbers, and the places of those that need attention."""
        numbers = self.numbers.take(columns, axis=1)
        times, fades, elapsed = numbers[TIME], numbers[FADE], numbers[PACE] * dt
        times += numbers[SPEED] * elapsed
        self.numbers[TIME][columns] = times
        due = (times >= numbers[HIGH]) | (times <= numbers[LOW])
        if fades.any():
            done = fades <= elapsed + _SLACK
            due |= done & (fades > 0)
            share = np.where(done, 1, elapsed / np.maximum(fades, _SLACK))
            numbers[WEIGHT] += (numbers[GOAL] - numbers[WEIGHT]) * share
            numbers[FADE] = np.where(done, 0, fades - elapsed)
            self.numbers[WEIGHT : FADE + 1, columns] = numbers[WEIGHT : FADE + 1]
        return numbers, due.nonzero()[0]


def laps_and_times(times: Floats, numbers: Floats) -> tuple[Floats, Floats]:
    """Running times as whole laps and seconds into the clip."""
    laps = np.floor((times + _SLACK) * numbers[LAP_RATE])
    return laps, np.minimum(np.maximum(times - laps * numbers[DURATION], 0), numbers[DURATION])


def _field(row: int) -> Any:
    def read(self: Playback) -> Any:
        return self.heads.numbers.item(row, self.column)

    def write(self: Playback, value: float) -> None:
        self.heads.numbers[row, self.column] = value

    return property(read, write)


class Playback:
    """One clip as one layer plays it, from `play` until it has faded out.

    Its numbers are a column of `Playheads`, which it holds until `release`.
    """

    clock: float = _field(TIME)
    weight: float = _field(WEIGHT)
    fade: float = _field(FADE)
    goal: float = _field(GOAL)
    speed: float = _field(SPEED)
    pace: float = _field(PACE)
    gain: float = _field(GAIN)
    duration: float = _field(DURATION)
    _lap_rate: float = _field(LAP_RATE)
    _low: float = _field(LOW)
    _high: float = _field(HIGH)

    def __init__(self, heads: Playheads, clip: Clip, name: str) -> None:
        self.heads, self.column = heads, heads.allocate()
        heads.numbers[:, self.column] = 0
        self.clip, self.name, self.duration = clip, name, clip.duration
        self.binding: ClipBinding | None = None
        self.loop = self.ended = False
        self.leaving = False  # Fading out, to be dropped.
        self.due: list[str] = []  # Marks right where it was put, yet to be reported.
        self._low, self._high = -math.inf, math.inf
        self._reported = 0.0  # The clock, when marks were last looked at.

    def move_to(self, heads: Playheads) -> None:
        column = heads.allocate()
        heads.numbers[:, column] = self.heads.numbers[:, self.column]
        self.release()
        self.heads, self.column = heads, column

    def release(self) -> None:
        self.heads.free.append(self.column)

    @property
    def time(self) -> float:
        """Seconds into the clip."""
        return float(laps_and_times(np.array(self.clock), self.heads.numbers[:, self.column])[1])

    @property
    def travel(self) -> Floats:
        """A view of the root motion of the last step."""
        return self.heads.numbers[TRAVEL, self.column]

    @property
    def moving(self) -> bool:
        return bool(self.pace and (self.fade or (self.speed and not self.ended)))

    def steer(self, loop: bool, speed: float) -> None:
        if loop == self.loop and speed == self.speed:
            return
        if loop != self.loop or self.ended:
            self.clock = self.time
            self.ended &= not loop and not self._can_go(speed)
        self.loop, self.speed = loop, speed
        self._lap_rate = 1 / self.duration if loop and self.duration else 0
        self.arm()

    def swap(self, clip: Clip) -> None:
        """Carry on in another clip, from the same time."""
        time = clip.duration if self.ended and self.speed > 0 else self.time
        self.clip, self.duration, self.clock = clip, clip.duration, min(time, clip.duration)
        self._lap_rate = 1 / self.duration if self.loop and self.duration else 0
        self.arm()

    def _can_go(self, speed: float) -> bool:
        return (speed > 0 and self.clock < self.duration) or (speed < 0 and self.clock > 0)

    def seek(self, time: float) -> None:
        if not 0 <= time <= self.duration:
            time = time % self.duration if self._lap_rate else min(max(time, 0), self.duration)
        self.clock, self.ended = time, False
        self.due = [name for name, at in self._marks() if abs(at - time) <= _SLACK]
        self.arm()

    def _marks(self) -> list[tuple[str, float]]:
        return [(name, min(max(at, 0), self.duration)) for name, at in self.clip.marks.items()]

    def _laps_passed(self, at: float, clock: float, way: float) -> int:
        """The last lap in which a mark is behind `clock`, counted in the direction of play."""
        beyond = way * (clock - at) + _SLACK
        return math.floor(beyond / self.duration) if self._lap_rate else -(beyond < 0)

    def arm(self) -> None:
        """Set the clock reading at which there will be something to report."""
        clock = self._reported = self.clock
        way = math.copysign(1, self.speed)
        ahead = [math.inf]  # Clock readings, times `way`.
        if self.speed and not self.ended:
            if self.due:
                ahead.append(-math.inf)
            if not self.loop:
                ahead.append(self.duration if way > 0 else 0)
            for _, at in self._marks():
                lap = self._laps_passed(at, clock, way) + 1
                if self._lap_rate or not lap:
                    ahead.append(way * at + lap * self.duration)
        alarm = min(ahead) - 2 * _SLACK  # Early is harmless: `report` decides.
        self._low, self._high = (-math.inf, alarm) if way > 0 else (-alarm, math.inf)

    def report(self) -> tuple[list[str], bool]:
        """The marks passed since the last report, in order, and whether it has just ended."""
        if self.ended or not self.speed:
            return [], False
        clock, way = self.clock, math.copysign(1, self.speed)
        passed = []
        for name, at in self._marks():
            first, last = (self._laps_passed(at, t, way) + 1 for t in (self._reported, clock))
            laps = range(max(first, last - MOST_LAPS), last)
            passed += [(way * at + lap * self.duration, lap, name) for lap in laps]
        marks, self.due = self.due + [name for *_, name in sorted(passed)], []
        end = self.duration if way > 0 else 0
        if not self.loop and way * (clock - end) + _SLACK >= 0:
            self.clock, self.ended = end, True
        self.arm()
        return marks, self.ended
