"""Copies of entities with all that is below them."""

import random
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pytest

from engine import (
    Animator,
    Entity,
    Material,
    Mesh,
    Model,
    ModelInstance,
    Name,
    Node,
    Part,
    Transform,
    World,
    assets,
    load,
)


@dataclass
class Squad:
    leader: Entity
    rival: Entity | None = None
    size: int = 0
    members: list[Entity] = field(default_factory=list)
    posts: dict[str, tuple[Entity, int]] = field(default_factory=dict)
    task: object = field(default=None, metadata={"saved": False})


def test_references_follow_the_copy_and_assets_are_shared():
    world = World()
    outsider, room = world.spawn(), world.spawn(Transform((5, 0, 0)))
    top = world.spawn(Mesh.cube(), Material("red"), parent=room)
    child = world.spawn(Name("child"), Transform((0, 1, 0)), parent=top)
    squad = Squad(child, outsider, child, [top, outsider], {"door": (child, child)}, print)
    world.add(top, squad)
    twin = world.clone(top)
    (below,) = world.children(twin)
    assert world.get(twin, Squad) == Squad(
        below, outsider, child, [twin, outsider], {"door": (below, child)}
    )
    assert squad.members == [top, outsider] and world.children(room) == [top, twin]
    assert world.get(twin, Material) is world.get(top, Material)
    assert world.get(below, Transform).world_position == (5, 1, 0)


def test_a_plain_object_gets_its_own_lists():
    class Bag:
        def __init__(self):
            self.items, self.on_open = ["key"], print

    world = World()
    first = world.spawn(Bag())
    world.get(world.clone(first), Bag).items.append("coin")
    assert world.get(first, Bag).items == ["key"]


def test_a_playing_character_and_what_it_holds_go_on_as_the_original_does():
    world = World()
    fox = world.spawn(model := load(assets.path("models/fox.glb")))
    world.spawn(Mesh.cube(0.1), parent=world.find(model.nodes[-1].name, under=fox))
    world.get(fox, Animator).play("run")
    world.step(0.3)
    twin = world.clone(fox)
    for _ in range(2):
        np.testing.assert_allclose(world.triangles(twin), world.triangles(fox), atol=1e-5)
        world.step(0.2)


def outline(world, entity):
    own = sorted(type(c).__name__ for c in world.components(entity))
    place = tuple(world.get(entity, Transform).position)
    return (
        own,
        place,
        world.try_get(entity, Name),
        [outline(world, e) for e in world.children(entity)],
    )


@pytest.mark.parametrize("seed", range(12))
def test_any_edits_to_a_models_instance_are_copied(seed):
    rng, world, part = random.Random(seed), World(), Part(Mesh.cube(), Material())
    model = Model(Node(f"n{i}", rng.randrange(-1, i), parts=[part] * (i % 3)) for i in range(8))
    root = world.spawn(model)
    for _ in range(8):
        entity, other = (rng.choice([root, *world.descendants(root)]) for _ in range(2))
        edit = rng.randrange(6)
        if edit == 0 and entity != root:
            world.despawn(entity)
        elif edit == 1 and other not in (entity, *world.descendants(entity)):
            world.set_parent(entity, other)
        elif edit == 2:
            world.spawn(rng.choice([model, Mesh.sphere()]), parent=entity)
        elif edit == 3:
            world.try_remove(entity, Mesh)
        else:
            world.get(entity, Transform).x += rng.random()
    before = world.entities()
    twin = world.clone(root)
    assert outline(world, twin) == outline(world, root)
    np.testing.assert_allclose(world.triangles(twin), world.triangles(root), atol=1e-5)
    world.despawn(twin)
    assert world.entities() == before


def test_a_material_on_a_models_root_dresses_it_until_it_is_removed():
    world, own, red, blue = World(), Material(), Material("red"), Material("blue")
    root = world.spawn(Model([Node("box", parts=[Part(Mesh.cube(), own)])]), red)
    box, worn = world.find("box"), []
    for change in (
        lambda: None,
        lambda: world.add(root, blue),
        lambda: world.remove(root, Material),
    ):
        change()
        worn.append(world.get(box, Material))
    assert worn == [red, blue, own]
    again = world.spawn(world.remove(root, ModelInstance))
    assert (len(world.triangles(root)), len(world.triangles(again))) == (0, 12)


class Route(NamedTuple):
    goal: Entity
    stops: list[int]


@dataclass
class Courier:
    home: Entity
    route: Route


def test_entities_in_named_tuples_and_from_arrays_follow_a_clone():
    world = World()
    original = world.spawn()
    route = Route(original, [original])
    world.add(original, route, Courier(np.int64(original), route))
    copy = world.clone(original)
    assert world.get(copy, Route) == (copy, [original])
    assert world.get(copy, Courier) == Courier(copy, Route(copy, [original]))
    assert world.get(copy, Route).stops is not route.stops
