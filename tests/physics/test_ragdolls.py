"""Humanoids going limp."""

import numpy as np
import pytest
from humanoids import humanoid

from engine import (
    CharacterController,
    Collider,
    Joint,
    Mesh,
    Ragdoll,
    RigidBody,
    Skeleton,
    Transform,
    World,
)
from engine.testing import run


def standing(convention="mixamo", **build):
    """A world, its humanoid, that one's skeleton, and the bone of each role."""
    model, roles = humanoid(convention, **build)
    rest = [Transform(node.position, node.rotation, node.scale) for node in model.nodes]
    skeleton = Skeleton([n.name for n in model.nodes], [n.parent for n in model.nodes], rest)
    world = World()
    world.spawn(Mesh.plane(60), Collider())
    return world, world.spawn(skeleton, Transform(euler=(70, 0, 0))), skeleton, roles


def points(skeleton):
    return skeleton.world_matrices[:, :3, 3].copy()


@pytest.mark.parametrize(
    ("convention", "build"),
    [
        ("mixamo", {"unit": 0.01}),
        ("kaykit", {"leg": 0.4}),
        ("rigify", {"droop": 45, "loose": ["upper_leg"]}),
    ],
)
def test_it_starts_as_posed_falls_in_one_piece_and_lies_still(convention, build):
    world, hero, skeleton, roles = standing(convention, **build)
    skeleton[roles["left_upper_arm"]].rotate((0, 1, 0), 30)
    start = points(skeleton)
    ragdoll = world.physics.ragdoll(hero, mass=60)
    world.step(0)
    assert points(skeleton) == pytest.approx(start, abs=1e-3)
    bodies = [world.get(limb, RigidBody) for limb in ragdoll.limbs.values()]
    assert len(bodies) == 11 and sum(body.mass for body in bodies) == pytest.approx(60)
    world.get(ragdoll.limbs["chest"], RigidBody).apply_impulse((30, 0, 10))
    run(world, 8)
    end = points(skeleton)[list(roles.values())]
    assert -0.12 < end[:, 1].min() < end[:, 1].max() < 0.5
    assert max(np.linalg.norm(body.velocity) for body in bodies) < 0.1
    for a, b in (("hips", "left_upper_leg"), ("right_upper_arm", "right_lower_arm")):
        lengths = [np.linalg.norm(p[roles[a]] - p[roles[b]]) for p in (start, points(skeleton))]
        assert lengths[1] == pytest.approx(lengths[0], abs=0.01)


def test_knees_bend_backward_and_elbows_forward():
    world, hero, skeleton, roles = standing()
    world.get(hero, Transform).euler, world.physics.gravity = (0, 0, 0), (0, 0, 0)
    world.get(hero, Transform).y = 1
    for limb in (ragdoll := world.physics.ragdoll(hero)).limbs:
        if "lower" not in limb:
            world.get(ragdoll.limbs[limb], RigidBody).kind = "fixed"
    for push, free, stopped in ((9, "hand", "foot"), (-9, "foot", "hand")):
        world.physics.gravity = (0, 0, push)
        run(world, 2)
        for side in ("left", "right"):
            z = [points(skeleton)[roles[f"{side}_{tip}"], 2] for tip in (free, stopped)]
            assert z[0] * np.sign(push) > 0.2 and abs(z[1]) < 0.05


def test_it_takes_over_from_a_controller_and_leaves_nothing_behind():
    world, hero, _, _ = standing()
    world.add(hero, character := CharacterController())
    character.move((3, 0, 0))
    run(world, 0.2)
    before = world.entities()
    hips = world.physics.ragdoll(hero).limbs["hips"]
    assert not world.has(hero, CharacterController)
    assert world.get(hips, RigidBody).velocity.x == pytest.approx(3)
    run(world, 0.2)
    world.remove(hero, Ragdoll)
    world.step()
    assert world.entities() == before and not list(world.query(Joint))


def test_a_clone_and_a_loaded_world_fall_too(tmp_path):
    world, hero, skeleton, _ = standing()
    world.get(hero, Transform).y = 3
    world.physics.ragdoll(hero)
    run(world, 0.2)
    world.save(tmp_path / "a.scene")
    loaded, copy = World.load(tmp_path / "a.scene"), world.clone(hero)
    world.get(copy, Transform).x = 5
    run(world, 0.4), run(loaded, 0.4)
    assert points(loaded.get(hero, Skeleton)) == pytest.approx(points(skeleton), abs=1e-3)
    assert points(world.get(copy, Skeleton)) - (5, 0, 0) == pytest.approx(
        points(skeleton), abs=0.15
    )
    assert points(skeleton)[1:, 1].max() < 3


def test_what_is_no_humanoid_is_refused_and_left_alone():
    world = World()
    snake = world.spawn(Skeleton(["a", "b"], [-1, 0], [(0, 0, 0), (0, 1, 0)]), RigidBody())
    with pytest.raises(ValueError, match=r"no bone was found for .*left_upper_arm"):
        world.physics.ragdoll(snake)
    assert world.entities() == [snake] and world.has(snake, RigidBody)
