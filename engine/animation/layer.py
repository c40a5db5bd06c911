"""Choosing what plays."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

from engine.animation.playback import Playback
from engine.animation.targets import Mask
from engine.model.clip import Clip

if TYPE_CHECKING:
    from engine.animation.animator import Animator

Bones = str | Iterable[str] | Mapping[str, float]


class AnimationLayer:
    """Clips that play over those of the layers below. `Animator.layer` makes one.

    An `Animator` is itself the lowest layer.
    """

    name = ""
    _animator: Animator
    _playbacks: tuple[Playback, ...] = ()
    _mask: Mask | None = None
    _weight = 1.0
    _speed = 1.0
    _paused = False
    _synced = False
    _repeated = (-math.inf, -math.inf)  # When a call last asked for what was playing.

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
            self._repeated = self._now()
        else:
            self.blend({clip: 1.0}, start, loop, speed, fade, sync=False)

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
        _require("start", start or 0, -math.inf)
        _require("speed", speed, -math.inf)
        _require("fade", fade, 0)
        total = sum(_require("a clip's weight", weight, 0) for weight in weights.values())
        if not total:
            raise ValueError("give at least one clip a weight above 0")
        animator = self._animator
        if animator._loading():
            call = partial(self.blend, weights, start, loop, speed, fade, sync=sync)
            animator._waiting = {**animator._waiting, self: call}
            return
        shares: dict[Clip, float] = {}
        names: dict[Clip, str] = {}
        for wanted, weight in weights.items():
            clip = animator._clip(wanted)
            shares[clip] = shares.get(clip, 0) + weight / total
            names[clip] = wanted if isinstance(wanted, str) else clip.name
        kept = self._reusable(shares, start, loop, fade)
        if len(kept) < len(shares):
            animator._check(shares)
        chosen = [kept.get(c) or Playback(animator._heads(), c, names[c]) for c in shares]
        self._playbacks += tuple(p for p in chosen if p.clip not in kept)
        goals = {playback: shares[playback.clip] for playback in chosen}
        self._speed, self._paused, self._synced = float(speed), False, sync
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
        self._fade_to(goals, fade)

    def _reusable(
        self, clips: Mapping[Clip, float], start: float | None, loop: bool, fade: float
    ) -> dict[Clip, Playback]:
        """The playbacks that carry on, or are merely moved, rather than beginning anew."""
        found = {p.clip: p for p in self._playbacks if p.clip in clips}
        if start is not None:
            return {} if fade else found
        # A clip that has ended plays again, unless it is being asked for in every frame.
        (step, time), (last_step, last_time) = self._now(), self._repeated
        insisting = step - last_step <= 1 or time - last_time < 1.5
        kept = {
            clip: p
            for clip, p in found.items()
            if (loop and p.loop and fade if p.leaving else insisting or not p.ended)
        }
        self._repeated = (step, time) if len(kept) == len(clips) else AnimationLayer._repeated
        return kept

    def _now(self) -> tuple[float, float]:
        """In steps and in fixed steps: a system of either kind may be the one that plays."""
        if player := self._animator._player:
            clock = player.scene.clock
            return clock.steps, clock.time / clock.fixed_dt
        return AnimationLayer._repeated

    def _is_playing(self, clip: str | Clip, loop: bool, speed: float) -> bool:
        """Whether one clip has the layer to itself, just so. Asking for it again is then free."""
        if len(self._playbacks) != 1 or self._paused or speed != self._speed:
            return False
        only = self._playbacks[0]
        steady = only.loop == loop and not (only.ended or only.leaving or only.fade)
        return steady and only.clip is self._animator._clip(clip)

    def _speeds(self, goals: dict[Playback, float]) -> Iterator[tuple[Playback, float]]:
        """Clips that keep in step take the same time for a lap: the mean of their own."""
        cycle = sum(p.duration * goal for p, goal in goals.items()) if self._synced else 0
        for playback in goals:
            scaled = cycle and playback.duration
            yield playback, self._speed * (playback.duration / cycle if scaled else 1)

    def _fade_to(self, goals: dict[Playback, float], fade: float) -> None:
        """Weights that sum to 1 go on doing so, since all of them arrive together."""
        same = all(p.goal == goals.get(p, 0) for p in self._playbacks)
        for playback in self._playbacks:
            playback.leaving = playback not in goals
            playback.goal = goals.get(playback, 0)
            if not fade:
                playback.weight, playback.fade = playback.goal, 0
            elif not same:
                playback.fade = fade
        self._update()

    def _update(self) -> None:
        for playback in self._playbacks:
            playback.gain, playback.pace = self._weight, not self._paused
        self._animator._settle()

    def stop(self, fade: float = 0.0) -> None:
        """Stop, over `fade` seconds. What was moved returns to rest, or to the layers below."""
        _require("fade", fade, 0)
        animator = self._animator
        animator._waiting = {k: call for k, call in animator._waiting.items() if k is not self}
        if animator._saved_rest is not None:
            animator._check(())  # A restored pose needs its rig in order to return to rest.
        self._paused = False
        self._fade_to({}, fade)

    def pause(self) -> None:
        """Hold the present pose, until `resume` or `play`."""
        self._paused = True
        self._update()

    def resume(self) -> None:
        """Carry on after `pause`."""
        self._paused = False
        self._update()

    def seek(self, time: float) -> None:
        """Go to `time` seconds into the current clip, passing no marks on the way."""
        _require("time", time, -math.inf)
        if not (leader := self._leader()):
            raise ValueError("there is no clip to seek in: play one first")
        _place(self._chosen(), time, leader if self._synced else None)
        self._update()

    def _chosen(self) -> list[Playback]:
        return [playback for playback in self._playbacks if not playback.leaving]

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
        return leader is not None and not (leader.ended or self._paused)

    @property
    def paused(self) -> bool:
        """Whether `pause` is in force."""
        return self._paused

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
        return self._speed

    @speed.setter
    def speed(self, speed: float) -> None:
        self._speed = _require("speed", speed, -math.inf)
        for playback, own in self._speeds({p: p.goal for p in self._chosen()}):
            playback.steer(playback.loop, own)
        self._update()

    @property
    def weights(self) -> dict[str, float]:
        """The share that each clip has in this layer now, those fading out included."""
        weights: dict[str, float] = {}
        for playback in self._playbacks:
            weights[playback.name] = weights.get(playback.name, 0) + playback.weight
        return weights

    @property
    def weight(self) -> float:
        """How far this layer covers what is below it, from 0 to 1."""
        return self._weight

    @weight.setter
    def weight(self, weight: float) -> None:
        self._weight = _require("a layer's weight", weight, 0, 1)
        self._update()

    @property
    def mask(self) -> dict[str, float] | None:
        """The bones that this layer moves, each with all below it; None for every bone.

        Set it to a name, to several, or to a weight for each name.
        """
        return None if self._mask is None else dict(self._mask)

    @mask.setter
    def mask(self, bones: Bones | None) -> None:
        mask = None
        if bones is not None:
            if not isinstance(bones, Mapping):
                bones = dict.fromkeys([bones] if isinstance(bones, str) else bones, 1.0)
            mask = tuple((k, _require("a mask's weight", w, 0, 1)) for k, w in bones.items())
            if mask != self._mask:
                self._animator._check((), bones)
        self._mask = mask
        self._update()


def _place(playbacks: list[Playback], time: float, leader: Playback | None) -> None:
    """Seek to a time; given a leader, to the same phase as that time is of its clip."""
    for playback in playbacks:
        scaled = leader and leader.duration and playback is not leader
        playback.seek(time * playback.duration / leader.duration if leader and scaled else time)


def _require(what: str, value: float, least: float, most: float = math.inf) -> float:
    if not math.isfinite(value):
        raise ValueError(f"{what} must be finite, not {value!r}")
    if not least <= value <= most:
        limits = f"at least {least}" if most == math.inf else f"from {least} to {most}"
        raise ValueError(f"{what} must be {limits}, not {value!r}")
    return float(value)
