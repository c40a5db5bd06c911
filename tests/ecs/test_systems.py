"""Stages, events, and plain esper calls inside systems."""

import random
from collections import defaultdict
from dataclasses import dataclass

import esper
import pytest

from engine import Light, Mesh, Name, Stage, TaskSystem, Transform, TransformSystem, World


@dataclass
class Ping:
    number: int = 0


class LoudPing(Ping):
    pass


def test_stages_run_in_order_and_systems_in_the_order_added():
    world, calls = World(), []

    class Second(esper.Processor):
        def process(self, dt):
            calls.append(("second", dt))

    def note(name):
        return lambda world, dt: calls.append((name, dt))

    world.add_system(note("late"), Stage.LATE)
    world.add_system(note("first"))
    world.add_system(Second())
    world.add_system(note("fixed"), Stage.FIXED)
    world.add_system(note("input"), Stage.INPUT)
    world.step(1 / 30)
    assert calls == [
        ("input", 1 / 30), ("fixed", 1 / 60), ("fixed", 1 / 60),
        ("first", 1 / 30), ("second", 1 / 30), ("late", 1 / 30),
    ]  # fmt: skip


@pytest.mark.parametrize("rate", [24, 30, 60, 144, 1000])
def test_a_second_has_sixty_fixed_steps_at_any_rate(rate):
    world, calls = World(), []
    world.add_system(lambda world, dt: calls.append(dt), Stage.FIXED)
    for _ in range(rate):
        world.step(1 / rate)
    assert len(calls) == 60


class WithoutDt(esper.Processor):
    def process(self):
        pass


def script(world, dt):
    yield


@pytest.mark.parametrize("system", [WithoutDt, lambda dt: None, script, 3])
def test_what_cannot_run_is_refused_when_added(system):
    with pytest.raises(TypeError, match="system"):
        World().add_system(system)


def test_a_world_goes_on_after_a_system_raises():
    world = World()

    def reenter(world, dt):
        esper.create_entity(Ping())
        world.step()

    world.add_system(reenter)
    with pytest.raises(RuntimeError, match="its own world"):
        world.step()
    world.remove_system(reenter)
    world.step()
    assert (esper.current_world, len(list(world.query(Ping)))) == ("default", 1)


def test_an_engine_system_runs_alone():
    world = World()
    child = world.spawn(Transform((1, 0, 0)), parent=world.spawn(Transform((0, 2, 0))))
    system = TransformSystem(world)
    system.process(0)
    assert isinstance(system, esper.Processor)
    assert world.graph.tree.matrix[world.graph.row(child), :3, 3].tolist() == [1, 2, 0]


@pytest.mark.parametrize("seed", range(5))
def test_each_system_sees_each_event_exactly_once(seed):
    rng, world = random.Random(seed), World()
    sent, handled, seen = [], [], defaultdict(list)
    sending = True

    def send():
        while sending and rng.random() < 0.3:
            sent.append(rng.choice([Ping, LoudPing])(len(sent)))
            world.emit(sent[-1])

    def system(name):
        def run(world, dt):
            send()
            assert world.events(Ping) == world.events(Ping)
            seen[name] += world.events(Ping)
            send()

        return run

    world.on(Ping, lambda event: handled.append(event))
    for name, stage in enumerate([*Stage, *Stage]):
        world.add_system(system(name), stage)
    for step in range(60):
        sending = step < 57
        world.paused = sending and rng.random() < 0.2
        send()
        world.step(rng.choice([0, 0.001, 1 / 60, 0.06]) if sending else 1 / 60)
        seen["outside"] += world.events(Ping)
    assert len(sent) > 100 and len(seen) == 9
    assert all(events == sent for events in [handled, *seen.values()])
    assert not world.schedule.log._by_type


def test_a_handler_can_be_stopped():
    world, heard = World(), []
    stop = world.on(LoudPing, heard.append)
    world.emit(Ping(1))
    world.emit(LoudPing(2))
    stop()
    world.emit(LoudPing(3))
    assert heard == [LoudPing(2)]
    with pytest.raises(TypeError, match="is a class"):
        world.emit(Ping)


def test_esper_and_the_world_see_each_others_changes():
    world = World()
    first = world.spawn(Ping(1))
    with world.active():
        made = esper.create_entity(Mesh.cube(), Transform((0, 0, -5)), Name("box"))
        assert world.raycast((0, 0, 0), (0, 0, -1)).entity == world.find("box") == made
        second = world.spawn(Ping(2))
        assert sorted(e for e, _ in esper.get_component(Ping)) == [first, second]
        esper.add_component(made, Transform((0, 0, -9)))
        assert world.bounds(made).center == (0, 0, -9)


def test_deleting_what_is_gone_already_is_harmless():
    world = World()
    top = world.spawn()
    child = world.spawn(parent=top)
    with world.active():
        esper.delete_entity(top)
        assert not world.exists(child)
        esper.delete_entity(child)
        esper.delete_entity(top)
    world.step()
    assert world.entities() == []


def test_a_query_skips_what_esper_deleted():
    world = World()
    a, b = world.spawn(Ping()), world.spawn(Ping())
    with world.active():
        assert [(e, esper.delete_entity(b)) for e, _ in world.query(Ping)] == [(a, None)]


def test_esper_can_move_remove_and_alias_components():
    world = World()
    a, b, plain = world.spawn(Light.point()), world.spawn(), world.spawn(Transform())
    with world.active():
        esper.add_component(b, esper.remove_component(a, Light))
        esper.remove_component(plain, Transform)
        esper.add_component(plain, LoudPing(4), type_alias=Ping)
    assert [e for e, _ in world.query(Light, Transform)] == [b]
    assert world.components(plain) == [world.get(plain, Ping)] == [LoudPing(4)]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda a, b: esper.remove_component(a, Transform),
        lambda a, b: esper.add_component(a, esper.component_for_entity(b, Transform)),
    ],
)
def test_a_mistake_through_esper_raises_and_is_undone(mistake):
    world, place = World(), Transform((1, 2, 3))
    a, b = world.spawn(Mesh.cube(), place), world.spawn(Transform())
    with pytest.raises(ValueError, match="Transform"), world.active():
        mistake(a, b)
    with world.active():
        assert esper.component_for_entity(a, Transform) is world.get(a, Transform) is place
    assert world.bounds(a).center == (1, 2, 3)


def test_clearing_espers_database_reuses_no_number():
    world = World()
    old = [world.spawn(Mesh.cube()) for _ in range(3)]
    with world.active():
        esper.clear_database()
        assert world.entities() == []
        assert max(old) < esper.create_entity() < world.spawn()
    assert not len(world.triangles())


def test_an_engine_system_added_through_esper_does_not_run_twice():
    world, ticks = World(), []
    world.every(0.1, ticks.append, None, real_time=True)
    with world.active():
        esper.add_processor(TaskSystem())
    world.step(0.5)
    assert len(ticks) == 5


def test_processors_that_are_equal_or_frozen_are_each_a_system_of_their_own():
    ran = []

    @dataclass(frozen=True)
    class Bell:
        def process(self, dt):
            ran.append(self)

    world, first, second = World(), Bell(), Bell()
    world.add_system(first)
    world.add_system(second)
    world.remove_system(first)
    world.step()
    assert len(ran) == 1 and ran[0] is second
