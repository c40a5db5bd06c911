"""A saved scene, spawned in another world."""

import json
from dataclasses import dataclass, field

import numpy as np
import pytest
from scene_samples import Holder, robot, showcase

from engine import (
    Animator,
    AssetError,
    Collider,
    Entity,
    Follow,
    Mesh,
    ModelSource,
    Name,
    Orbit,
    RigidBody,
    Transform,
    World,
    load,
)


@dataclass
class Squad:
    leader: Entity
    fallen: Entity | None = None
    members: list[Entity] = field(default_factory=list)
    size: int = 1


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.scene"


def test_each_copy_is_whole_and_on_its_own(path):
    original = showcase(robot())
    original.save(path)
    world, prefab = World(), load(path)
    world.spawn(Name("first"))
    roots = [world.spawn(prefab, Transform((100 * n, 0, 0))) for n in range(3)]
    assert world.fog is None and world.time == 0
    assert np.allclose(prefab.bounds, original.bounds(), atol=1e-4)
    for n, root in enumerate(roots):
        shifted = world.triangles(root).mean(axis=(0, 1)) - (100 * n, 0, 0)
        assert shifted == pytest.approx(original.triangles().mean(axis=(0, 1)), abs=1e-3)
        hero = world.find("héro", under=root)
        orbits = [o.target for e, o in world.query(Orbit) if e in world.children(root)]
        assert orbits == [hero] and world.get(hero, Animator).current == "wave"
    world.get(world.find("héro", under=roots[0]), Animator).stop()
    world.step(0.5)
    heroes = [world.find("héro", under=root) for root in roots]
    assert [world.get(hero, Animator).playing for hero in heroes] == [False, True, True]
    assert world.physics.position(heroes[2]).x == pytest.approx(201, abs=0.02)
    assert len({world.get(floor, Mesh) for floor in world.find_all("floor")}) == 1
    world.save(path)
    assert World.load(path).entities() == world.entities()
    for root in roots:
        world.despawn(root)
    assert world.entities() == [1]


def test_fields_annotated_entity_follow_the_copy(path):
    camp = World()
    camp.despawn(fallen := camp.spawn())
    leader = camp.spawn(Name("leader"))
    camp.spawn(Name("squad"), Squad(leader, fallen, [leader], size=leader), Follow(leader))
    camp.save(path)
    world, prefab = World(), load(path, components=[Squad])
    for root in [world.spawn(prefab) for _ in range(2)]:
        entity, own = world.find("squad", under=root), world.find("leader", under=root)
        squad = world.get(entity, Squad)
        assert (squad.leader, squad.members, squad.size) == (own, [own], leader)
        assert world.get(entity, Follow).target == own
        assert not world.exists(squad.fallen) and world.spawn() > squad.fallen


def test_a_body_that_was_saved_asleep_falls_where_it_is_spawned(path):
    shelf = World()
    floor = shelf.spawn(Collider.cube(9), Transform((0, -5, 0)))
    body = shelf.get(shelf.spawn(Name("crate"), Collider.cube(1), RigidBody()), RigidBody)
    shelf.step(4)
    assert body.sleeping
    shelf.despawn(floor)
    body.sleeping = True
    shelf.save(path)
    world = World()
    world.spawn(load(path), Transform((0, 10, 0)))
    world.step(1)
    assert world.physics.position(world.find("crate")).y < 6


def test_a_prefab_can_load_in_the_background_and_be_held_in_a_field(path):
    bullet = World()
    bullet.spawn(Name("bullet"))
    bullet.save(path)
    world = World()
    gun = world.spawn(ModelSource(path), Holder(load(path)))
    world.save(path.with_name("level.scene"))
    loaded = World.load(path.with_name("level.scene"))
    loaded.wait_for_assets()
    assert loaded.children(gun) == loaded.find_all("bullet") == [2]
    assert loaded.find("bullet", under=loaded.spawn(loaded.get(gun, Holder).value)) > 2


def test_a_bad_prefab_leaves_nothing_behind(path):
    entities = {"1": {"Name": "a"}, "2": {"@parent": 3}, "3": {"@parent": 2}}
    path.write_text(json.dumps({"scene": 2, "entities": entities}))
    world, prefab = World(), load(path)
    with pytest.raises(AssetError, match=r"a\.scene: entity 3, @parent: .*cycle"):
        world.spawn(prefab)
    assert not world.entities()
    with pytest.raises(AssetError, match="cannot be saved as a model"):
        prefab.save(path.with_suffix(".glb"))
