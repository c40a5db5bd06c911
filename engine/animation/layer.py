"""Choosing what plays."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from types import MappingProxyType

from engine.animation.playback import Playback
from engine.animation.stack import NEVER, Bones, LayerStack, LayerState, fraction, mask_of
from engine.model.clip import Clip
from engine.schema import Strict, checks


class AnimationLayer(Strict):
    """Clips that play over those of the layers below. `Animator.layer` makes one.

    An `Animator` is itself the lowest layer. Its `stop`, `pause` and `resume` reach every layer.
    """

    def __init__(self, stack: LayerStack, state: LayerState) -> None:
        self._stack, self._state = stack, state

    @property
    def name(self) -> str:
        """As given to `Animator.layer`; "" for the lowest layer."""
        return self._state.name

    @property
    def _reached(self) -> list[LayerState]:
        """The layers that `stop`, `pause` and `resume` apply to."""
        return [self._state]

    def play(
        self,
        clip: str | Clip,
        start: float | None = None,
        loop: bool = True,
        speed: float = 1.0,
        fade: float = 0.0,
    ) -> None:
        """Play a clip from `start` seconds, cross-fading to it over `fade` seconds.

        Without `start`, a clip begins at its beginning (its end, if `speed` is negative), but one
        that is playing carries on: it is safe to call this every frame.
        """
        if start is None and self._is_playing(clip, loop, speed):
            self._state.asked_at = self._stack.now()
        else:
            self.blend({clip: 1.0}, start, loop, speed, fade, sync=False)

    def play_once(self, clip: str | Clip, speed: float = 1.0, fade: float = 0.1) -> None:
        """Play a clip from its beginning, then give way to the layers below, fading in and out."""
        if self._stack.loading:
            self._state.waiting = partial(self.play_once, clip, speed, fade)
            return
        self.play(clip, self._stack.clip(clip).duration * (speed < 0), False, speed, fade)
        self._state.fade_at_end = fade

    def blend(
        self,
        weights: Mapping[str, float] | Mapping[Clip, float] | Mapping[str | Clip, float],
        start: float | None = None,
        loop: bool = True,
        speed: float = 1.0,
        fade: float = 0.0,
        *,
        sync: bool = True,
    ) -> None:
        """Play several clips at once, in proportion to their weights. Otherwise as `play`.

        With `sync`, they keep in step, as a walk and a run must; `start` is then in the heaviest.
        """
        checks.finite(start or 0, "start")
        checks.finite(speed, "speed")
        checks.not_negative(fade, "fade")
        total = sum(checks.not_negative(weight, "a clip's weight") for weight in weights.values())
        if not total:
            raise ValueError("give at least one clip a weight above 0")
        stack = self._stack
        if stack.loading:
            self._state.waiting = partial(self.blend, weights, start, loop, speed, fade, sync=sync)
            return
        shares: dict[Clip, float] = {}
        names: dict[Clip, str] = {}
        for wanted, weight in weights.items():
            clip = stack.clip(wanted)
            shares[clip] = shares.get(clip, 0) + weight / total
            names[clip] = wanted if isinstance(wanted, str) else clip.name
        kept = self._reusable(shares, start, loop, fade)
        if len(kept) < len(shares):
            stack.check(shares)
        chosen = [kept.get(c) or Playback(stack.heads, c, names[c]) for c in shares]
        self._state.playbacks += tuple(p for p in chosen if p.clip not in kept)
        goals = {playback: shares[playback.clip] for playback in chosen}
        self._state.speed, self._state.paused, self._state.sync = float(speed), False, sync
        for playback, own in self._speeds(goals):
            playback.steer(bool(loop), own)
        placed = chosen if start is not None else [p for p in chosen if p.clip not in kept]
        if start is None and sync and kept:
            leader = max(kept.values(), key=lambda playback: playback.weight)
            _place(placed, leader.time, leader)
        elif start is None:
            for playback in placed:
                playback.seek(playback.duration if speed < 0 else 0)
        else:
            _place(placed, start, max(chosen, key=goals.__getitem__) if sync else None)
        self._state.fade_to(goals, fade)
        self._state.fade_at_end = None
        stack.commit()

    def _reusable(
        self, clips: Mapping[Clip, float], start: float | None, loop: bool, fade: float
    ) -> dict[Clip, Playback]:
        """The playbacks that carry on, or are merely moved, rather than beginning anew."""
        found = {p.clip: p for p in self._state.playbacks if p.clip in clips}
        if start is not None:
            return {} if fade else found
        # A clip that has ended plays again, unless it is being asked for in every frame.
        (step, time), (last_step, last_time) = self._stack.now(), self._state.asked_at
        insisting = 0 <= step - last_step <= 1 or 0 <= time - last_time < 1.5
        kept = {
            clip: p
            for clip, p in found.items()
            if (loop and p.loop and fade if p.leaving else insisting or not p.ended)
        }
        self._state.asked_at = (step, time) if len(kept) == len(clips) else NEVER
        return kept

    def _is_playing(self, clip: str | Clip, loop: bool, speed: float) -> bool:
        """Whether one clip has the layer to itself, just so. Asking for it again is then free."""
        state = self._state
        if len(state.playbacks) != 1 or state.paused or speed != state.speed:
            return False
        only = state.playbacks[0]
        steady = only.loop == loop and not (only.ended or only.leaving or only.fade)
        return steady and only.clip is self._stack.clip(clip)

    def _speeds(self, goals: dict[Playback, float]) -> Iterator[tuple[Playback, float]]:
        """Clips that keep in step take the same time for a lap: the mean of their own."""
        cycle = sum(p.duration * goal for p, goal in goals.items()) if self._state.sync else 0
        for playback in goals:
            scaled = cycle and playback.duration
            yield playback, self._state.speed * (playback.duration / cycle if scaled else 1)

    def stop(self, fade: float = 0.0) -> None:
        """Stop, over `fade` seconds. What was moved returns to rest, or to the layers below."""
        checks.not_negative(fade, "fade")
        if self._stack.saved_rest is not None:
            self._stack.check()  # A restored pose needs its rig in order to return to rest.
        for layer in self._reached:
            layer.waiting, layer.paused = None, False
            layer.fade_to({}, fade)
        self._stack.commit()

    def pause(self) -> None:
        """Hold the present pose, until `resume` or `play`."""
        self._set_paused(True)

    def resume(self) -> None:
        """Carry on after `pause`."""
        self._set_paused(False)

    def _set_paused(self, paused: bool) -> None:
        for layer in self._reached:
            layer.paused = paused
        self._stack.commit()

    def seek(self, time: float) -> None:
        """Go to `time` seconds into the current clip, passing no marks on the way."""
        checks.finite(time, "time")
        if not (leader := self._leader()):
            raise ValueError("there is no clip to seek in: play one first")
        _place(self._chosen(), time, leader if self._state.sync else None)
        self._stack.commit()

    def _chosen(self) -> list[Playback]:
        return [playback for playback in self._state.playbacks if not playback.leaving]

    def _leader(self) -> Playback | None:
        return max(self._chosen(), key=lambda playback: playback.goal, default=None)

    @property
    def current(self) -> str | None:
        """The name of the clip last played (of a blend, the heaviest), or None once stopped."""
        leader = self._leader()
        return leader.name if leader else None

    @property
    def playing(self) -> bool:
        """Whether there is a current clip that is neither paused nor at its end."""
        leader = self._leader()
        return leader is not None and not (leader.ended or self._state.paused)

    @property
    def paused(self) -> bool:
        """Whether `pause` is in force."""
        return self._state.paused

    @property
    def time(self) -> float:
        """Seconds into the current clip. Setting it seeks."""
        leader = self._leader()
        return leader.time if leader else 0.0

    @time.setter
    def time(self, time: float) -> None:
        self.seek(time)

    @property
    def speed(self) -> float:
        """Of the current clip or blend: 1 is normal, and below 0 is backward."""
        return self._state.speed

    @speed.setter
    def speed(self, speed: float) -> None:
        self._state.speed = checks.finite(speed, "speed")
        for playback, own in self._speeds({p: p.goal for p in self._chosen()}):
            playback.steer(playback.loop, own)
        self._stack.commit()

    @property
    def loop(self) -> bool:
        """Whether the current clip or blend starts again at its end."""
        return any(playback.loop for playback in self._chosen())

    @loop.setter
    def loop(self, loop: bool) -> None:
        if not self._chosen():
            raise ValueError("there is no clip to loop: give `loop` to `play`")
        for playback in self._chosen():
            playback.steer(checks.flag(loop, "loop"), playback.speed)
        self._stack.commit()

    @property
    def weights(self) -> Mapping[str, float]:
        """The share that each clip has in this layer now, those fading out included."""
        weights: dict[str, float] = {}
        for playback in self._state.playbacks:
            weights[playback.name] = weights.get(playback.name, 0) + playback.weight
        return MappingProxyType(weights)

    @property
    def weight(self) -> float:
        """How far this layer covers what is below it, from 0 to 1."""
        return self._state.weight

    @weight.setter
    def weight(self, weight: float) -> None:
        self._state.weight = fraction(weight, "a layer's weight")
        self._stack.commit()

    @property
    def additive(self) -> bool:
        """Whether it adds each clip's change since its first frame to the pose below.

        A clip that is a single pose adds its difference from the rest pose.
        """
        return self._state.additive

    @additive.setter
    def additive(self, additive: bool) -> None:
        self._state.additive = checks.flag(additive, "additive")
        self._stack.commit()

    @property
    def mask(self) -> Mapping[str, float] | None:
        """The bones that this layer moves, each with all below it; None for every bone.

        Set it to a name, to several, or to a weight for each name.
        """
        return None if self._state.mask is None else MappingProxyType(dict(self._state.mask))

    @mask.setter
    def mask(self, bones: Bones | None) -> None:
        if (mask := mask_of(bones)) and mask != self._state.mask:
            self._stack.check(bones=dict(mask))
        self._state.mask = mask
        self._stack.commit()


def _place(playbacks: list[Playback], time: float, leader: Playback | None) -> None:
    """Seek to a time; given a leader, to the same phase as that time is of its clip."""
    for playback in playbacks:
        scaled = leader and leader.duration and playback is not leader
        playback.seek(time * playback.duration / leader.duration if leader and scaled else time)
