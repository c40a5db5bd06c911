"""A world's animators, sorted into batches."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from engine.animation.batch import Batch, Voice
from engine.animation.curves import Pool
from engine.animation.events import ClipEnded, MarkPassed
from engine.animation.playback import TRAVEL, Playheads
from engine.scene.scene import Scene

if TYPE_CHECKING:
    from engine.animation.animator import Animator

_SHARD = 1024  # Playheads. It bounds what is rebuilt when one animator changes clips.
_SMALL_POOL = 1 << 18  # Segments.


class _Key(NamedTuple):
    moving: bool
    blended: bool
    shard: int


class Player:
    """Knows only the animators that have a clip, so that the rest cost nothing."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.heads = Playheads()
        self.changed: dict[Animator, None] = {}
        self._keys: dict[Animator, _Key] = {}
        self._members: dict[_Key, dict[Animator, list[Voice]]] = {}
        self._batches: dict[_Key, Batch] = {}
        self._woken: set[_Key] = set()  # Batches to sample even if they stand still.
        self._pool, self._pool_limit = Pool(), _SMALL_POOL

    def forget(self, animator: Animator) -> None:
        self.changed.pop(animator, None)
        if key := self._keys.pop(animator, None):
            self._batches.pop(key, None)
            del self._members[key][animator]
            if not self._members[key]:
                del self._members[key]

    def _file(self, animator: Animator) -> None:
        voices = animator._voices()
        if not voices:
            self.forget(animator)
            return
        first, old = voices[0].playback, self._keys.get(animator)
        alone = len(voices) == 1 and voices[0].mask is None and not first.fade
        key = _Key(
            any(voice.playback.moving for voice in voices),
            not (alone and first.weight == first.gain == 1),
            old.shard if old else first.column // _SHARD,
        )
        for voice in voices:
            self.heads.numbers[TRAVEL, voice.playback.column] = 0
        if key != old or voices != self._members[key][animator]:
            self.forget(animator)
            self._keys[animator] = key
            self._members.setdefault(key, {})[animator] = voices
            self._batches.pop(key, None)
        self._woken.add(key)

    def _regroup(self) -> None:
        for animator in list(self.changed):
            self._file(animator)
            self.changed.pop(animator, None)
        if overfull := self._pool.size > self._pool_limit:  # Sheds clips that are played no more.
            self._pool, self._batches = Pool(), {}
        for key, members in self._members.items():
            if key not in self._batches:
                voices = [voice for voices in members.values() for voice in voices]
                self._batches[key] = Batch(self.scene, self._pool, voices, key.blended)
                self._woken.add(key)
        if overfull:
            self._pool_limit = max(_SMALL_POOL, 2 * self._pool.size)

    def step(self, dt: float) -> list[object]:
        """Advance and pose every animator. Gives the events to emit."""
        if not (self._members or self.changed):
            return []
        self._regroup()
        due: list[Voice] = []
        for key, batch in sorted(self._batches.items()):
            if not (key.moving or key in self._woken):
                batch.pose(None)
                continue
            if any(clip.marks != marks for clip, marks in batch.marks.items()):
                batch.marks = {clip: dict(clip.marks) for clip in batch.marks}
                for voice in batch.voices:
                    voice.playback.arm()
            numbers, places = self.heads.advance(batch.columns, dt)
            batch.travel(self.heads, numbers, dt)
            batch.pose(numbers)
            due += [batch.voices[place] for place in places.tolist()]
        self._woken.clear()
        return list(self._report(due))

    def _report(self, due: list[Voice]) -> Iterator[object]:
        due.sort(key=lambda voice: (voice.animator._entity, voice.layer, voice.rank))
        for voice in due:
            playback, entity = voice.playback, voice.animator._entity
            marks, ended = playback.report()
            if playback.goal:
                layer = voice.animator._layers()[voice.layer].name
                yield from (MarkPassed(entity, playback.name, mark, layer) for mark in marks)
                if ended:
                    yield ClipEnded(entity, playback.name, layer)
        for animator in dict.fromkeys(voice.animator for voice in due):
            animator._settle()
