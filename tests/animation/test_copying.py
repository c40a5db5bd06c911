"""Copies, clones and loaded scenes go on as their originals do."""

import copy
import pickle

import numpy as np
import pytest
from rigs import assert_pose, character, random_clip, skeleton, slide

from engine import Animator, LookAtIK, Morph, Name, Skeleton, Transform, TwoBoneIK, World


def in_mid_play():
    rng = np.random.default_rng(4)
    world, animator, _ = character(*(random_clip(rng, name) for name in "abc"), root_motion="hips")
    animator.play("a")
    world.step(0.2)
    animator.blend({"b": 1, "c": 2}, fade=1)
    animator.layer("lid").play(slide("open", "", 3, 5), loop=False, fade=0.5)
    cup = world.spawn(Name("cup"), Transform((0.3, 1, 0.4)), parent=1)
    world.add(world.find("arm"), TwoBoneIK(cup, weight=0.5))
    world.add(world.find("leg"), LookAtIK(cup, weight=0.5))
    world.step(0.3)
    return world


@pytest.mark.parametrize("how", ["clone", "load"])
@pytest.mark.parametrize("removing", [None, Animator, TwoBoneIK])
def test_a_twin_goes_on_in_mid_fade_and_under_ik(tmp_path, how, removing):
    world = in_mid_play()
    if how == "clone":
        other, twin = world, world.clone(1)
    else:
        world.save(tmp_path / "a.scene")
        other, twin = World.load(tmp_path / "a.scene"), 1
    for each, root in ((world, 1), (other, twin)) if removing else ():
        each.remove(root if removing is Animator else each.find("arm", under=root), removing)
    for _ in range(5):
        assert_pose(other.get(twin, Skeleton), world.get(1, Skeleton).local_poses)
        assert other.get(twin, Transform).position == pytest.approx(
            world.get(1, Transform).position
        )
        for each in {world, other}:
            each.step(0.25)


@pytest.mark.parametrize("how", [copy.copy, copy.deepcopy, lambda c: pickle.loads(pickle.dumps(c))])
def test_a_copy_has_the_state_and_no_entity(how):
    world = in_mid_play()
    world.add(1, Morph([0.5, 0], ["smile", "frown"]))
    animator, bones, morph = (how(world.get(1, kind)) for kind in (Animator, Skeleton, Morph))
    assert animator.state() == world.get(1, Animator).state()
    assert_pose(bones, world.get(1, Skeleton).local_poses)
    morph["frown"] = 1
    assert (morph["smile"], world.get(1, Morph)["frown"]) == (0.5, 0)
    World().spawn(animator, bones, morph)


@pytest.mark.parametrize(
    ("component", "name", "value"),
    [
        (Animator(), "in_place", "no"),
        (Animator(), "root_motion", 2.5),
        (Animator(), "speed", np.nan),
        (TwoBoneIK((0, 0, 0)), "target", "hand"),
        (TwoBoneIK((0, 0, 0)), "wieght", 1),
        (LookAtIK(1), "axis", (0, 0, 0)),
        (LookAtIK(1), "limit", -1),
        (skeleton(), "names", "abcd"),
        (Morph([0]), "weights", [1, 2]),
    ],
)
def test_a_bad_write_names_its_field(component, name, value):
    with pytest.raises((AttributeError, TypeError, ValueError), match=name):
        setattr(component, name, value)


def test_subclasses_count():
    class Acting(Animator): ...

    class Glance(LookAtIK): ...

    world, animator, bones = World(), Acting([slide("walk", "arm", 0, 1)]), skeleton()
    world.spawn(bones, animator, Glance((5, 0, 0)))
    animator.play("walk")
    world.step(0.25)
    assert (bones["arm"].x, world.get(1, Transform).yaw) == pytest.approx((0.25, 90))
