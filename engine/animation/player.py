"""A world's animators, sorted into batches."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from engine.animation.batch import PoseBatch
from engine.animation.events import ClipEnded, MarkPassed
from engine.animation.stack import AnimationContext, BoundPlayback, LayerStack
from engine.model.curves import CurvePool
from engine.scene.hierarchy import Name
from engine.scene.scene import Scene
from engine.scene.transform import Transform
from engine.scene.tree import NO_PARENT

_SHARD = 1024  # Playheads. It bounds what is rebuilt when one animator changes clips.
_SMALL_POOL = 1 << 18  # Segments.


class _Key(NamedTuple):
    moving: bool
    blended: bool
    shard: int


class AnimationPlayer:
    """A world's resource that advances and poses its animators, in batches.

    It knows only those that have a clip, so that the rest cost nothing.
    """

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.context = AnimationContext(scene)
        self.heads, self.changed = self.context.heads, self.context.changed
        self._keys: dict[LayerStack, _Key] = {}
        self._members: dict[_Key, dict[LayerStack, list[BoundPlayback]]] = {}
        self._batches: dict[_Key, PoseBatch] = {}
        self._woken: set[_Key] = set()  # Batches to sample even if they stand still.
        self._pool, self._pool_limit = CurvePool(), _SMALL_POOL
        self._hand_built: dict[LayerStack, int] = {}  # Those of `_keys`, with their entity's row.
        self._links, self._parents = -1, scene.graph.tree.parent[:0]  # As last seen.
        self._edited: set[int] = set()  # Rows whose name or children have changed since.
        scene.registry.hook(Name, self._renamed, self._renamed)

    def _renamed(self, entity: int, name: Name) -> None:
        if self._hand_built and (transform := self.scene.try_get(entity, Transform)):
            self._edited.add(transform.row)

    def _follow_hierarchy(self) -> None:
        """Bind again the hierarchies built by hand in which nodes came, went or were renamed."""
        tree = self.scene.graph.tree
        if self._links != tree.links:
            before = np.full(len(tree.parent), NO_PARENT)
            before[: len(self._parents)] = self._parents
            moved = (before != tree.parent).nonzero()[0]
            self._edited.update(before[moved].tolist(), tree.parent[moved].tolist())
            self._links, self._parents = tree.links, tree.parent.copy()
        above: set[int] = set()
        while self._edited:
            above.update(takewhile(lambda r: r not in above, tree.ancestry(self._edited.pop())))
        for stack, row in self._hand_built.items() if above else ():
            if row in above and stack.rig:
                stack.check()

    def _forget(self, stack: LayerStack) -> None:
        if key := self._keys.pop(stack, None):
            self._batches.pop(key, None)
            del self._members[key][stack]
            if not self._members[key]:
                del self._members[key]

    def _assign(self, stack: LayerStack) -> None:
        if stack.rig and stack not in self._hand_built:  # Nothing has watched its hierarchy.
            stack.check()
        bound = stack.bound() if stack.context is self.context else []
        if bound and bound[0].rig.hand_built:
            if not self._hand_built:
                self._parents = self.scene.graph.tree.parent.copy()
            self._hand_built[stack] = bound[0].rig.rows.item(-1)
        else:
            self._hand_built.pop(stack, None)
        if not bound:
            self._forget(stack)
            return
        first, old = bound[0].playback, self._keys.get(stack)
        alone = len(bound) == 1 and bound[0].mask is None and not (first.fade or bound[0].additive)
        key = _Key(
            any(each.playback.moving for each in bound),
            not (alone and first.weight == first.gain == 1),
            old.shard if old else first.column // _SHARD,
        )
        for each in bound:
            each.playback.travel[:] = 0
        if key != old or bound != self._members[key][stack]:
            self._forget(stack)
            self._keys[stack] = key
            self._members.setdefault(key, {})[stack] = bound
            self._batches.pop(key, None)
        self._woken.add(key)

    def _regroup(self) -> None:
        for stack in list(self.changed):
            self._assign(stack)
            self.changed.pop(stack, None)
        if overfull := self._pool.size > self._pool_limit:  # Sheds clips that are played no more.
            self._pool, self._batches = CurvePool(), {}
        for key, members in self._members.items():
            if key not in self._batches:
                bound = [each for bound in members.values() for each in bound]
                self._batches[key] = PoseBatch(self.scene, self._pool, bound, key.blended)
                self._woken.add(key)
        if overfull:
            self._pool_limit = max(_SMALL_POOL, 2 * self._pool.size)

    def step(self, dt: float) -> list[object]:
        """Advance and pose every animator. Gives the events to emit."""
        if not (self._members or self.changed):
            return []
        if self._hand_built:
            self._follow_hierarchy()
        self._regroup()
        due: list[BoundPlayback] = []
        for key, batch in sorted(self._batches.items()):
            if not (key.moving or key in self._woken):
                batch.pose(None)
                continue
            if any(clip.marks != marks for clip, marks in batch.marks.items()):
                batch.marks = {clip: dict(clip.marks) for clip in batch.marks}
                for each in batch.bound:
                    each.playback.arm()
            numbers, places = self.heads.advance(batch.columns, dt)
            batch.travel(self.heads, numbers, dt)
            batch.pose(numbers)
            due += [batch.bound[place] for place in places.tolist()]
        self._woken.clear()
        return list(self._report(due))

    def _report(self, due: list[BoundPlayback]) -> Iterator[object]:
        due.sort(key=lambda each: (each.stack.entity, each.layer, each.rank))
        for each in due:
            playback, entity = each.playback, each.stack.entity
            marks, ended = playback.report()
            if playback.goal:
                layer = each.stack.layers[each.layer]
                yield from (MarkPassed(entity, playback.name, mark, layer.name) for mark in marks)
                if ended:
                    yield ClipEnded(entity, playback.name, layer.name)
                if ended and layer.fade_at_end is not None:
                    layer.fade_to({}, layer.fade_at_end)
        for stack in dict.fromkeys(each.stack for each in due):
            stack.commit()
