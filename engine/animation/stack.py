"""What one animator is playing, layer by layer, and its binding to the nodes below it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from engine.animation.playback import Playback, Playheads
from engine.animation.rig import AnimationRig
from engine.animation.targets import ClipBinding, Mask
from engine.animation.travel import bind_in_place
from engine.errors import EntityError
from engine.model.clip import Clip
from engine.scene.assets import ModelSource
from engine.scene.scene import Scene
from engine.schema import checks

NEVER = (-math.inf, -math.inf)
fraction = checks.number(0, 1)
Bones = str | Iterable[str] | Mapping[str, float]


def mask_of(bones: Bones | None) -> Mask | None:
    """The mask of one bone, of several, or of a weight for each."""
    if bones is None:
        return None
    if not isinstance(bones, Mapping):
        bones = dict.fromkeys([bones] if isinstance(bones, str) else bones, 1.0)
    return tuple((name, fraction(w, "a mask's weight")) for name, w in bones.items())


@dataclass(eq=False, slots=True)
class LayerState:
    """The playbacks and settings of one layer of a `LayerStack`. `AnimationLayer` edits it."""

    name: str = ""
    playbacks: tuple[Playback, ...] = ()
    mask: Mask | None = None
    weight: float = 1.0
    speed: float = 1.0
    paused: bool = False
    sync: bool = False
    asked_at: tuple[float, float] = NEVER  # When a call last asked for what was playing.
    additive: bool = False
    fade_at_end: float | None = None  # Of a one-shot.
    waiting: Callable[[], None] | None = None  # A call that waits for a model to load.

    def fade_to(self, goals: Mapping[Playback, float], fade: float) -> None:
        """Weights that sum to 1 go on doing so, since all of them arrive together."""
        same = all(p.goal == goals.get(p, 0) for p in self.playbacks)
        for playback in self.playbacks:
            playback.leaving = playback not in goals
            playback.goal = goals.get(playback, 0)
            if not fade:
                playback.weight, playback.fade = playback.goal, 0
            elif not same:
                playback.fade = fade


@dataclass(eq=False)
class AnimationContext:
    """What all the layer stacks of one world share. The world's `AnimationPlayer` makes it."""

    scene: Scene
    heads: Playheads = field(default_factory=Playheads)
    changed: dict[LayerStack, None] = field(default_factory=dict)  # To sort into batches again.


@dataclass(frozen=True, slots=True)
class BoundPlayback:
    """A playback, with all that decides where its channels go. A `PoseBatch` samples these."""

    stack: LayerStack
    playback: Playback
    binding: ClipBinding
    rig: AnimationRig
    layer: int
    rank: int  # Its place in the layer.
    mask: Mask | None
    additive: bool
    moves: bool  # Whether root motion moves the entity.


class LayerStack:
    """The state behind one `Animator`, which makes it and keeps it for life.

    It has a `context` while its animator is on an entity, and a `rig` once it has bound a clip.
    """

    def __init__(self) -> None:
        self.layers = [LayerState()]
        self.own_clips: dict[str, Clip] = {}
        self.model_clips: Mapping[str, Clip] = {}
        self.root_motion: str | bool = False
        self.in_place = False
        self.entity = 0
        self.context: AnimationContext | None = None
        self.rig: AnimationRig | None = None
        self.saved_rest: list[Any] | None = None  # From a saved state, until there is a rig.
        self.unchecked = False  # Whether clips were played with no world to check them in.

    @property
    def playbacks(self) -> list[Playback]:
        return [playback for layer in self.layers for playback in layer.playbacks]

    @property
    def heads(self) -> Playheads:
        return self.context.heads if self.context else Playheads()

    @property
    def loading(self) -> bool:
        """Whether the entity's first model is still on its way."""
        if self.rig or self.model_clips or not self.context:
            return False
        source = self.context.scene.try_get(self.entity, ModelSource)
        return bool(source and source.state == "loading")

    def now(self) -> tuple[float, float]:
        """The time in steps and in fixed steps: a system of either kind may be the one to play."""
        if not self.context:
            return NEVER
        clock = self.context.scene.clock
        return clock.steps, clock.time / clock.fixed_dt

    def clip(self, clip: str | Clip) -> Clip:
        if isinstance(clip, Clip):
            return clip
        if not isinstance(clip, str):
            raise TypeError(f"expected a Clip or the name of one, not {clip!r}")
        if found := self.own_clips.get(clip) or self.model_clips.get(clip):
            return found
        known = ", ".join(map(repr, {**self.model_clips, **self.own_clips}))
        raise EntityError(f"there is no clip {clip!r}; the clips are: {known or 'none'}")

    def check(self, clips: Iterable[Clip] = (), bones: Iterable[str] = ()) -> None:
        """Make the rig if need be. Raise if clips or bones are of no use on it."""
        if not self.context or self.loading:
            return
        if self.rig and self.rig.outdated():
            # Nodes that are still there keep their rest pose; those that left stay as they are.
            self.saved_rest, self.rig.driven = self.rig.saved_rest(), frozenset()
            self.unbind()
        if not (rig := self.rig):
            rig = self.rig = AnimationRig(self.context.scene, self.entity)
            self.commit()
            rig.restore_rest(self.saved_rest or ())
            self.saved_rest = None
        for bone in bones:
            rig.targets.find(bone)
        for clip in clips:
            if isinstance(self.root_motion, str):
                rig.targets.find(self.root_motion)
            if clip not in self.model_clips.values():
                rig.targets.require_match(clip, self.entity)

    def _bind(self, rig: AnimationRig, clip: Clip) -> ClipBinding:
        targets, bone = rig.targets, self.root_motion
        known = targets.bindings.setdefault(clip, {})
        if bone not in known:
            known[bone] = bind_in_place(targets, clip, bone) if bone else targets.bind(clip)
        return known[bone]

    def commit(self, rebind: bool = False) -> None:
        """After any change: drop what has faded out, bind what is new, and tell the player."""
        slots = []
        for layer in self.layers:
            for playback in layer.playbacks:
                if playback.leaving and not playback.fade:
                    layer.playbacks = tuple(p for p in layer.playbacks if p is not playback)
                    playback.release()
                    continue
                playback.gain, playback.pace = layer.weight, not layer.paused
                if rebind or not playback.binding:
                    playback.binding = self._bind(self.rig, playback.clip) if self.rig else None
                if playback.binding:
                    slots.append(playback.binding.slots)
        if self.rig:
            self.rig.drive(slots[0] if len(slots) == 1 else frozenset().union(*slots))
        if self.context:
            self.context.changed[self] = None

    def bound(self) -> list[BoundPlayback]:
        """What the player is to sample. Clips played before there was a rig are checked now."""
        playbacks = self.playbacks
        if not playbacks or self.loading:
            return []
        if not self.rig:
            strict, self.unchecked = self.unchecked, False
            masked = [bone for layer in self.layers if strict for bone, _ in layer.mask or ()]
            try:
                self.check([p.clip for p in playbacks if strict], masked)
            except (ValueError, EntityError):
                for layer in self.layers:
                    layer.fade_to({}, 0)
                self.commit()
                raise
        rig, moves = self.rig, not self.in_place
        assert rig
        return [
            BoundPlayback(self, p, p.binding, rig, number, rank, layer.mask, layer.additive, moves)
            for number, layer in enumerate(self.layers)
            for rank, p in enumerate(layer.playbacks)
            if p.binding
        ]

    def unbind(self) -> None:
        """Let go of the rig, which returns to rest. The next step makes another."""
        if self.rig:
            self.rig.release()
            self.rig = None
            self.commit(rebind=True)

    def move_to(self, context: AnimationContext | None, entity: int = 0) -> None:
        """The animator has been put on an entity, or taken off one."""
        if self.saved_rest and self.context and self.context.scene.exists(self.entity):
            self.check()  # A restored pose needs its rig in order to return to rest.
        self.unbind()
        self.context, self.entity = context, entity
        if playbacks := self.playbacks:
            for playback in playbacks:
                playback.move_to(self.heads)
            self.commit()
        self.unchecked = self.saved_rest is None and bool(playbacks or self.layers[1:])

    def use_model(self, clips: Mapping[str, Clip]) -> None:
        """A model has come. One that replaces another takes over its playing clips, by name."""
        old, self.model_clips = self.model_clips, clips
        self.unbind()
        for playback in self.playbacks:
            if old.get(playback.name) is playback.clip and playback.name in clips:
                playback.swap(clips[playback.name])
            elif old.get(playback.name) is playback.clip:
                playback.leaving, playback.fade = True, 0
            self.commit()
        for layer in self.layers:
            if call := layer.waiting:
                layer.waiting = None
                call()
