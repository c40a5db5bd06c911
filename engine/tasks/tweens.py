"""Attributes that move to new values over time."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from pyglm import glm

from engine.errors import nearest
from engine.model.color import Color, color_or_grey
from engine.schema import Record, all_fields, checks
from engine.schema.record import Component, get_entity
from engine.schema.vectors import xyzw
from engine.tasks.easing import Ease, curve_of
from engine.tasks.scheduler import Scheduler, Task

Path: TypeAlias = Callable[[float], Any]  # From progress, 0 to 1, to a value.


class Tween(Task):
    def __init__(
        self,
        scheduler: Scheduler,
        obj: object,
        seconds: float,
        ease: Ease,
        targets: dict[str, Any],
        entity: int | None,
    ) -> None:
        self._seconds = checks.not_negative(seconds, "a tween's seconds")
        self._obj, self._curve, self._start = obj, curve_of(ease), scheduler.now
        if isinstance(obj, int):
            raise TypeError(
                "tween a component, such as world.get(entity, Transform), not an entity"
            )
        if not targets:
            raise TypeError("say what to tween, as in world.tween(transform, 1, y=2)")
        self._paths = {name: _checked_path(obj, name, end) for name, end in targets.items()}
        if entity is None and isinstance(obj, Component):
            owner = get_entity(obj)
            entity = owner if scheduler.scene.try_get(owner, type(obj)) is obj else None
        super().__init__(scheduler, entity)
        for name in targets:
            if earlier := scheduler.tweened.get((id(obj), name)):
                earlier._give_up(name)
            scheduler.tweened[id(obj), name] = self
        scheduler.delay(self, self._seconds)
        if self._seconds:
            scheduler.moving[self] = None
        else:
            self._show(1.0)

    def _give_up(self, name: str) -> None:
        del self._paths[name]
        if not self._paths:
            self.cancel()

    def _show(self, progress: float) -> None:
        for name, path in list(self._paths.items()):
            try:
                setattr(self._obj, name, path(progress))
            except ValueError:  # An ease that overshoots waits at the limit of what is allowed.
                if 0 <= progress <= 1:
                    raise
                setattr(self._obj, name, path(float(progress > 1)))

    def _tick(self) -> None:
        passed = (self._scheduler.now - self._start) / self._seconds
        try:
            self._show(self._curve(min(max(passed, 0.0), 1.0)))
        except BaseException:
            self.cancel()
            raise

    def _ring(self) -> None:
        try:
            if self._seconds:  # Or it was shown as it began.
                self._show(self._curve(1.0) if abs(self._curve(1.0) - 1) > 1e-9 else 1.0)
        finally:
            if not self._ended:
                self._end()

    def _end(self) -> None:
        super()._end()
        for name in self._paths:
            del self._scheduler.tweened[id(self._obj), name]


def _checked_path(obj: object, name: str, end: Any) -> Path:
    label = f"{type(obj).__name__}.{name}"
    if not hasattr(obj, name):
        known = [attribute for attribute in dir(obj) if not attribute.startswith("_")]
        raise AttributeError(f"there is no {label} to tween{nearest(name, known)}")
    start = getattr(obj, name)
    path = _path(start, end, label)
    declared = next((each for each in all_fields(obj) if each.name == name), None)
    if declared and declared.type is int and isinstance(obj, Record):
        exact = path
        path = lambda t: round(exact(t))  # noqa: E731
    if declared and declared.periodic:
        turn = np.subtract(end, start)
        least = turn - 360 * np.round(turn / 360)
        # A whole turn or more is meant as it is given, unless it only undoes an angle's winding.
        unwinds = (np.abs(start) > 360) & (np.abs(end) < 360) & (abs(least) > 0.01)
        turn = np.where((abs(turn) < 359.99) | unwinds, least, turn)
        short, direct = _path(start, np.add(start, turn).tolist(), label), path
        path = lambda t: direct(t) if t == 1 else short(t)  # noqa: E731
    if isinstance(obj, Record):  # These refuse bad values: hear of it at this line.
        setattr(obj, name, path(1.0))
    setattr(obj, name, path(0.0))
    return path


def _path(start: Any, end: Any, label: str) -> Path:
    if isinstance(start, glm.quat):
        x, y, z, w = xyzw(end)
        first, last = glm.quat(start), glm.quat(w, x, y, z)
        return lambda t: last if t == 1 else glm.slerp(first, last, t)
    if isinstance(start, Color | str) or (isinstance(end, Color | str) and np.ndim(start)):
        mix = _mixer(color_or_grey(start), color_or_grey(end))
        return lambda t: Color(*mix(min(max(t, 0.0), 1.0)))
    if isinstance(start, Real) and not isinstance(start, bool):
        low = checks.finite(start, f"to be tweened, {label}")
        high = checks.finite(end, f"the target of {label}")
        return lambda t: end if t == 1 else low + (high - low) * t if t else start
    if not isinstance(start, glm.vec2 | glm.vec3 | glm.vec4 | tuple | list | np.ndarray):
        raise TypeError(f"{label} is {start!r}: only numbers, vectors, colours and rotations tween")
    try:
        begin = np.array(start, float)
        finish = np.broadcast_to(np.array(end, float), begin.shape)
    except (TypeError, ValueError):
        raise TypeError(f"the target of {label} must be like {start!r}, not {end!r}") from None
    if not np.isfinite(finish).all():
        raise ValueError(f"the target of {label} must be finite, not {end!r}")
    if isinstance(start, np.ndarray):
        return lambda t: begin * (1 - t) + finish * t
    mix = _mixer(begin.tolist(), finish.tolist())
    kinds = (glm.vec2, glm.vec3, glm.vec4, tuple, list)
    kind: Any = next(kind for kind in kinds if isinstance(start, kind))
    return lambda t: kind(mix(t))


def _mixer(start: Any, end: Any) -> Callable[[float], list[float]]:
    pairs = list(zip(start, end, strict=True))
    return lambda t: [b if t == 1 else a + (b - a) * t for a, b in pairs]
