import numpy as np
import pytest
from pyglm import glm
from rigs import about_z, character

from engine import Clip, LookAtIK, Model, Node, Skeleton, Track, Transform, TwoBoneIK, World, load


def arm(world, place=None, rest=((0, 0, 0), (1, 0, 0), (1, 0, 0))):
    bones = Skeleton(["shoulder", "elbow", "hand"], [-1, 0, 1], rest)
    root = world.spawn(bones, place or Transform())
    return bones, world.find("hand", under=root)


def at(bone):
    return np.array(bone.world_position)


@pytest.mark.parametrize("seed", range(5))
def test_hands_reach_their_targets_with_elbows_toward_their_poles(seed):
    rng, world, arms = np.random.default_rng(seed), World(), []
    for _ in range(10):
        rest = [Transform((0, 1, 0), rng.normal(size=4)) for _ in range(3)]
        rest[0].scale = rng.choice([-1, 1], 3)
        place = Transform(rng.normal(size=3), rng.normal(size=4), (rng.choice([-2, 2]), 2, 2))
        bones, hand = arm(world, place, rest)
        way = rng.normal(size=3)
        target = at(bones[0]) + way / np.linalg.norm(way) * rng.uniform(0.5, 3.8)
        pole, holder = rng.normal(size=3) * 5, world.spawn(Transform(target - 1))
        world.add(hand, TwoBoneIK(world.spawn(Transform((1, 1, 1)), parent=holder), pole))
        arms.append((bones, target, pole))
    world.step(0)
    for bones, target, pole in arms:
        assert at(bones[2]) == pytest.approx(target, abs=1e-4)
        line = target - at(bones[0])
        elbow, wanted = (np.cross(line, point - at(bones[0])) for point in (at(bones[1]), pole))
        assert elbow / np.linalg.norm(elbow) == pytest.approx(
            wanted / np.linalg.norm(wanted), abs=1e-3
        )


@pytest.mark.parametrize(
    ("target", "reached"),
    [((0, 9, 0), (0, 2, 0)), ((-9, 0, 0), (-2, 0, 0)), ((1, 0, 0), (1, 0, 0)), ((0, 0, 0),) * 2],
)
def test_a_straight_arm_goes_as_near_as_it_can(target, reached):
    world = World()
    bones, hand = arm(world)
    world.add(hand, TwoBoneIK(target))
    world.step(0)
    assert at(bones["hand"]) == pytest.approx(reached, abs=1e-4)


def test_part_weight_does_not_accumulate_and_a_lost_target_lets_go():
    world = World()
    bones, hand = arm(world)
    ball = world.spawn(Transform((0, 5, 0)))
    world.add(hand, TwoBoneIK(ball, weight=0.5))
    for _ in range(3):
        world.step(0.1)
        assert at(bones["hand"]) == pytest.approx((2**0.5, 2**0.5, 0), abs=1e-4)
    world.despawn(ball)
    world.step(0.1)
    assert at(bones["hand"]) == pytest.approx((2, 0, 0))


def test_look_at_works_over_a_clip_and_within_its_limit():
    world, animator, bones = character()
    animator.play(Clip("lean", [Track("spine", "rotation", [0, 1], [about_z(0), about_z(60)])]))
    look, spine = LookAtIK((5, 1.5, 0)), world.find("spine")
    world.add(spine, look)
    world.add(world.find("arm"), LookAtIK((0, 9, 0), axis=(1, 0, 0)))
    world.step(0.5)
    assert tuple(-bones["spine"].forward) == pytest.approx((1, 0, 0), abs=1e-5)
    toward = glm.normalize(glm.vec3(0, 9, 0) - bones["arm"].world_position)
    assert tuple(bones["arm"].right) == pytest.approx(tuple(toward), abs=1e-5)
    look.limit = 30
    for _ in range(3):
        world.step(0.1)
        assert tuple(-bones["spine"].forward) == pytest.approx((0.5, 0, 0.75**0.5), abs=1e-5)
    world.remove(spine, LookAtIK)
    world.step(0)
    assert bones.local_poses[1][1] == pytest.approx(about_z(48), abs=1e-5)


def test_mistakes_are_named():
    with pytest.raises(TypeError, match=r"TwoBoneIK\.target"):
        TwoBoneIK("ball")
    with pytest.raises(ValueError, match="axis"):
        LookAtIK(1, axis=(0, 0, 0))
    world = World()
    world.spawn(TwoBoneIK((0, 0, 0)))
    with pytest.raises(ValueError, match="entity 1 needs two joints above it"):
        world.step(0)
    world.step(0)  # It is said once, and the world goes on.


def test_a_scene_whose_model_is_missing_steps(tmp_path):
    Model([Node("arm"), Node("forearm", 0, (1, 0, 0)), Node("hand", 1, (1, 0, 0))]).save(
        tmp_path / "arm.glb"
    )
    world = World()
    world.spawn(load(tmp_path / "arm.glb"))
    world.add(hand := world.find("hand"), TwoBoneIK((1, 1, 0)))
    world.step()
    world.save(tmp_path / "a.scene")
    (tmp_path / "arm.glb").unlink()
    with pytest.warns(UserWarning, match=r"arm\.glb"):
        world = World.load(tmp_path / "a.scene")
    world.step()
    assert world.get(hand, TwoBoneIK).target == (1, 1, 0)
