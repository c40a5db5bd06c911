"""Sampling the channels of any number of clips, each at its own time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.geometry.arrays import Floats, Ints
from engine.model import curves as c
from engine.model.track import Track


@dataclass
class ChannelGroup:
    """A sampler's channels that have one property and one way of interpolating."""

    kind: int
    members: Ints  # Places among all of the sampler's channels.
    timelines: Ints
    shifts: Ints  # From a timeline's segment to the channel's column.
    constants: Floats | None

    @property
    def property(self) -> int:
        return self.kind // c.METHODS


class CurveSampler:
    """Samples a fixed list of clips, given as each one's curves and the channels it uses."""

    def __init__(
        self, pool: c.CurvePool, curves: Sequence[c.Curves], channels: Sequence[Ints]
    ) -> None:
        self._pool = pool
        distinct = {one: index for index, one in enumerate(dict.fromkeys(curves))}
        starts = np.array([pool.starts(one) for one in distinct])[[distinct[x] for x in curves]]
        numbers = np.arange(len(curves))
        counts = np.array([len(one.timelines) for one in curves])
        self._clocks = numbers.repeat(counts)  # The playback of each timeline.
        self._timelines = np.concatenate([one.timelines for one in curves])
        self._timelines += starts[self._clocks, c.KEYS]
        self.channels: Ints = np.concatenate(channels, axis=1)
        self.owners: Ints = numbers.repeat([part.shape[1] for part in channels])
        first_timelines = counts.cumsum() - counts
        self.groups: list[ChannelGroup] = []
        kinds = self.channels[c.KIND]
        for kind in np.bincount(kinds).nonzero()[0].tolist():
            members = (kinds == kind).nonzero()[0]
            owners = self.owners.take(members)
            timelines = self.channels[c.TIMELINE].take(members) + first_timelines.take(owners)
            shifts = self.channels[c.SHIFT].take(members) + starts[:, kind].take(owners)
            constants = None
            if kind % c.METHODS == c.CONSTANT:
                constants = pool.tables[kind].take(shifts, axis=1)
            else:
                shifts -= starts[:, c.KEYS].take(owners)
            self.groups.append(ChannelGroup(kind, members, timelines, shifts, constants))

    def sample(self, times: Floats) -> list[Floats]:
        """Each group's (width, channels) values, given seconds into each playback's clip."""
        if len(self._clocks):
            segments, fractions = self._locate(times)
        values = []
        for group in self.groups:
            if group.constants is not None:
                values.append(group.constants)
                continue
            columns = segments.take(group.timelines) + group.shifts
            coefficients = self._pool.tables[group.kind].take(columns, axis=1)
            values.append(_evaluate(group.kind, coefficients, fractions.take(group.timelines)))
        return values

    def _locate(self, times: Floats) -> tuple[Ints, Floats]:
        """Each timeline's segment, and how far through it the time is."""
        # Rounded as the keys were, so that a time typed as 0.1 is on a key at 0.1.
        times = times.astype(np.float32).take(self._clocks)
        wanted = c.search_keys(self._timelines, times)
        segments = self._pool.keys.searchsorted(wanted, "right") - 1
        starts, lengths = self._pool.tables[c.SPANS].take(segments, axis=1)
        return segments, (times - starts) / lengths


def sample_tracks(tracks: Sequence[Track], times: Floats) -> list[Floats]:
    """The (times, width) values of each of some position, rotation and scale tracks."""
    curves = c.Curves(tracks)
    sampler = CurveSampler(c.CurvePool(), [curves] * len(times), [curves.channels] * len(times))
    values = np.zeros((len(times) * len(tracks), 4), np.float32)
    for group, lanes in zip(sampler.groups, sampler.sample(times), strict=True):
        values[group.members, : len(lanes)] = lanes.T
    return [values[n :: len(tracks), : track.values.shape[-1]] for n, track in enumerate(tracks)]


def _evaluate(kind: int, coefficients: Floats, fractions: Floats) -> Floats:
    what, method = divmod(kind, c.METHODS)
    if what == c.ROTATION and method == c.LINEAR:
        start, across, angles = coefficients[:4], coefficients[4:8], coefficients[8] * fractions
        start *= np.cos(angles)
        across *= np.sin(angles)
        start += across
        return start
    powers = coefficients.reshape(-1, c.WIDTHS[what], len(fractions))
    values: Floats = powers[-1]
    for lower in powers[-2::-1]:
        values *= fractions
        values += lower
    return _unit(values) if what == c.ROTATION else values


def _unit(rotations: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("in,in->n", rotations, rotations))
    if not lengths.all():
        rotations[3, lengths == 0] = lengths[lengths == 0] = 1
    rotations /= lengths
    return rotations


def slerp(start: Floats, end: Floats, fractions: Floats) -> Floats:
    """The shorter arc between (4, n) unit quaternions."""
    cosines = np.einsum("in,in->n", start, end)
    # The least angle keeps the sines from vanishing; so near, the arc is a line anyway.
    angles = np.arccos(np.minimum(np.abs(cosines), np.float32(0.999999)))
    swept = angles * fractions
    return _unit(start * np.sin(angles - swept) + end * np.copysign(np.sin(swept), cosines))
