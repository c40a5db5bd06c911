import math

import numpy as np
import pytest

from engine import Hidden, ParticleEmitter, Texture, Transform, World
from engine.particles.emitter import sprite_batches
from engine.testing import run


def emitted(seconds, *more, dt=1 / 60, **settings):
    world = World()
    world.spawn(ParticleEmitter(**settings), *more)
    run(world, seconds, dt=dt)
    (batch,) = sprite_batches(world)
    return batch


def in_order(positions):
    return positions[np.argsort(positions[:, 0])]


@pytest.mark.parametrize("dt", [1 / 7, 1 / 240, 5])
def test_the_same_seed_gives_the_same_particles_at_any_frame_rate(dt):
    settings = {
        "rate": 50, "bursts": [(1.5, 9), (1.2, 20)], "lifetime": (0.5, 1.5), "radius": 1,
        "gravity": (0, -9, 0), "drag": 2, "seed": 4,
    }  # fmt: skip
    ours, usual = emitted(2, dt=dt, **settings), emitted(2, **settings)
    assert in_order(ours.positions) == pytest.approx(in_order(usual.positions), abs=1e-5)
    assert not np.isin(emitted(2, **settings | {"seed": 5}).positions, usual.positions).any()


def test_rate_times_lifetime_are_alive():
    assert len(emitted(3, rate=100, lifetime=0.5).sizes) == 50


@pytest.mark.parametrize("drag", [0, 1e-6, 3])
def test_motion_matches_a_numerical_integration(drag):
    position, velocity, gravity = np.array([1.0, 2, 3]), np.array([-4.0, 0, 0]), (0, -10, 0)
    batch = emitted(
        0.5, Transform(position, euler=(0, 0, 90)), rate=0, bursts=[(0, 1)], speed=4, spread=0,
        gravity=gravity, drag=drag,
    )  # fmt: skip
    for _ in range(5000):
        velocity += (gravity - drag * velocity) * 1e-4
        position += velocity * 1e-4
    assert batch.positions[0] == pytest.approx(position, abs=1e-3)


def test_the_cone_is_filled_evenly():
    batch = emitted(0.5, rate=0, bursts=[(0, 4000)], speed=2, spread=60, direction=(0, 0, -3))
    cosines = -batch.positions[:, 2]
    assert np.linalg.norm(batch.positions, axis=1) == pytest.approx(1, abs=1e-5)
    assert cosines.min() >= 0.5 and cosines.mean() == pytest.approx(0.75, abs=0.01)


def test_size_and_colour_follow_life_in_linear_light():
    batch = emitted(0.25, rate=0, bursts=[(0, 1)], size=(0, 2, 1), color=["#808080", (0, 0, 0, 0)])
    grey = ((128 / 255 + 0.055) / 1.055) ** 2.4 * 0.75
    assert (batch.sizes[0], *batch.colors[0]) == pytest.approx((1, grey, grey, grey, 0.75))
    assert {a.dtype for a in (batch.positions, batch.sizes, batch.colors)} == {np.dtype("f4")}


def test_a_moving_emitter_leaves_an_even_trail():
    world = World()
    world.spawn(emitter := ParticleEmitter(rate=40, speed=0, lifetime=9), body := Transform())
    world.step(0)
    world.add_system(lambda w, dt: setattr(body, "x", 4 * w.time))
    run(world, 1, dt=0.25)
    assert emitter.positions[:, 0] == pytest.approx(np.arange(1, 41) / 10)


def test_batches_merge_by_look_and_leave_out_the_hidden():
    world, texture = World(), Texture(np.zeros((2, 2, 4), np.uint8))
    assert sprite_batches(world) == []
    for look in ({}, {}, {"additive": True}, {"texture": texture}):
        world.spawn(ParticleEmitter(rate=10, **look))
    world.spawn(ParticleEmitter(), parent=world.spawn(Hidden()))
    world.step(0.5)
    looks = [(len(b.sizes), b.texture, b.additive) for b in sprite_batches(world)]
    assert looks == [(10, None, False), (5, None, True), (5, texture, False)]


def test_a_one_off_despawns_after_its_last_particle_and_pauses_with_the_world():
    world = World()
    entity = world.spawn(ParticleEmitter(duration=0.5, lifetime=1, despawn_when_done=True))
    run(world, 1.45)
    world.paused = True
    run(world, 1)
    assert world.exists(entity)
    world.paused = False
    run(world, 0.1)
    assert not world.exists(entity)


def test_bursts_on_demand_and_the_limit():
    world = World()
    world.spawn(emitter := ParticleEmitter(rate=1e9, emitting=False, max_particles=50))
    emitter.burst(7)
    world.step()
    assert emitter.count == 7
    emitter.emitting = True
    world.step(1000)
    assert emitter.count == 50


@pytest.mark.parametrize(
    "settings",
    [
        {"rate": -1}, {"lifetime": 0}, {"speed": (1, 2, 3)}, {"bursts": (0, 5)}, {"size": []},
        {"color": (255, 0, 0)}, {"direction": (0, 0, 0)}, {"drag": math.nan}, {"seed": 1.5},
        {"max_particles": 10**9}, {"colour": "red"},
    ],
)  # fmt: skip
def test_bad_settings_raise(settings):
    with pytest.raises((TypeError, ValueError), match=r"ParticleEmitter|colour"):
        ParticleEmitter(**settings)
