"""Clips as tables that are quick to sample.

A channel is one animated position, rotation, scale or lone number. Its keys cut time into
segments, with a held one before the first key and another after the last. Tables have a column
for each segment and a row for each coefficient, so that sampling works on long contiguous rows.
"""

from __future__ import annotations

import weakref
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.geometry.arrays import Floats, Ints
from engine.model.track import Track

PROPERTIES = ("position", "rotation", "scale", "weights")
POSITION, ROTATION, SCALE, WEIGHTS = range(4)
WIDTHS = (3, 4, 3, 1)
CONSTANT, LINEAR, CUBIC = range(3)
METHODS = 3  # A channel's kind is `METHODS * property + method`.
KEYS, SPANS = 12, 13  # Tables of times, numbered after the kinds.
# The rows of a `channels` array. SLOT is there once the clip is bound to a rig.
KIND, TIMELINE, SHIFT, SLOT = range(4)


def property_number(track: Track) -> int:
    """Whatever is not part of a transform is sampled as morph weights are, a number at a time."""
    return PROPERTIES.index(track.property) if track.property in PROPERTIES else WEIGHTS


def search_keys(timelines: Ints, times: Floats) -> Ints:
    """Integers that sort as (timeline, time) does, so that one search serves every timeline.

    The bits of float32 numbers that are not negative sort as the numbers do.
    """
    bits = np.abs(times).astype(np.float32, copy=False).view(np.int32)
    return np.asarray((timelines << 32) | bits)


class Curves:
    """One clip's tables. Tracks with the same key times share a timeline."""

    def __init__(self, tracks: Sequence[Track]) -> None:
        timelines: dict[bytes, tuple[int, int]] = {}  # Its number and its first segment.
        spans: list[Floats] = []
        ends: dict[int, list[Floats]] = {}
        sizes = dict.fromkeys([*range(KEYS), SPANS], 0)
        channels = []
        self.sources: list[tuple[int, int]] = []  # Each channel's track, and place in its row.
        for number, track in enumerate(tracks):
            for part, (method, segments) in enumerate(_channels(track)):
                kind = METHODS * property_number(track) + method
                timeline = first = 0
                if method != CONSTANT:
                    if (times := track.times.tobytes()) not in timelines:
                        timelines[times] = len(spans), sizes[SPANS]
                        spans.append(_spans(track.times))
                        sizes[SPANS] += len(track.times) + 1
                    timeline, first = timelines[times]
                channels.append((kind, timeline, sizes[kind] - first))
                self.sources.append((number, part))
                ends.setdefault(kind, []).append(segments)
                sizes[kind] += len(segments)
        self.channels: Ints = np.array(channels, np.intp).reshape(-1, 3).T
        self.timelines: Ints = np.array([first for _, first in timelines.values()], np.int64)
        self.tables: dict[int, NDArray[Any]] = {
            kind: _table(kind, np.concatenate(parts, dtype=np.float64))
            for kind, parts in ends.items()
        }
        if spans:
            self.tables[SPANS] = np.concatenate(spans, axis=1)
            owners = np.repeat(self.timelines, [span.shape[1] for span in spans])
            self.tables[KEYS] = search_keys(owners, self.tables[SPANS][0])[None]


def _spans(times: Floats) -> Floats:
    """(2, keys + 1): each segment's start and length. Held segments never end."""
    spans = np.full((2, len(times) + 1), np.inf, np.float32)
    spans[0, 0], spans[0, 1:], spans[1, 1:-1] = 0, times, np.diff(times)
    return spans


def _channels(track: Track) -> Iterator[tuple[int, Floats]]:
    """Each channel's method and its (segments, controls, width) values."""
    split = property_number(track) == WEIGHTS
    for values in np.moveaxis(track.values[..., None], -2, 0) if split else [track.values]:
        if track.interpolation == "cubic":
            yield CUBIC, _hermite(track.times, values)
        elif (values == values[0]).all():
            yield CONSTANT, values[:1, None]
        else:
            segments = np.concatenate([values[:1], values])[:, None].repeat(2, axis=1)
            if track.interpolation == "linear":
                segments[1:-1, 1] = values[1:]
            yield LINEAR, segments


def _hermite(times: Floats, keys: Floats) -> Floats:
    """Powers of the fraction, lowest first, of glTF's cubic spline (specification, C.5)."""
    arriving, values, leaving = keys.astype(np.float64).swapaxes(0, 1)
    lengths = np.diff(times)[:, None]
    rise, out, into = np.diff(values, axis=0), leaving[:-1] * lengths, arriving[1:] * lengths
    powers = np.zeros((len(times) + 1, 4, values.shape[1]))
    powers[0, 0], powers[1:, 0] = values[0], values
    powers[1:-1, 1:] = np.stack([out, 3 * rise - 2 * out - into, out + into - 2 * rise], axis=1)
    return powers


def _table(kind: int, segments: Floats) -> Floats:
    lanes = segments.transpose(1, 2, 0)  # (controls, width, segments)
    if kind == METHODS * ROTATION + LINEAR:
        return _arcs(*lanes).astype(np.float32, order="C")
    if kind % METHODS == LINEAR:
        lanes[1] -= lanes[0]
    with np.errstate(over="ignore"):
        return lanes.reshape(-1, len(segments)).astype(np.float32, order="C")


def _arcs(start: Floats, end: Floats) -> Floats:
    """Slerp as `start * cos(f * angle) + across * sin(f * angle)`: 4 + 4 + 1 rows."""
    cosine = (start * end).sum(axis=0)
    across = (end - start * cosine / (start * start).sum(axis=0)) * np.where(cosine < 0, -1, 1)
    sine = np.linalg.norm(across, axis=0)
    return np.vstack([start, across / np.maximum(sine, 1e-12), np.arctan2(sine, abs(cosine))])


class CurvePool:
    """The tables of many clips, end to end, so that any mix of them is sampled at once."""

    def __init__(self) -> None:
        self.tables: dict[int, NDArray[Any]] = {}
        self._sizes: Ints = np.zeros(SPANS + 1, np.int64)
        self._starts: weakref.WeakKeyDictionary[Curves, Ints] = weakref.WeakKeyDictionary()

    @property
    def size(self) -> int:
        return int(self._sizes.sum())

    def starts(self, curves: Curves) -> Ints:
        """The column at which a clip begins in each table. It is added if need be."""
        starts = self._starts.get(curves)
        if starts is None:
            starts = self._starts[curves] = self._sizes.copy()
            for kind, table in curves.tables.items():
                self._append(kind, table + (starts[KEYS] << 32) if kind == KEYS else table)
        return starts

    def _append(self, kind: int, columns: NDArray[Any]) -> None:
        start = self._sizes[kind]
        stop = self._sizes[kind] = start + columns.shape[1]
        table = self.tables.get(kind, columns[:, :0])
        if stop > table.shape[1]:
            table = self.tables[kind] = np.pad(table[:, :start], ((0, 0), (0, 2 * stop - start)))
        table[:, start:stop] = columns

    @property
    def keys(self) -> Ints:
        return self.tables[KEYS][0, : self._sizes[KEYS]]
