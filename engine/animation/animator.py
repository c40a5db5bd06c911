"""The component that plays clips."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, MutableMapping
from types import MappingProxyType
from typing import Any

from pyglm import glm

from engine.animation import state as saved
from engine.animation.batch import Voice
from engine.animation.layer import AnimationLayer, Bones
from engine.animation.playback import TRAVEL, Playback, Playheads
from engine.animation.player import Player
from engine.animation.rig import Rig
from engine.animation.root_motion import bind_in_place
from engine.animation.targets import Binding
from engine.ecs.owned import Owned
from engine.errors import EntityError
from engine.model.clip import Clip
from engine.scene.assets import ModelSource
from engine.scene.transform import Transform


class Animator(Owned, AnimationLayer):
    """An owned component that plays clips on the nodes and bones below its entity.

    The root of every spawned model has one. `clips` adds to the model's own, or are all that a
    hierarchy built by hand has. Nothing plays until asked.
    """

    requires = (Transform,)

    # Most animators are on props that never move, so all state starts as a class default.
    _player: Player | None = None
    _rig: Rig | None = None
    _model_clips: Mapping[str, Clip] = MappingProxyType({})
    _upper: tuple[AnimationLayer, ...] = ()
    # Calls that wait for a model to load.
    _waiting: Mapping[AnimationLayer, Callable[[], None]] = MappingProxyType({})
    _saved_rest: list[Any] | None = None  # From `restore`, until there is a rig.
    _unchecked = False  # Whether clips were played before there was a world to check them in.

    def __init__(
        self,
        clips: Iterable[Clip] | Mapping[str, Clip] | Clip = (),
        *,
        root_motion: str | bool = False,
        in_place: bool = False,
    ) -> None:
        self._own_clips = _by_name(clips) if clips else {}
        self._root_motion, self._in_place = root_motion, in_place

    @property
    def _animator(self) -> Animator:  # type: ignore[override]
        return self

    @property
    def clips(self) -> MutableMapping[str, Clip]:
        """The clips that `play` knows by name. What is added here does not change the model."""
        return ChainMap(self._own_clips, self._model_clips)  # type: ignore[arg-type]

    def layer(
        self, name: str, mask: Bones | None = None, weight: float | None = None
    ) -> AnimationLayer:
        """The layer of this name, made on top of the others if it is new."""
        layer = next((layer for layer in self._layers() if layer.name == name), None)
        if layer is None:
            layer = AnimationLayer()
            layer.name, layer._animator = name, self
        if mask is not None:
            layer.mask = mask
        if weight is not None:
            layer.weight = weight
        if layer not in self._layers():
            self._upper += (layer,)
        return layer

    def stop(self, fade: float = 0.0) -> None:
        """Stop every layer and return to rest, over `fade` seconds."""
        for layer in self._layers():
            AnimationLayer.stop(layer, fade)

    def pause(self) -> None:
        """Hold the pose of every layer."""
        for layer in self._layers():
            AnimationLayer.pause(layer)

    def resume(self) -> None:
        """Carry on after `pause`, in every layer."""
        for layer in self._layers():
            AnimationLayer.resume(layer)

    @property
    def root_motion(self) -> str | bool:
        """The bone whose travel over the ground moves the entity instead, or False for none.

        True stands for the highest bone that each clip moves.
        """
        return self._root_motion

    @root_motion.setter
    def root_motion(self, bone: str | bool) -> None:
        if bone != self._root_motion:
            self._check((), [bone] if isinstance(bone, str) else [])
            self._root_motion = bone
            for playback in self._all_playbacks():
                playback.binding = None
            self._settle()

    @property
    def in_place(self) -> bool:
        """Whether root motion leaves the entity where it is, and only reports `travel`."""
        return self._in_place

    @in_place.setter
    def in_place(self, in_place: bool) -> None:
        self._in_place = in_place
        self._settle()

    @property
    def travel(self) -> glm.vec3:
        """The root motion of the last step, in the space of the entity's parent."""
        parts = (p.heads.numbers[TRAVEL, p.column].tolist() for p in self._playbacks)
        return sum(map(glm.vec3, parts), glm.vec3())

    def clips_in_use(self) -> dict[str, Clip]:
        """The clips that are playing or were added, by the distinct names that `state` uses."""
        return saved.clips_in_use(self)

    def state(self) -> dict[str, Any]:
        """All that is playing, as data that JSON can hold."""
        return saved.export(self)

    def restore(self, state: Mapping[str, Any], clips: Mapping[str, Clip] | None = None) -> None:
        """Carry on from a `state`. Its clips are looked up in `clips`, then in this animator's."""
        saved.restore(self, state, clips or {})

    def __repr__(self) -> str:
        doing = "idle" if self.current is None else f"{self.current!r} at {self.time:.3g} s"
        return f"<Animator: {doing}>"

    def _layers(self) -> tuple[AnimationLayer, ...]:
        return self, *self._upper

    def _all_playbacks(self) -> list[Playback]:
        return [playback for layer in self._layers() for playback in layer._playbacks]

    def _heads(self) -> Playheads:
        return self._player.heads if self._player else Playheads()

    def _clip(self, clip: str | Clip) -> Clip:
        if isinstance(clip, Clip):
            return clip
        if not isinstance(clip, str):
            raise TypeError(f"expected a Clip or the name of one, not {clip!r}")
        if found := self._own_clips.get(clip) or self._model_clips.get(clip):
            return found
        known = ", ".join(map(repr, self.clips))
        raise EntityError(f"there is no clip {clip!r}; the clips are: {known or 'none'}")

    def _loading(self) -> bool:
        if self._rig or not self._player:
            return False
        scene = self._player.scene
        source = scene.try_get(self._entity, ModelSource)
        return bool(source and source.state == "loading" and not self._model_clips)

    def _check(self, clips: Iterable[Clip], bones: Iterable[str] = ()) -> None:
        """Raise if clips or bones are of no use on this entity as it is now."""
        if not self._player or self._loading():
            return
        if self._rig and self._rig.outdated():
            self._unbind()
        if not (rig := self._rig):
            rig = self._rig = Rig(self._player.scene, self._entity)
            self._settle()
            saved.restore_rest(rig, self._saved_rest or ())
            self._saved_rest = None
        for bone in bones:
            rig.targets.find(bone)
        for clip in clips:
            own = clip in self._model_clips.values()
            if not self._bind(clip).slots and clip.tracks and not own:
                raise ValueError(
                    f"no track of clip {clip.name!r} matches anything on entity {self._entity}: "
                    f"it moves {_some(track.target for track in clip.tracks)}, "
                    f"and the entity has {_some(filter(None, rig.targets.names))}"
                )

    def _bind(self, clip: Clip) -> Binding:
        assert self._rig
        targets, bone = self._rig.targets, self._root_motion
        known = targets.bindings.setdefault(clip, {})
        if bone not in known:
            known[bone] = bind_in_place(targets, clip, bone) if bone else targets.bind(clip)
        return known[bone]

    def _settle(self) -> None:
        """After any change: drop what has faded out, bind what is new, and tell the player."""
        for layer in self._layers():
            if gone := [p for p in layer._playbacks if p.leaving and not p.fade]:
                layer._playbacks = tuple(p for p in layer._playbacks if p not in gone)
                for playback in gone:
                    playback.release()
        if self._rig:
            slots = []
            for playback in self._all_playbacks():
                playback.binding = playback.binding or self._bind(playback.clip)
                slots.append(playback.binding.slots)
            self._rig.drive(slots[0] if len(slots) == 1 else frozenset().union(*slots))
        if self._player:
            self._player.changed[self] = None

    def _voices(self) -> list[Voice]:
        """What the player is to sample. Clips played before there was a rig are checked now."""
        playbacks = self._all_playbacks()
        if not playbacks or self._loading():
            return []
        if not self._rig:
            strict, self._unchecked = self._unchecked, False
            masked = [bone for layer in self._layers() if strict for bone in layer.mask or ()]
            try:
                self._check([p.clip for p in playbacks if strict], masked)
            except (ValueError, EntityError):
                for playback in playbacks:
                    playback.leaving, playback.fade = True, 0
                self._settle()
                raise
        assert self._rig
        moving = 0 if self._in_place else 1  # Layers whose root motion moves the entity.
        return [
            Voice(self, p, p.binding, self._rig, number, rank, layer._mask, number < moving)
            for number, layer in enumerate(self._layers())
            for rank, p in enumerate(layer._playbacks)
            if p.binding
        ]

    def _unbind(self) -> None:
        """Let go of the rig, which returns to rest. The next step makes another."""
        if self._rig:
            self._rig.release()
            self._rig = None
            for playback in self._all_playbacks():
                playback.binding = None
            self._settle()

    def _move_to(self, player: Player | None) -> None:
        self._unbind()
        if self._player:
            self._player.forget(self)
        self._player = player
        if self._playbacks or self._upper:
            self._unchecked = True
            for playback in self._all_playbacks():
                playback.move_to(self._heads())
            self._settle()

    def _use_model(self, clips: Mapping[str, Clip]) -> None:
        """A model has come. One that replaces another takes over its playing clips, by name."""
        old, self._model_clips = self._model_clips, clips
        self._unbind()
        if not (self._playbacks or self._upper or self._waiting):
            return
        for playback in self._all_playbacks():
            if old.get(playback.name) is not playback.clip:
                continue
            if playback.name in clips:
                playback.swap(clips[playback.name])
            else:
                playback.leaving, playback.fade = True, 0
        self._settle()
        waiting, self._waiting = self._waiting, {}
        for call in waiting.values():
            call()


def _by_name(clips: Iterable[Clip] | Mapping[str, Clip] | Clip) -> dict[str, Clip]:
    listed = [clips] if isinstance(clips, Clip) else clips
    for clip in listed.values() if isinstance(listed, Mapping) else (listed := list(listed)):
        if not isinstance(clip, Clip):
            raise TypeError(f"an Animator takes Clips, not {clip!r}")
    if isinstance(listed, Mapping):
        return dict(listed)
    named: dict[str, Clip] = {}
    for clip in listed:
        if named.setdefault(clip.name, clip) is not clip:
            raise ValueError(f"two clips are named {clip.name!r}: give a dict of names to clips")
    return named


def _some(names: Iterable[str]) -> str:
    distinct = [repr(name) for name in dict.fromkeys(names)]
    return ", ".join(distinct[:5] + ["..."] * (len(distinct) > 5)) or "no named nodes"
