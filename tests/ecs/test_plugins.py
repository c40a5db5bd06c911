"""Plugins, subclasses of their components, and esper's own ways of running things."""

from dataclasses import dataclass

import esper
import pytest

from engine import (
    Camera,
    Component,
    Mesh,
    Name,
    PhysicsSystem,
    Plugin,
    Stage,
    System,
    Transform,
    World,
)


def noting(log, word):
    return lambda world, dt: log.append(word)


def test_a_plugin_joins_on_meeting_a_subclass_of_its_component():
    class Fuse(Component):
        seconds: float = 1.0

    class ShortFuse(Fuse): ...

    log = []
    plugin = Plugin("fuses", components=[Fuse], systems=[System(noting(log, 1))], setup=log.append)
    world = World()
    world.step()
    short, plain = world.spawn(ShortFuse()), world.spawn(Fuse())
    world.add_plugin(plugin)
    world.step()
    assert log == [world, 1]
    assert [e for e, _ in world.query(Fuse)] == [short, plain]
    assert [e for e, _ in world.query(ShortFuse)] == [short]
    with pytest.raises(ValueError, match="only one Fuse"):
        world.spawn(Fuse(), ShortFuse())
    world.add(short, Fuse())
    assert not world.has(short, ShortFuse)


@pytest.mark.parametrize("order", ["abc", "cba", "bca"])
def test_the_order_of_systems_does_not_depend_on_when_plugins_joined(order):
    world, log = World(), []
    world.add_system(noting(log, "user"))
    for name in order:
        after = ["c"] if name == "a" else []
        world.add_plugin(Plugin(name, systems=[System(noting(log, name), after=after)]))
    world.step()
    assert log == ["b", "c", "a", "user"]


def test_a_dataclass_is_a_resource_with_its_defaults():
    @dataclass
    class Score:
        points: int = 0

    world = World()
    world.resource(Score).points += 1
    assert (world.resource(Score), World().resource(Score)) == (Score(1), Score(0))


def test_processors_come_and_go_by_espers_calls(world):
    log = []

    class Plain:
        def process(self):
            log.append("plain")

    class Urgent(esper.Processor):
        def process(self, dt):
            log.append(dt)

    class Late(Urgent): ...

    world.add_system(noting(log, "function"))
    world.add_system(late := Late(), Stage.LATE)
    esper.add_processor(Plain())
    esper.add_processor(Urgent(), priority=3)
    world.step(0.5)
    assert log == [0.5, "function", "plain", 0.5] and esper.get_processor(Late) is late
    esper.remove_processor(Late)
    world.remove_system(Urgent)
    world.step(0.5)
    assert log[4:] == ["function", "plain"] and esper.get_processor(Urgent) is None
    assert world.physics and isinstance(esper.get_processor(PhysicsSystem), PhysicsSystem)


def test_clearing_the_database_despawns_all_and_keeps_the_numbers_that_esper_then_gave(world):
    gone, rang = [], []
    world.watch(Name, removed=lambda _, name: gone.append(name))
    old = world.spawn(Mesh.cube(), Name("old"))
    world.spawn(Camera(), Name("child"), parent=old)
    world.after(0.1, rang.append, 1, entity=old)
    esper.clear_database()
    new = esper.create_entity(Mesh.cube(2), Name("new"))
    world.step(1)
    assert (gone, rang, world.entities(), world.children(new)) == (["child", "old"], [], [new], [])
    assert world.bounds().size == (2, 2, 2) and world.spawn() == 3


def test_an_alias_is_what_a_component_is_found_by(world):
    class Shape: ...

    class Circle(Shape): ...

    entity = esper.create_entity(Transform())
    esper.add_component(entity, circle := Circle(), type_alias=Shape)
    assert world.get(entity, Shape) is circle and not world.has(entity, Circle)
    assert type(esper.component_for_entity(world.clone(entity), Shape)) is Circle
