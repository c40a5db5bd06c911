import gc
import math
import random
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from pyglm import glm

from engine import Color, EntityError, Light, Material, Name, Record, Transform, World, until, wait
from engine.tasks.easing import CURVES
from engine.testing import run, run_until

RATES = [1, 7, 60, 144]


@pytest.mark.parametrize("rate", RATES)
def test_timers_and_scripts_never_drift(rate):
    world, ticks, laps = World(), [], []

    def script():
        while True:
            yield wait(0.07)
            yield world.tween(SimpleNamespace(x=0), 0.03, x=1)
            laps.append(1)

    world.every(0.1, ticks.append, 1)
    world.start(script())
    run(world, 10, dt=1 / rate)
    assert len(ticks) == len(laps) == 100


def test_timers_ring_in_order_of_time_in_the_step_that_reaches_it():
    world, rng, rung = World(), random.Random(1), []
    times = [rng.uniform(0, 3) for _ in range(300)]
    timers = [world.after(t, lambda t=t: rung.append((t, world.time))) for t in times]
    for timer in timers[100:]:
        timer.cancel()
    run(world, 3, dt=0.25)
    assert rung == [(t, math.ceil(t * 4) / 4) for t in sorted(times[:100])]
    assert all(timer.done for timer in timers) and sum(t.cancelled for t in timers) == 200


def test_world_time_is_what_counts():
    world, rung = World(), []
    world.after(1, rung.append, 1)
    world.paused = True
    run(world, 2)
    world.paused, world.clock.time_scale = False, 0.5
    assert run_until(world, lambda: rung) == pytest.approx(2)


def test_no_delay_means_the_next_step():
    world, steps = World(), []

    def again():
        steps.append(world.clock.steps)
        world.after(0, again)

    def script():
        while True:
            yield
            yield wait(0)
            yield until(lambda: True)

    again()
    world.start(script())
    run(world, 3 / 60)
    assert steps == [0, 1, 2, 3]


def test_a_callback_that_raises_loses_no_other():
    world, rung = World(), []
    world.after(0.1, lambda: 1 / 0)
    world.after(0.2, rung.append, 1)
    with pytest.raises(ZeroDivisionError):
        world.step(1)
    world.step()
    assert rung == [1]


@pytest.mark.parametrize("components", [list, lambda: [Transform()], lambda: [Name("a")]])
def test_tasks_end_with_their_entity(components):
    world, log = World(), []
    entity = world.spawn(*components())

    def script():
        try:
            yield wait(1)
            log.append("woke")
        finally:
            log.append("closed")

    tasks = [world.every(1, log.append, 1, entity=entity), world.start(script(), entity=entity)]
    world.despawn(entity)
    assert all(task.done and task.cancelled for task in tasks)
    run(world, 2)
    assert log == ["closed"]


def test_long_timers_of_despawned_entities_are_let_go():
    world, references = World(), []
    for _ in range(100):
        parent = world.spawn()
        child = world.spawn(Name("child"), Transform(), parent=parent)
        references.append(weakref.ref(world.after(1e6, print, entity=child)))
        world.remove(child, Name)
        world.step()
        world.despawn(parent)
    world.step()
    gc.collect()
    assert not any(reference() for reference in references)


def test_scripts_wait_for_each_other_and_pass_results():
    world, log = World(), []

    def child(value):
        yield wait(0.5)
        return value

    def parent():
        early = world.start(child("early"))
        log.append((yield child("own")))
        log.append((yield early))
        log.append((yield until(lambda: False, timeout=0.5)))
        log.append((yield until(lambda: world.input.text, timeout=9)))
        return "end"

    task = world.start(parent())
    run(world, 1)
    assert log == ["own", "early", None]
    world.input.type_text("hi")
    world.step()
    assert log[3:] == ["hi"] and task.result == "end" and not task.cancelled


def test_cancelling_reaches_a_yielded_generator_and_frees_waiters():
    world, log = World(), []

    def sleeper():
        yield wait(1)
        log.append("woke")

    def waiting(what):
        yield what
        log.append("went on")

    first = world.start(waiting(sleeper()))
    world.start(waiting(first))
    first.cancel()
    run(world, 2)
    assert log == ["went on"]


def test_a_script_can_cancel_itself():
    world, log = World(), []

    def script():
        yield
        task.cancel()
        yield
        log.append("went on")

    task = world.start(script())
    run(world, 0.1)
    assert task.cancelled and not log


def test_tweens_move_each_kind_of_value_and_end_exactly():
    world, transform, material, light = World(), Transform(), Material("black"), Light.point()
    own = SimpleNamespace(n=0, pair=(0, 10), array=np.zeros(2), tint="blue")
    quarter = glm.angleAxis(math.pi / 2, glm.vec3(0, 1, 0))
    world.tween(transform, 2, position=(4, 0, 8), scale=3, rotation=-quarter)
    world.tween(material, 2, color="white", roughness=0.1)
    world.tween(light, 2, color="red")
    world.tween(own, 2, ease="in", n=10, pair=(4, 2), array=(4, 8), tint="red")
    world.step(1)
    assert (*transform.position, *transform.scale) == (2, 0, 4, 2, 2, 2)
    assert transform.yaw == pytest.approx(45)
    assert (*material.color, material.roughness) == pytest.approx((0.5, 0.5, 0.5, 1, 0.3))
    assert (own.n, own.pair, *own.array, own.tint) == (2.5, (1, 8), 1, 2, (0.25, 0, 0.75, 1))
    world.step(5)
    assert (own.n, material.roughness, light.color) == (10, 0.1, Color(1, 0, 0))


def test_a_later_tween_takes_over_only_its_own_attributes():
    world, point = World(), SimpleNamespace(x=0.0, y=0.0)
    first = world.tween(point, 4, x=4, y=4)
    world.step(1)
    world.tween(point, 1, x=-1)
    world.step(0.5)
    assert (point.x, point.y) == (0, 1.5)
    world.step(9)
    assert (point.x, point.y, first.cancelled) == (-1, 4, False)


def test_a_tween_of_a_component_ends_with_its_entity():
    world = World()
    entity = world.spawn(transform := Transform())
    tween = world.tween(transform, 1, x=1)
    world.despawn(entity)
    world.step(0.5)
    assert tween.cancelled and transform.x == 0


@pytest.mark.parametrize("ease", CURVES)
def test_every_ease_is_continuous_from_0_to_1_and_respects_limits(ease):
    values = np.array([CURVES[ease](t) for t in np.linspace(0, 1, 2001)])
    assert values[[0, -1]] == pytest.approx([0, 1], abs=1e-9)
    assert np.abs(np.diff(values)).max() < 0.02
    world, material = World(), Material("black", roughness=0)
    world.tween(material, 1, ease=ease, roughness=1, color="white")
    run(world, 1, dt=0.05)
    assert material.roughness == 1


def bad_yield():
    yield 2


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda w: w.after(-1, print), ValueError, "at least 0"),
        (lambda w: w.every(0, print), ValueError, "at least 0.0001"),
        (lambda w: w.after(1, None), TypeError, "takes a function"),
        (lambda w: w.after(1, lambda dt: None), TypeError, "0 arguments"),
        (lambda w: w.after(1, bad_yield), TypeError, "world.start"),
        (lambda w: w.after(1, print, entity=9), EntityError, "9"),
        (lambda w: w.start(bad_yield), TypeError, "call the script"),
        (lambda w: w.start(bad_yield()), TypeError, "yields wait"),
        (lambda w: until(True), TypeError, "lambda"),
        (lambda w: w.tween(w.spawn(), 1, x=1), TypeError, "not an entity"),
        (lambda w: w.tween(Transform(), 1, postion=1), AttributeError, "nearest: 'position'"),
        (lambda w: w.tween(Transform(), 1, position=(1, 2)), TypeError, "must be like"),
        (lambda w: w.tween(Transform(), 1, x=math.nan), ValueError, "finite"),
        (lambda w: w.tween(Transform(), 1, ease="otu", x=1), ValueError, "nearest: 'out'"),
        (lambda w: w.tween(Material(), 1, roughness=2), ValueError, "0 to 1"),
    ],
)
def test_mistakes_raise_at_the_call_and_leave_nothing_behind(mistake, error, message):
    world = World()
    with pytest.raises(error, match=message):
        mistake(world)
    run(world, 2, dt=1)


def test_real_time_tasks_go_on_through_a_pause():
    world, rang, panel = World(), [], Transform()

    def menu():
        yield world.tween(panel, 1, x=4, real_time=True)
        rang.append("opened")

    world.paused, world.clock.time_scale = True, 0.1
    world.start(menu(), real_time=True)
    world.every(0.5, rang.append, "blink", real_time=True)
    world.after(0.1, rang.append, "game")
    world.step(0.25)
    assert (panel.x, rang) == (1, [])
    world.step(0.75)
    assert (panel.x, sorted(rang)) == (4, ["blink", "blink", "opened"])


def test_a_field_of_whole_numbers_is_tweened_through_them():
    class Score(Record):
        points: int = 0

    world, score = World(), Score()
    world.tween(score, 1, points=10)
    world.step(0.37)
    assert score.points == 4


def test_a_tween_from_infinity_is_refused_at_once():
    with pytest.raises(ValueError, match="range must be finite, not inf"):
        World().tween(Light.point(), 1, range=10)


def test_a_tween_of_no_time_does_not_undo_a_later_write():
    world, place = World(), Transform()
    task = world.tween(place, 0, x=10)
    assert place.x == 10
    place.x = 3
    world.step()
    assert task.done and place.x == 3
