"""Watchers and handlers see whole entities, and one that raises costs nothing else."""

import random
from dataclasses import dataclass

import pytest

from engine import Mesh, Name, Stage, Transform, World, assets, load


class Enemy: ...


@dataclass
class Ping:
    number: int = 0


def fail(*_):
    raise KeyError("first")


def test_watchers_see_a_models_nodes_and_its_parent_coming_and_going():
    world, seen = World(), []

    def look(entity, _):
        seen.append((world.parent(entity), len(world.triangles(entity)), world.exists(entity)))

    world.watch(Enemy, look, look)
    room = world.spawn()
    slime = world.spawn(Enemy(), load(assets.path("models/slime.glb")), parent=room)
    whole = (room, len(world.triangles(slime)), True)
    world.despawn(room)
    assert seen == [whole, whole] and whole[1] > 0


def test_a_watcher_that_raises_leaves_the_change_whole_and_the_others_told():
    world, told = World(), []
    world.watch(Enemy, fail, fail)
    world.watch(Enemy, lambda e, _: told.append(e), lambda e, _: told.append(-e))
    top = world.spawn()
    with pytest.raises(KeyError, match="first"):
        world.spawn(Enemy(), Mesh.cube(), parent=top)
    (child,) = world.children(top)
    with pytest.raises(KeyError, match="first"):
        world.despawn(top)
    assert (told, world.entities(), len(world.triangles())) == ([child, -child], [], 0)


@pytest.mark.parametrize("seed", range(8))
def test_whatever_watchers_do_each_coming_has_one_going(seed):
    rng, world, present, budget = random.Random(seed), World(), {}, [600]

    def meddle():
        budget[0] -= 1
        entity = rng.choice(world.entities() or [None])
        if entity is None or rng.random() < 0.4:
            world.spawn(Enemy(), Mesh.cube(), parent=entity)
        else:
            rng.choice(
                [
                    world.despawn,
                    lambda e: world.add(e, Enemy()),
                    lambda e: world.try_remove(e, Enemy),
                ]
            )(entity)

    def watcher(coming):
        def call(entity, enemy):
            assert world.get(entity, Enemy) is enemy and present.get(enemy, False) != coming
            present[enemy] = coming
            if budget[0] > 0 and rng.random() < 0.4:
                meddle()

        return call

    world.watch(Enemy, watcher(True), watcher(False))
    while budget[0] > 0:
        meddle()
    assert {e for e, here in present.items() if here} == {e for _, e in world.query(Enemy)}


def test_a_handler_that_raises_loses_no_event():
    world, got = World(), []
    world.on(Ping, fail)
    world.on(Ping, got.append)
    with pytest.raises(KeyError, match="first"):
        world.emit(Ping(1), Ping(2))
    world.step()
    assert got == world.events(Ping) == [Ping(1), Ping(2)]


def test_a_handler_given_twice_is_stopped_once():
    world, got = World(), []
    stop, _ = world.on(Ping, got.append), world.on(Ping, got.append)
    stop()
    stop()
    world.emit(Ping())
    assert len(got) == 1


def test_a_pause_keeps_for_fixed_systems_what_came_before_it_and_the_latest_of_each_type():
    world, got = World(), []
    world.add_system(lambda world, dt: got.extend(world.events(object)), Stage.FIXED)
    world.add_system(
        lambda world, dt: dt and world.time < 0.02 and world.emit(*map(Ping, range(-200, 0)))
    )
    world.step()
    world.paused = True
    world.emit(Name("restart"))
    for number in range(1000):
        world.emit(Ping(number))
        world.step()
    world.paused = False
    world.step()
    numbers = [event.number for event in got if isinstance(event, Ping)]
    assert "restart" in got and numbers == [*range(-200, 0), *range(935, 1000)]


def test_a_query_can_leave_out_types_as_they_come_and_go():
    world = World()
    a, b, c = (world.spawn(Transform()) for _ in range(3))
    world.add(b, Enemy())
    assert [e for e, _ in world.query(Transform, without=Enemy)] == [a, c]
    found = []
    for entity, _ in world.query(Transform, without=(Enemy, Name)):
        found.append(entity)
        world.add(c, Name("late"))
    world.remove(b, Enemy)
    with world.arrays(Transform, without=Name) as view:
        assert (found, view.entities.tolist()) == ([a], [a, b])
