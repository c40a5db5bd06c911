"""The component that plays clips."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Mapping, MutableMapping
from typing import Any, ClassVar, Self

from pyglm import glm

from engine.animation import state as saved
from engine.animation.layer import AnimationLayer
from engine.animation.stack import Bones, LayerStack, LayerState
from engine.model.clip import Clip
from engine.scene.transform import Transform
from engine.schema import Component, checks, field, private
from engine.schema.vectors import Vec3


def _bone_or_flag(value: Any, label: str) -> str | bool:
    return (
        value if isinstance(value, str) else checks.flag(value, f"{label}, if not a bone's name,")
    )


class Animator(Component, AnimationLayer):
    """An owned component that plays clips on the nodes and bones below its entity.

    The root of every spawned model has one. `clips` adds to the model's own, or are all that a
    hierarchy built by hand has. Nothing plays until asked.
    """

    requires = (Transform,)
    properties: ClassVar = {
        "root_motion": field(False, convert=_bone_or_flag),
        "in_place": field(False),
        "playback": field(factory=dict, internal=True, formerly=["state"]),
        "used_clips": field(factory=dict, internal=True, formerly=["clips"]),
    }

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        animator, stack = super().__new__(cls), LayerStack()
        vars(animator).update(_stack=stack, _state=stack.layers[0], _handles={})
        return animator

    def __init__(
        self,
        clips: Iterable[Clip] | Mapping[str, Clip] | Clip = (),
        *,
        root_motion: str | bool = False,
        in_place: bool = False,
    ) -> None:
        if clips or root_motion or in_place:  # Most animators are on props that never move.
            self._stack.own_clips = _by_name(clips)
            self.root_motion, self.in_place = root_motion, in_place

    _handles: dict[LayerState, AnimationLayer] = private()

    @property
    def clips(self) -> MutableMapping[str, Clip]:
        """The clips that `play` knows by name. What is added here does not change the model."""
        return ChainMap(self._stack.own_clips, self._stack.model_clips)  # type: ignore[arg-type]

    def layer(
        self,
        name: str,
        mask: Bones | None = None,
        weight: float | None = None,
        *,
        additive: bool | None = None,
    ) -> AnimationLayer:
        """The layer of this name, made on top of the others if it is new."""
        layers = self._stack.layers
        state = next((state for state in layers if state.name == name), None) or LayerState(name)
        layer = self._handles.get(state) or AnimationLayer(self._stack, state)
        if mask is not None:
            layer.mask = mask
        if weight is not None:
            layer.weight = weight
        if additive is not None:
            layer.additive = additive
        if state not in layers:
            layers.append(state)
        return self._handles.setdefault(state, layer) if name else self

    def play_once(self, clip: str | Clip, speed: float = 1.0, fade: float = 0.1) -> None:
        """Play a clip over whatever is playing, on the layer "once", fading in and out."""
        self.layer("once").play_once(clip, speed, fade)

    @property
    def _reached(self) -> list[LayerState]:
        return self._stack.layers

    @property
    def root_motion(self) -> str | bool:
        """The bone whose travel over the ground moves the entity instead, or False for none.

        True stands for the highest bone that each clip moves.
        """
        return self._stack.root_motion

    @root_motion.setter
    def root_motion(self, bone: str | bool) -> None:
        if _bone_or_flag(bone, "Animator.root_motion") != self._stack.root_motion:
            self._stack.check(bones=[bone] if isinstance(bone, str) else [])
            self._stack.root_motion = bone
            self._stack.commit(rebind=True)

    @property
    def in_place(self) -> bool:
        """Whether root motion leaves the entity where it is, and only reports `travel`."""
        return self._stack.in_place

    @in_place.setter
    def in_place(self, in_place: bool) -> None:
        self._stack.in_place = checks.flag(in_place, "Animator.in_place")
        self._stack.commit()

    @property
    def travel(self) -> glm.vec3:
        """The root motion of the last step, in the space of the entity's parent."""
        parts = (p.travel.tolist() for p in self._stack.playbacks)
        return Vec3(sum(map(glm.vec3, parts), glm.vec3()))

    def clips_in_use(self) -> dict[str, Clip]:
        """The clips that are playing or were added, by the distinct names that `state` uses."""
        return saved.clips_in_use(self._stack)

    def state(self) -> dict[str, Any]:
        """All that is playing, as data that JSON can hold."""
        return saved.export(self._stack)

    def restore(self, state: Mapping[str, Any], clips: Mapping[str, Clip] | None = None) -> None:
        """Carry on from a `state`. Its clips are looked up in `clips`, then in this animator's."""
        saved.restore(self._stack, state, clips or {})

    @property
    def playback(self) -> dict[str, Any]:
        """`state()`, without what is a field of its own."""
        return {name: value for name, value in self.state().items() if name not in self.fields}

    @property
    def used_clips(self) -> dict[str, Clip]:
        """Internal: the clips that `playback` names."""
        return self.clips_in_use()

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """Internal: a new animator, on no entity, that carries on from what `to_state` gave."""
        settings = dict(state)
        playback, clips = settings.pop("playback", {}), _by_name(settings.pop("used_clips", {}))
        animator = super().from_state(settings)
        if playback:
            animator.restore(animator.state() | playback, clips)
        return animator

    def __repr__(self) -> str:
        doing = "idle" if self.current is None else f"{self.current!r} at {self.time:.3g} s"
        return f"<Animator: {doing}>"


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
