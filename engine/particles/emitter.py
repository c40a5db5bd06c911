"""Sparks, smoke and the like: small sprites that face the camera.

A particle is stored as it was born, and its place at any age is a formula. So a step pays only
for births and deaths, and the result is the same at any frame rate.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from pyglm import glm

from engine.ecs.schedule import EngineSystem
from engine.geometry.arrays import Floats
from engine.model.color import Color, ColorLike
from engine.model.fields import TextureField
from engine.model.texture import Texture
from engine.scene.camera import Camera
from engine.scene.orientation import UP, aim
from engine.scene.scene import Scene
from engine.scene.transform import Transform
from engine.schema import Component, Vec3Field, checks, field
from engine.schema.vectors import nonzero_xyz

MOST_PARTICLES = 1_000_000
_FADING = (Color(1, 1, 1, 1), Color(1, 1, 1, 0))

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


def _span(check: checks.Check) -> checks.Check:
    """A number, or (least, most)."""
    pair = checks.numbers(2, check)
    return lambda value, label: (pair if np.ndim(value) else check)(value, label)


def _sizes(value: Any, label: str) -> Any:
    count = min(max(np.size(value), 1), 1024)
    several = checks.numbers(count, checks.not_negative)
    return (several if np.ndim(value) else checks.not_negative)(value, label)


def _colors(value: Any) -> Any:
    if isinstance(value, str) or not hasattr(value, "__len__") or not len(value):
        return Color.of(value)
    return Color.of(value) if isinstance(value[0], Real) else tuple(map(Color.of, value))


def _bursts(value: Any, label: str) -> tuple[tuple[float, int], ...]:
    try:
        pairs = [(time, count) for time, count in value]
    except (TypeError, ValueError):
        raise TypeError(f"{label} is a list of (seconds, count), not {value!r}") from None
    return tuple((checks.not_negative(t, label), checks.whole(0)(n, label)) for t, n in pairs)


@dataclass(slots=True)
class Swarm:
    rows: Floats = dataclasses.field(default_factory=lambda: np.zeros((0, _COLUMNS)))
    now: float = 0.0
    first_death: float = math.inf
    owed: float = 0.0  # The part of a particle that the rate has earned so far.
    asked: int = 0
    origin: glm.vec3 | None = None  # Where the emitter was in the last step.
    # Random generators, by seed and purpose.
    streams: dict[tuple[int, bool], Any] = dataclasses.field(default_factory=dict)


class ParticleEmitter(Component):
    """An owned component that throws out `rate` particles a second, and `bursts` of (time, count).

    They leave a ball of `radius` within `spread` degrees of `direction`, which turns with the
    entity, and then stay in world space. `lifetime` and `speed` are numbers or (least, most).
    `size` and `color` are one value, or several spread evenly over a particle's life. The rate
    holds for `duration` seconds of `time`. With no `seed`, the entity's number is the seed.
    """

    requires = (Transform,)

    rate: float = field(30.0, low=0, high=1e9, unit="1/s")
    bursts: Sequence[tuple[float, int]] = field((), convert=_bursts)
    lifetime: float | tuple[float, float] = field(1.0, convert=_span(checks.positive), unit="s")
    speed: float | tuple[float, float] = field((1.0, 2.0), convert=_span(checks.finite), unit="m/s")
    direction: Vec3Field = Vec3Field(UP, convert=nonzero_xyz)
    spread: float = field(25.0, low=0, high=180, unit="degrees")
    radius: float = field(0.0, low=0, unit="m")
    gravity: Vec3Field = Vec3Field((0.0, 0.0, 0.0), unit="m/s²")
    drag: float = field(0.0, low=0)
    size: float | Sequence[float] = field(0.15, convert=_sizes, unit="m")
    color: ColorLike | Sequence[ColorLike] = field(_FADING, convert=checks.naming(_colors))
    texture: TextureField = TextureField(None)
    additive: bool = False
    emitting: bool = True
    duration: float | None = field(None, low=0, unit="s")
    despawn_when_done: bool = False
    max_particles: int = field(100_000, low=1, high=MOST_PARTICLES)
    seed: int | None = field(None, low=0)
    time: float = field(0.0, low=0, unit="s")
    swarm: Swarm = field(factory=Swarm, internal=True, formerly=["_swarm"])

    @property
    def count(self) -> int:
        """How many particles are alive."""
        return len(self.swarm.rows)

    @property
    def positions(self) -> Floats:
        """(n, 3) world positions of the living particles."""
        rows = self.swarm.rows
        age, drag = self.swarm.now - rows[:, _BORN], rows[:, _DRAG]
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
        return not (self.count or self.swarm.asked or more)

    def burst(self, count: int) -> None:
        """Throw out this many more in the next step, even if not `emitting`."""
        self.swarm.asked += checks.whole(0)(count, "a burst's count")

    def clear(self) -> None:
        """Remove every living particle."""
        self.swarm.rows = self.swarm.rows[:0]

    def forget_place(self) -> None:
        self.swarm.rows, self.swarm.origin = self.swarm.rows[:0], None


def _advance(emitter: ParticleEmitter, transform: Transform, dt: float) -> None:
    swarm, start = emitter.swarm, emitter.time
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
    swarm = emitter.swarm
    count = int(swarm.owed + emitter.rate * span + 1e-7)
    skipped = max(count - emitter.max_particles, 0)
    if skipped:
        _stream(emitter, True).bit_generator.advance(skipped * _DRAWS)
    delays = (np.arange(skipped + 1, count + 1) - swarm.owed) / emitter.rate
    swarm.owed += emitter.rate * span - count
    return np.asarray(np.minimum(delays, span))


def _stream(emitter: ParticleEmitter, steady: bool) -> Any:
    """Bursts have a stream of their own, so that the order of births in a step plays no part."""
    key = emitter.entity if emitter.seed is None else emitter.seed, steady
    if key not in emitter.swarm.streams:
        emitter.swarm.streams[key] = np.random.default_rng(key)
    return emitter.swarm.streams[key]


def _born(
    emitter: ParticleEmitter, transform: Transform, delays: Floats, steady: bool, dt: float
) -> Floats:
    swarm, rows = emitter.swarm, np.empty((len(delays), _COLUMNS))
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
    rows, given = emitter.swarm.rows, emitter.color
    life = (emitter.swarm.now - rows[:, _BORN]) / rows[:, _LIFETIME]
    colors: Any = [given] if isinstance(given, Color) else given
    channels = zip(*[(*color.linear, color.a) for color in colors], strict=True)
    tints = np.stack([_over_life(keys, life) for keys in channels], axis=1)
    return emitter.positions, _over_life(np.atleast_1d(emitter.size), life), tints


def sprite_batches(scene: Scene, camera: Camera | None = None) -> list[SpriteBatch]:
    """Every particle that shows: one unsorted batch for each texture and way of blending."""
    emitters = scene.registry.by_entity(ParticleEmitter)
    if not emitters:
        return []
    scene.graph.refresh()
    alike: dict[tuple[Texture | None, bool], list[tuple[Floats, Floats, Floats]]] = {}
    hidden, unseen = scene.graph.drawables.hidden, scene.unseen_by(camera) if camera else None
    for entity, emitter in emitters.items():
        row = scene.graph.rows[entity]
        if emitter.count and not hidden[row] and (unseen is None or not unseen[row]):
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
        if not scene.registry.by_entity(ParticleEmitter):
            return
        for entity, (emitter, transform) in scene.query(ParticleEmitter, Transform):
            _advance(emitter, transform, dt)
            if emitter.despawn_when_done and emitter.done:
                scene.despawn(entity)
