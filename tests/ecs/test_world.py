"""Entities, components and queries, as the public API promises them."""

import gc
import subprocess
import sys
import weakref
from dataclasses import dataclass

import esper
import numpy as np
import pytest

from engine import Camera, EntityError, Light, Material, Mesh, Name, Skeleton, Transform, World


@dataclass
class Health:
    points: int = 10


@dataclass
class Enemy:
    pass


def test_components_are_added_replaced_and_removed():
    world = World()
    entity = world.spawn(Health(1))
    world.add(entity, Health(2), Enemy())
    assert world.get(entity, Health) == Health(2)
    assert world.remove(entity, Enemy) == Enemy()
    assert (world.has(entity, Enemy), world.try_get(entity, Enemy)) == (False, None)
    with pytest.raises(EntityError, match="has no Enemy; it has Health"):
        world.get(entity, Enemy)


def test_despawn_takes_descendants_and_does_nothing_the_second_time():
    world = World()
    top, other = world.spawn(), world.spawn()
    world.spawn(parent=world.spawn(parent=top))
    world.despawn(top)
    world.despawn(top)
    assert world.entities() == [other]
    assert world.spawn() == 5  # Numbers are never reused.


@pytest.mark.parametrize("make", [Mesh.cube, Light.sun, Camera])
def test_what_needs_a_transform_gets_one_and_keeps_it(make):
    world = World()
    entity = world.spawn(make())
    with pytest.raises(ValueError, match="needs its Transform"):
        world.remove(entity, Transform)
    assert world.has(entity, Transform)


def test_query_shapes_follow_esper():
    world = World()
    a, b = world.spawn(Health(1), Enemy(), Name("a")), world.spawn(Health(2))
    assert list(world.query(Health)) == [(a, Health(1)), (b, Health(2))]
    assert list(world.query(Enemy, Health, Name)) == [(a, (Enemy(), Health(1), "a"))]


def test_a_query_skips_the_despawned_and_leaves_the_spawned_for_later():
    world = World()
    a, b, c = (world.spawn(Health(points)) for points in range(3))
    seen = []
    for entity, health in world.query(Health):
        seen.append((entity, health.points))
        world.despawn(b)
        world.add(c, Health(7))
        world.spawn(Health())
    assert seen == [(a, 0), (c, 7)]


def test_replacing_inside_a_query_does_not_sort_for_each_entity():
    world = World()
    entities = [world.spawn(Health()) for _ in range(50)]
    query = world.query(Health)
    items = world.registry.selection((Health,)).items
    for entity, _ in query:
        world.add(entity, Health(entity))
    assert world.registry.selection((Health,)).items is items
    assert list(world.query(Health)) == [(e, Health(e)) for e in entities]


def test_entities_from_arrays_serve_as_entities():
    world = World()
    entity = world.spawn()
    world.add(np.int64(entity), Health())
    assert [type(e) for e, _ in world.query(Health)] == [int]


MISTAKES = [
    (TypeError, "is a class", lambda w, e: w.spawn(Health(), Transform)),
    (TypeError, "is a class", lambda w, e: w.add(e, Enemy(), Health)),
    (TypeError, "load", lambda w, e: w.spawn("fox.glb")),
    (TypeError, "not a component", lambda w, e: w.spawn([Health()])),
    (TypeError, "component class", lambda w, e: w.get(e, Transform())),
    (TypeError, "number that spawn returned", lambda w, e: w.despawn(w.get(e, Transform))),
    (TypeError, "parnet", lambda w, e: w.spawn(parnet=e)),
    (TypeError, "Environment", lambda w, e: setattr(w, "environment", "sky.hdr")),
    (TypeError, "Fog", lambda w, e: setattr(w, "fog", 10)),
    (ValueError, "only one Health", lambda w, e: w.spawn(Health(), Health())),
    (ValueError, "belongs to entity 1", lambda w, e: w.spawn(Enemy(), w.get(e, Transform))),
    (ValueError, "belongs to entity 1", lambda w, e: World().spawn(w.get(e, Transform))),
    (ValueError, "cycle", lambda w, e: w.set_parent(e, w.children(e)[0])),
    (ValueError, "cycle", lambda w, e: w.set_parent(3, 3)),
    (ValueError, "finite", lambda w, e: setattr(w.get(e, Transform), "x", np.nan)),
    (ValueError, "finite", lambda w, e: setattr(w.get(e, Transform), "position", (5, 5, np.inf))),
    (ValueError, "finite", lambda w, e: setattr(w.get(e, Transform).position, "y", np.nan)),
    (ValueError, "dt", lambda w, e: w.step(-1)),
    (EntityError, "99", lambda w, e: w.add(99, Health())),
    (EntityError, "99", lambda w, e: w.spawn(Health(), parent=99)),
    (EntityError, "99", lambda w, e: w.set_parent(3, 99)),
    (EntityError, "no Enemy", lambda w, e: w.remove(e, Enemy)),
    (EntityError, "nothing under", lambda w, e: w.find("x", under=3)),
]


@pytest.mark.parametrize(("error", "message", "mistake"), MISTAKES)
def test_a_mistake_raises_at_once_and_changes_nothing(error, message, mistake):
    world = World()
    entity = world.spawn(Transform((1, 2, 3)), Health())
    world.spawn(parent=entity)
    world.spawn()

    def state():
        return [(e, world.parent(e), repr(world.components(e))) for e in world.entities()]

    before = state()
    with pytest.raises(error, match=message):
        mistake(world, entity)
    world.step()
    assert state() == before


def test_worlds_are_isolated_even_when_one_steps_another():
    outer, inner = World(), World()
    known = list(esper.get_entities()), esper.list_worlds()
    inner.add_system(lambda world, dt: (esper.create_entity(Health(1)), outer.spawn(Enemy())))

    def drive(world, dt):
        esper.create_entity(Health(2))
        inner.step(dt)
        esper.create_entity(Health(3))

    outer.add_system(drive)
    outer.step()
    assert [h.points for _, h in inner.query(Health)] == [1]
    assert [h.points for _, h in outer.query(Health)] == [2, 3]
    assert (len(list(outer.query(Enemy))), len(list(inner.query(Enemy)))) == (1, 0)
    assert (list(esper.get_entities()), esper.list_worlds()) == known


def test_a_dropped_world_is_freed_even_while_its_components_are_kept():
    @dataclass
    class Owner:
        world: World

    world = World()
    kept = Transform(), Light.sun(), Skeleton(["a"], [-1], [(0, 0, 0)]), Mesh.cube(), Material()
    world.spawn(Owner(world), *kept)
    world.add_system(lambda world, dt: esper.get_component(Owner))
    world.step()
    reference = weakref.ref(world)
    del world
    gc.collect()
    assert reference() is None
    kept[0].x = 3
    assert kept[0].world_position == (3, 0, 0)


def test_importing_and_stepping_touch_neither_gl_nor_numba():
    program = """
import sys
from engine import Camera, Light, Material, Mesh, World
world = World()
world.spawn(Mesh.sphere(), Material((1, 0, 0)))
world.spawn(Light.sun()), world.spawn(Camera())
world.step(0.1)
assert world.raycast((0, 0, 5), (0, 0, -1))
print([name for name in ("pyglet.gl", "numba", "OpenGL") if name in sys.modules])
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (run.stdout.strip(), run.stderr) == ("[]", "")
