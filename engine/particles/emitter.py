"""Sparks, smoke and the like: small sprites that face the camera.

A particle is stored as it was born, and its place at any age is a formula. So a step pays only
for births and deaths, and the result is the same at any frame rate.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from pyglm import glm

from engine.ecs.simulation import EngineSystem, Stage
from engine.geometry.arrays import Floats
from engine.model.color import Color, ColorLike
from engine.model.texture import Texture
from engine.model.vectors import Vector
from engine.play import checked
from engine.scene.orientation import UP, aim
from engine.scene.scene import Scene
from engine.scene.transform import Transform

MOST_PARTICLES = 1_000_000

# The columns of a particle's row: metres and seconds, in world space.
_ORIGIN, _VELOCITY, _GRAVITY = slice(0, 3), slice(3, 6), slice(6, 9)
_DRAG, _BORN, _LIFETIME, _COLUMNS = 9, 10, 11, 12
_DRAWS = 7  # Random numbers to a particle.


@dataclass(frozen=True, eq=False)
class SpriteBatch:
    """Camera-facing squares that are drawn alike. The arrays are float32."""

    positions: Floats  # (n, 3) in world space.
    sizes: Floats  # (n,) widths in metres.
    colors: Floats  # (n, 4) linear, with straight alpha.
    texture: Texture | None  # None is a soft disc.
    additive: bool


def _numbers(rule: checked.Rule, lengths: range, form: str) -> checked.Rule:
    def check(value: Any, label: str) -> Any:
        if isinstance(value, Real | str) or not hasattr(value, "__len__"):
            return rule(value, label)
        if len(value) not in lengths:
            raise ValueError(f"{label} is a number or {form}, not {value!r}")
        return tuple(rule(item, label) for item in value)

    return check


def _colors(value: Any, label: str) -> Any:
    if isinstance(value, str) or not hasattr(value, "__len__") or not len(value):
        return Color.of(value)
    return Color.of(value) if isinstance(value[0], Real) else tuple(map(Color.of, value))


def _bursts(value: Any, label: str) -> tuple[tuple[float, int], ...]:
    try:
        pairs = [(time, count) for time, count in value]
    except (TypeError, ValueError):
        raise TypeError(f"{label} is a list of (seconds, count), not {value!r}") from None
    return tuple((checked.number(0)(t, label), checked.whole()(n, label)) for t, n in pairs)


def _direction(value: Any, label: str) -> Any:
    if not any(direction := checked.vector(value, label)):
        raise ValueError(f"{label} cannot be zero")
    return direction


@dataclass(slots=True)
class _Swarm:
    rows: Floats = field(default_factory=lambda: np.zeros((0, _COLUMNS)))
    now: float = 0.0
    first_death: float = math.inf
    owed: float = 0.0  # The part of a particle that the rate has earned so far.
    asked: int = 0
    origin: glm.vec3 | None = None  # Where the emitter was in the last step.
    streams: dict[tuple[int, bool], Any] = field(default_factory=dict)  # By seed and purpose.


@dataclass(slots=True, eq=False)
class ParticleEmitter(checked.Checked):
    """An owned component that throws out `rate` particles a second, and `bursts` of (time, count).

    They leave a ball of `radius` within `spread` degrees of `direction`, which turns with the
    entity, and then stay in world space. `lifetime` and `speed` are numbers or (least, most).
    `size` and `color` are one value, or several spread evenly over a particle's life. The rate
    holds for `duration` seconds of `time`. With no `seed`, the entity's number is the seed.
    """

    rate: float = 30.0
    bursts: Sequence[tuple[float, int]] = ()
    lifetime: float | tuple[float, float] = 1.0
    speed: float | tuple[float, float] = (1.0, 2.0)
    direction: Vector = UP
    spread: float = 25.0
    radius: float = 0.0
    gravity: Vector = (0.0, 0.0, 0.0)
    drag: float = 0.0
    size: float | Sequence[float] = 0.15
    color: ColorLike | Sequence[ColorLike] = (Color(1, 1, 1, 1), Color(1, 1, 1, 0))
    texture: Texture | None = None
    additive: bool = False
    emitting: bool = True
    duration: float | None = None
    despawn_when_done: bool = False
    max_particles: int = 100_000
    seed: int | None = None
    time: float = 0.0
    _swarm: _Swarm = checked.private(_Swarm)  # noqa: RUF009

    rules: ClassVar[dict[str, checked.Rule]] = {
        "rate": checked.number(0, 1e9),
        "bursts": _bursts,
        "lifetime": _numbers(checked.positive, range(2, 3), "(least, most)"),
        "speed": _numbers(checked.number(), range(2, 3), "(least, most)"),
        "direction": _direction,
        "spread": checked.number(0, 180),
        "radius": checked.number(0),
        "gravity": checked.vector,
        "drag": checked.number(0),
        "size": _numbers(checked.number(0), range(1, 1025), "a list of them"),
        "color": _colors,
        "texture": checked.optional(lambda v, _: v if isinstance(v, Texture) else Texture(v)),
        "additive": checked.flag,
        "emitting": checked.flag,
        "duration": checked.optional(checked.number(0)),
        "despawn_when_done": checked.flag,
        "max_particles": checked.whole(1, MOST_PARTICLES),
        "seed": checked.optional(checked.whole()),
        "time": checked.number(0),
    }

    @property
    def count(self) -> int:
        """How many particles are alive."""
        return len(self._swarm.rows)

    @property
    def positions(self) -> Floats:
        """(n, 3) world positions of the living particles."""
        rows = self._swarm.rows
        age, drag = self._swarm.now - rows[:, _BORN], rows[:, _DRAG]
        # Solves v' = gravity - drag v. The series stands in where the quotients lose precision.
        slowed = drag * age
        slight, drag = slowed < 1e-4, np.where(slowed < 1e-4, 1.0, drag)
        coasted = np.where(slight, age * (1 - slowed / 2), -np.expm1(-slowed) / drag)
        fallen = np.where(slight, age * age * (0.5 - slowed / 6), (age - coasted) / drag)
        moved = rows[:, _VELOCITY] * coasted[:, None] + rows[:, _GRAVITY] * fallen[:, None]
        return np.asarray(rows[:, _ORIGIN] + moved, np.float32)

    @property
    def done(self) -> bool:
        """Whether no particle is alive and none is to come."""
        flowing = self.rate and (self.duration is None or self.time < self.duration)
        more = self.emitting and (flowing or any(at >= self.time for at, _ in self.bursts))
        return not (self.count or self._swarm.asked or more)

    def burst(self, count: int) -> None:
        """Throw out this many more in the next step, even if not `emitting`."""
        self._swarm.asked += checked.whole()(count, "a burst's count")

    def clear(self) -> None:
        """Remove every living particle."""
        self._swarm.rows = self._swarm.rows[:0]


def _advance(emitter: ParticleEmitter, transform: Transform, dt: float) -> None:
    swarm, start = emitter._swarm, emitter.time
    swarm.now += dt
    # How long into the step each group is born, and whether the rate made it.
    births: list[tuple[Floats, bool]] = []
    if swarm.asked:
        births.append((np.zeros(min(swarm.asked, emitter.max_particles)), False))
        swarm.asked = 0
    if emitter.emitting and dt:
        emitter.time += dt
        for at, count in sorted(emitter.bursts):
            if start <= at < emitter.time:
                births.append((np.full(min(count, emitter.max_particles), at - start), False))
        span = dt if emitter.duration is None else min(dt, emitter.duration - start)
        if emitter.rate and span > 0 and len(delays := _steady_births(emitter, span)):
            births.append((delays, True))
    flowing = emitter.emitting and emitter.rate
    origin = glm.vec3(transform.world_position) if births or flowing else None
    if births:
        new = [_born(emitter, transform, delays, steady, dt) for delays, steady in births]
        swarm.rows, swarm.first_death = np.concatenate([swarm.rows, *new]), 0.0
    swarm.origin = origin if flowing else None
    if swarm.now + 1e-9 >= swarm.first_death:
        deaths = swarm.rows[:, _BORN] + swarm.rows[:, _LIFETIME]
        alive = deaths > swarm.now + 1e-9
        living = swarm.rows.compress(alive, axis=0)
        swarm.rows = living[-emitter.max_particles :]  # The oldest make way.
        swarm.first_death = deaths.min(initial=math.inf, where=alive)


def _steady_births(emitter: ParticleEmitter, span: float) -> Floats:
    swarm = emitter._swarm
    count = int(swarm.owed + emitter.rate * span + 1e-7)
    skipped = max(count - emitter.max_particles, 0)
    if skipped:
        _stream(emitter, True).bit_generator.advance(skipped * _DRAWS)
    delays = (np.arange(skipped + 1, count + 1) - swarm.owed) / emitter.rate
    swarm.owed += emitter.rate * span - count
    return np.asarray(np.minimum(delays, span))


def _stream(emitter: ParticleEmitter, steady: bool) -> Any:
    """Bursts have a stream of their own, so that the order of births in a step plays no part."""
    key = emitter._entity if emitter.seed is None else emitter.seed, steady
    if key not in emitter._swarm.streams:
        emitter._swarm.streams[key] = np.random.default_rng(key)
    return emitter._swarm.streams[key]


def _born(
    emitter: ParticleEmitter, transform: Transform, delays: Floats, steady: bool, dt: float
) -> Floats:
    swarm, rows = emitter._swarm, np.empty((len(delays), _COLUMNS))
    life, pace, tilt, around, *place = _stream(emitter, steady).random((len(delays), _DRAWS)).T
    turn = transform.world_rotation * aim(-glm.vec3(*emitter.direction), glm.vec3(UP))
    headings = _in_cone(tilt, around, emitter.spread) @ np.array(glm.mat3_cast(turn)).T
    rows[:, _VELOCITY] = headings * _between(emitter.speed, pace)[:, None]
    rows[:, _ORIGIN] = origin = tuple(transform.world_position)
    if steady and swarm.origin is not None:  # Along the emitter's path, so a trail has no gaps.
        rows[:, _ORIGIN] += np.outer(1 - delays / dt, np.subtract(tuple(swarm.origin), origin))
    if emitter.radius:
        reach = emitter.radius * np.cbrt(place[2])
        rows[:, _ORIGIN] += _in_cone(place[0], place[1], 180) * reach[:, None]
    rows[:, _GRAVITY], rows[:, _DRAG] = tuple(emitter.gravity), emitter.drag
    rows[:, _BORN], rows[:, _LIFETIME] = swarm.now - dt + delays, _between(emitter.lifetime, life)
    return rows


def _in_cone(tilt: Floats, around: Floats, degrees: float) -> Floats:
    """(n, 3) unit vectors spread evenly within an angle of +Z, from numbers from 0 to 1."""
    z = 1 - tilt * (1 - math.cos(math.radians(degrees)))
    ring, angle = np.sqrt(1 - z * z), around * math.tau
    return np.stack([ring * np.cos(angle), ring * np.sin(angle), z], axis=1)


def _between(span: Any, fractions: Floats) -> Floats:
    low, high = span if isinstance(span, tuple) else (span, span)
    return np.asarray(low + (high - low) * fractions)


def _over_life(keys: Any, life: Floats) -> Floats:
    return np.asarray(np.interp(life * (len(keys) - 1), range(len(keys)), keys), np.float32)


def _sprites(emitter: ParticleEmitter) -> tuple[Floats, Floats, Floats]:
    rows, given = emitter._swarm.rows, emitter.color
    life = (emitter._swarm.now - rows[:, _BORN]) / rows[:, _LIFETIME]
    colors: Any = [given] if isinstance(given, Color) else given
    channels = zip(*[(*color.linear, color.a) for color in colors], strict=True)
    tints = np.stack([_over_life(keys, life) for keys in channels], axis=1)
    return emitter.positions, _over_life(np.atleast_1d(emitter.size), life), tints


def sprite_batches(scene: Scene) -> list[SpriteBatch]:
    """Every particle that shows: one unsorted batch for each texture and way of blending."""
    scene.exists(0)  # Catches up with plain esper calls.
    emitters = scene.kind(ParticleEmitter).components
    if not emitters:
        return []
    scene.refresh()
    alike: dict[tuple[Texture | None, bool], list[tuple[Floats, Floats, Floats]]] = {}
    for entity, emitter in emitters.items():
        if emitter.count and not scene.drawables.hidden[scene.row(entity)]:
            alike.setdefault((emitter.texture, emitter.additive), []).append(_sprites(emitter))
    batches = []
    for (texture, additive), parts in alike.items():
        positions, sizes, colors = map(np.concatenate, zip(*parts, strict=True))
        batches.append(SpriteBatch(positions, sizes, colors, texture, additive))
    return batches


class ParticleSystem(EngineSystem[Scene]):
    """Gives birth to particles and removes those that have died, after users' `LATE` systems."""

    def process(self, dt: float = 0.0) -> None:
        scene = self.world
        if not scene.kind(ParticleEmitter).components:
            return
        for entity, (emitter, transform) in scene.query(ParticleEmitter, Transform):
            _advance(emitter, transform, dt)
            if emitter.despawn_when_done and emitter.done:
                scene.despawn(entity)


def install(scene: Scene) -> None:
    """Add this module's system to a world."""
    scene.add_system(ParticleSystem(scene), Stage.LATE, when="after")
