import sys

import numpy as np
import pytest
from rigs import about_z, assert_pose, character, expected_pose, random_clip, slerp, slide

from engine import AnimationSystem, Clip, Track, World
from engine.animation import player


@pytest.mark.parametrize("seed", range(8))
def test_a_mixed_crowd_follows_the_specification(seed):
    rng, world = np.random.default_rng(seed), World()
    clips = [random_clip(rng, f"clip{index}") for index in range(3)]
    crowd = []
    for _ in range(20):
        _, animator, bones = character(world=world)
        clip, speed, loop = clips[rng.integers(3)], rng.uniform(-2, 2), rng.random() < 0.5
        start = rng.uniform(0, clip.duration)
        animator.play(clip, start=start, loop=loop, speed=speed)
        crowd.append((bones, clip, start, speed, loop))
    for dt in (0, 0.1, 0.37, 2.9):
        world.step(dt)
        for bones, clip, start, speed, loop in crowd:
            time = start + speed * world.time
            assert_pose(bones, expected_pose(clip, time % clip.duration if loop else time))


@pytest.mark.parametrize("seed", range(8))
def test_cross_fades_are_the_slerp_of_both_clips(seed):
    rng, world, crowd = np.random.default_rng(seed), World(), []
    for _ in range(4):
        old, new, fade = random_clip(rng, "old"), random_clip(rng, "new"), rng.uniform(0.3, 1)
        _, animator, bones = character(old, new, world=world)
        animator.play("old", loop=False)
        animator.play("new", loop=False, fade=fade)
        crowd.append((bones, old, new, fade))
    for _ in range(6):
        world.step(0.19)
        for bones, old, new, fade in crowd:
            a, b = expected_pose(old, world.time), expected_pose(new, world.time)
            t = min(world.time / fade, 1)
            pose = [(1 - t) * x + t * y for x, y in zip(a, b, strict=True)]
            pose[1] = np.array([slerp(x, y, t) for x, y in zip(a[1], b[1], strict=True)])
            assert_pose(bones, pose, 3e-4)


@pytest.mark.parametrize("degrees", [0.001, 1, 90, 179])
def test_rotation_has_a_steady_speed_the_short_way(degrees):
    end = -np.array(about_z(degrees))
    world, animator, bones = character()
    animator.play(Clip("turn", [Track("arm", "rotation", [0, 1], [about_z(0), end])]))
    world.step(0.25)
    assert bones.local_poses[1][2] == pytest.approx(about_z(degrees / 4), abs=1e-6)


def test_a_step_key_applies_at_its_own_time():
    keys = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (3, 0, 0)]
    clip = Clip("steps", [Track("arm", "position", [0, 0.1, 0.7, 0.7], keys, "step")])
    world, animator, bones = character()
    for time, x in ((0.0999, 0), (0.1, 1), (0.7, 3), (5, 3)):
        animator.play(clip, start=time, loop=False)
        world.step(0)
        assert bones["arm"].x == x


@pytest.mark.parametrize("loop", [True, False])
def test_a_clip_of_no_length_is_a_pose(loop):
    world, animator, bones = character(Clip("pose", [Track("arm", "scale", [0], [(2, 3, 4)])]))
    animator.play("pose", loop=loop)
    world.step(0.3)
    assert tuple(bones["arm"].scale) == (2, 3, 4)
    assert (animator.time, animator.playing) == (0, loop)


def test_clips_no_longer_played_leave_the_pool(monkeypatch):
    monkeypatch.setattr(player, "_SMALL_POOL", 50)
    world, steady, steady_bones = character(slide("long", "arm", 0, 100, 100))
    _, animator, bones = character(world=world)
    steady.play("long")
    for index in range(80):
        animator.play(slide("fresh", "arm", index, index + 2))
        world.step(0.5)
        assert (bones["arm"].x, steady_bones["arm"].x) == pytest.approx((index + 1, world.time))
    assert world.resource(player.AnimationPlayer)._pool.size < 100


def calls_in_a_step(count):
    rng, world = np.random.default_rng(0), World()
    clips = [random_clip(rng, name) for name in "abc"]
    for index in range(count):
        _, animator, _ = character(world=world, root_motion="hips")
        animator.play(clips[index % 3], start=index / 100)
        if index % 2:
            animator.play(clips[(index + 1) % 3], fade=5)
    system, calls = AnimationSystem(world), []
    system.process(0.01)
    sys.setprofile(lambda frame, event, argument: calls.append(event))
    try:
        system.process(0.01)
    finally:
        sys.setprofile(None)
    return len(calls)


def test_a_steady_frame_makes_no_call_for_each_character():
    assert calls_in_a_step(600) - calls_in_a_step(120) < 120  # A few branches depend on the data.
