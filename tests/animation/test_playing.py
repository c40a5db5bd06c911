import json

import numpy as np
import pytest
from rigs import about_z, assert_pose, character, random_clip, skeleton, slide

from engine import Animator, Clip, ClipEnded, MarkPassed, Stage, Track, Transform, World
from engine.scene.movers import Movers

WALK, RUN = slide("walk", "arm", 0, 2, 2), slide("run", "arm", 10, 11)
KICK = slide("kick", "leg", 4, 5)


def test_nothing_plays_until_asked():
    world, animator, bones = character(WALK)
    world.step(1)
    assert (bones["arm"].x, animator.current, animator.playing) == (0.5, None, False)


def test_mistakes_raise_at_once_and_change_nothing():
    _, animator, _ = character(WALK, RUN)
    animator.play("walk", start=1)
    with pytest.raises(KeyError, match=r"'fly'.*'walk', 'run'"):
        animator.play("fly")
    with pytest.raises(ValueError, match=r"no track of clip 'wag'.*'tail'.*'hips'"):
        animator.play(slide("wag", "tail", 0, 1))
    with pytest.raises(KeyError, match="nearest: 'spine'"):
        animator.layer("upper", mask="spin")
    for options in ({"speed": np.nan}, {"fade": -1}, {"start": np.inf}):
        with pytest.raises(ValueError, match=next(iter(options))):
            animator.play("run", **options)
    with pytest.raises(ValueError, match="above 0"):
        animator.blend({"run": 0})
    with pytest.raises(TypeError, match="takes Clips"):
        Animator(["walk"])
    assert (animator.weights, animator.time) == ({"walk": 1}, 1)


def test_a_write_works_or_raises():
    world, animator, _ = character(WALK)
    upper = animator.layer("upper", "spine")
    for layer in (animator, upper):
        with pytest.raises(ValueError, match="no clip to loop"):
            layer.loop = False
        layer.play("walk")
        with pytest.raises(AttributeError, match="speed"):
            layer.sped = 2
        with pytest.raises(TypeError):
            layer.weights["walk"] = 0
        world.step(2.5)
        layer.loop = False
        world.step(1)
        assert layer.playing
        world.step(1)
        assert (layer.loop, layer.playing, layer.time) == (False, False, 2)
    with pytest.raises(TypeError):
        upper.mask["leg"] = 1


def test_playing_every_frame_carries_on_and_start_seeks():
    world, animator, bones = character(WALK, RUN)
    animator.play("run")
    for _ in range(4):
        animator.play("walk", fade=0.5)
        world.step(0.25)
    assert (animator.weights, bones["arm"].x) == ({"walk": 1}, 1)
    animator.play("walk", start=0.25)
    world.step(0)
    assert bones["arm"].x == 0.25


def test_an_ended_clip_plays_again_unless_asked_for_every_frame():
    world, animator, bones = character(RUN)
    ended = []
    world.on(ClipEnded, ended.append)
    for _ in range(30):
        animator.play("run", loop=False)
        world.step(0.1)
    assert (len(ended), bones["arm"].x, animator.playing) == (1, 11, False)
    world.step(0.1)
    for count in (2, 3):
        animator.play("run", loop=False)
        world.step(5)
        assert len(ended) == count


def test_pause_seek_speed_and_stop():
    world, animator, bones = character(WALK)
    animator.play("walk")
    for change, x in [
        (lambda: None, 0.25),
        (animator.pause, 0.25),
        (lambda: animator.seek(1), 1),
        (animator.resume, 1.25),
        (lambda: setattr(animator, "speed", -2), 0.75),
        (lambda: animator.stop(fade=0.5), (0.25 + 0.5) / 2),
        (lambda: None, 0.5),
    ]:
        change()
        world.step(0.25)
        assert bones["arm"].x == pytest.approx(x)
    assert animator.weights == {}


def test_backward_starts_at_the_end_and_an_ended_clip_can_turn_round():
    world, animator, bones = character(WALK)
    animator.play("walk", speed=-1, loop=False)
    world.step(0.5)
    assert bones["arm"].x == 1.5
    world.step(9)
    animator.speed = 1
    world.step(0.25)
    assert bones["arm"].x == 0.25


@pytest.mark.parametrize("fade", [0, 0.2])
def test_bones_that_the_new_clip_leaves_return_to_rest(fade):
    world, animator, bones = character(WALK, KICK)
    animator.play("kick")
    world.step(0.5)
    animator.play("walk", fade=fade)
    world.step(0.5)
    assert tuple(bones["leg"].position) == (0, -0.5, 0)
    bones["leg"].x = 7
    world.step(0.1)
    assert bones["leg"].x == 7


def test_an_interrupted_fade_does_not_jump():
    world, animator, bones = character(WALK, RUN, KICK)
    animator.play("walk")
    for name in ("run", "kick", "walk", "run"):
        world.step(0.1)
        before = bones.local_poses
        animator.play(name, fade=0.4)
        world.step(0)
        assert_pose(bones, before)
        assert sum(animator.weights.values()) == pytest.approx(1)


@pytest.mark.parametrize("state", ["playing", "paused", "ended", "world paused"])
@pytest.mark.parametrize("end", [0, 40])
def test_a_pose_set_late_does_not_accumulate(state, end):
    clip = Clip("nod", [Track("arm", "rotation", [0, 1], [about_z(0), about_z(end)])])
    world, animator, bones = character(clip)
    world.add_system(lambda *_: bones["arm"].rotate((0, 0, 1), 10), Stage.LATE)
    animator.play("nod", start=1 if state == "ended" else 0.5, loop=False)
    world.paused = state == "world paused"
    if state == "paused":
        animator.pause()
    for _ in range(4):
        world.step(0.1)
        assert bones["arm"].roll == pytest.approx(end * animator.time + 10, abs=1e-3)


def test_a_held_pose_moves_no_rows():
    world, animator, _ = character(RUN)
    animator.play("run", loop=False)
    world.step(2)
    world.step(0.1)
    moved = []
    world.graph.tree.on_moved.append(lambda rows, _: moved.append(rows))
    world.step(0.1)
    assert not moved


def test_a_blend_keeps_its_clips_in_step():
    world, animator, bones = character(WALK, RUN, KICK)
    animator.blend({"walk": 3, "run": 1})
    world.step(1.75 / 2)  # Half of 0.75 * 2 s + 0.25 * 1 s.
    assert bones["arm"].x == pytest.approx(0.75 * 1 + 0.25 * 10.5)
    animator.blend({"walk": 1, "run": 1, "kick": 2})
    world.step(0)
    assert bones["arm"].x == pytest.approx(0.25 * 1 + 0.25 * 10.5 + 0.5 * 0.5)
    assert bones["leg"].x == pytest.approx(0.5 * 4.5)


def test_a_layer_covers_only_its_masked_bones():
    both = Clip("both", [*RUN.tracks, *KICK.tracks])
    world, animator, bones = character(WALK, both)
    animator.play("walk")
    upper = animator.layer("upper", mask="spine")
    upper.play("both")
    world.step(0.5)
    assert (bones["arm"].x, bones["leg"].x) == (10.5, 0)
    upper.weight, upper.mask = 0.5, {"hips": 1, "arm": 0.5}
    world.step(0)
    assert (bones["arm"].x, bones["leg"].x) == pytest.approx((0.5 + 10 / 4, 4.5 / 2))
    upper.stop()
    world.step(0)
    assert (bones["arm"].x, bones["leg"].x) == (0.5, 0)


def marks_of(steps, **options):
    world, animator, _ = character(slide("m", "arm", 0, 1, marks={"a": 0, "b": 0.3, "z": 1}))
    seen = []
    world.on(MarkPassed, lambda event: seen.append(event.mark))
    world.on(ClipEnded, lambda event: seen.append("."))
    animator.play("m", **options)
    for dt in steps:
        world.step(dt)
    return "".join(seen)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "abzabzabza"),
        ({"loop": False}, "abz."),
        ({"speed": -1}, "zbazbazbaz"),
        ({"speed": -1, "loop": False}, "zba."),
        ({"start": 0.3, "speed": 0.5}, "bzab"),
        ({"speed": 0}, ""),
    ],
)
def test_events_come_once_each_however_time_is_cut(seed, options, expected):
    cuts = np.random.default_rng(seed).dirichlet(np.ones(1 + seed * 7)) * 3
    for steps in (cuts, [0, *[1 / 60] * 180, 0], [0.1] * 30):
        assert marks_of(steps, **options) == expected


def test_a_mark_added_while_playing_is_reported_and_a_seek_passes_none():
    clip = slide("m", "arm", 0, 1)
    world, animator, _ = character(clip)
    animator.play("m")
    world.step(0.1)
    clip.marks["hit"] = 0.5
    world.step(0.5)
    assert world.events(MarkPassed) == [MarkPassed(1, "m", "hit")]
    animator.seek(0.1)
    animator.seek(0.7)
    world.step(0.1)
    assert world.events(MarkPassed) == []


def test_handlers_can_play_and_despawn():
    world, animator, bones = character(WALK, RUN)
    character(RUN, world=world)[1].play("run", loop=False)
    world.on(ClipEnded, lambda e: animator.play("walk") if e.entity == 1 else world.despawn(2))
    animator.play("run", loop=False)
    world.step(1)
    world.step(0.25)
    assert (bones["arm"].x, world.exists(2)) == (0.25, False)


@pytest.mark.parametrize("steps", [1, 7, 150])
@pytest.mark.parametrize("speed", [1, -1])
def test_root_motion_moves_the_entity_instead_of_the_bone(steps, speed):
    stride = Clip("stride", [Track("hips", "position", [0, 1], [(0, 1, 0), (0, 2, 3)])])
    world, animator, bones = character(stride, root_motion=True)
    world.add(1, Transform(euler=(90, 0, 0), scale=2))
    animator.play("stride", speed=speed)
    for _ in range(steps):
        world.step(2.5 / steps)
    assert tuple(world.get(1, Transform).position) == pytest.approx((15 * speed, 0, 0), abs=1e-3)
    assert tuple(bones["hips"].position) == pytest.approx((0, 1.5, 0), abs=1e-5)
    animator.in_place = True
    animator.seek(0.1)
    world.step(0.5)
    assert tuple(animator.travel) == pytest.approx((3 * speed, 0, 0), abs=1e-4)
    assert world.get(1, Transform).x == pytest.approx(15 * speed, abs=1e-3)


@pytest.mark.parametrize(
    ("layer", "clip", "expected"),
    [
        ({}, slide("dodge", "hips", 0, -4), -4),
        ({"weight": 0.25}, slide("dodge", "hips", 0, -4), 0.75 * 2 - 1),
        ({"mask": "spine"}, slide("dodge", "hips", 0, -4), 2),
        ({"additive": True}, slide("dodge", "hips", 0, -4), -2),
        ({}, slide("stand", "hips", 0, 0), 0),
        ({}, KICK, 2),
    ],
)
def test_a_layer_moves_the_entity_as_far_as_it_poses_the_root(layer, clip, expected):
    world, animator, _ = character(slide("walk", "hips", 0, 2), root_motion="hips")
    animator.play("walk")
    animator.layer("upper", **layer).play(clip)
    world.step(1)
    assert (world.get(1, Transform).x, animator.travel.x) == pytest.approx((expected, expected))


def test_a_restored_animator_carries_on_exactly():
    rng = np.random.default_rng(3)
    clips = [random_clip(rng, "same name") for _ in range(3)]
    clips[1].marks["step"] = 0.4
    world, animator, bones = character(WALK)
    animator.play(clips[0], speed=-0.5)
    animator.play(clips[1], fade=1)
    animator.layer("upper", "spine", 0.7).blend({clips[2]: 1, "walk": 2}, loop=False)
    world.step(0.3)
    state = json.loads(json.dumps(animator.state()))
    other, twin, twin_bones = character()
    twin.restore(state, animator.clips_in_use())
    assert twin.state() == state
    for _ in range(10):
        world.step(0.3)
        other.step(0.3)
        assert_pose(twin_bones, bones.local_poses, 0)
        for kind in (MarkPassed, ClipEnded):
            assert other.events(kind) == world.events(kind)


def test_a_restored_node_knows_where_it_rests():
    world, bob = World(), slide("bob", "", 5, 6)
    animator = world.get(world.spawn(Transform((1, 2, 3)), Animator([bob])), Animator)
    animator.play("bob")
    world.step(0.5)
    twin, place = Animator(), world.get(1, Transform).copy()
    twin.restore(animator.state(), animator.clips_in_use())
    world.spawn(place, twin)
    twin.stop()
    assert tuple(place.position) == (1, 2, 3)


def test_a_bad_state_changes_nothing():
    _, animator, _ = character(WALK)
    animator.play("walk")
    good = animator.state()
    for bad in ({"layers": [{}]}, {"clips": ["gone"]}, {"layers": [{"name": "", "weight": 7}]}):
        with pytest.raises(ValueError, match="does not fit"):
            animator.restore(bad)
    assert animator.state() == good
    assert Animator().state() == {}


def test_play_before_spawning():
    world, bones, animator, misfit = World(), skeleton(), Animator([WALK]), Animator([WALK])
    animator.play("walk", start=1)
    misfit.play("walk")
    world.spawn(animator, bones)
    world.spawn(misfit)
    with pytest.raises(ValueError, match="no track of clip 'walk'"):
        world.step(0)
    world.step(0.5)
    assert bones["arm"].x == 1.5


@pytest.mark.parametrize("seed", range(4))
def test_any_run_of_calls_gives_the_pose_of_its_state_and_leaves_nothing_behind(seed):
    rng = np.random.default_rng(seed)
    pose = Clip("pose", [Track("leg", "scale", [0], [(2, 2, 2)])], marks={"now": 0})
    clips = [pose, *(random_clip(rng, name) for name in "abc")]
    world, animator, bones = character(*clips)
    layers = [animator, animator.layer("upper", "spine")]
    calls = [
        lambda layer, clip, x: layer.play(clip, loop=x < 0.5, fade=x),
        lambda layer, clip, x: layer.play(clip, start=x, speed=x - 0.5),
        lambda layer, clip, x: layer.blend({clip: x, "a": 1 - x}, fade=x / 2),
        lambda layer, clip, x: layer.stop(fade=x * (x > 0.5)),
        lambda layer, clip, x: layer.pause() if x < 0.5 else layer.resume(),
        lambda layer, clip, x: layer.current and layer.seek(x),
        lambda layer, clip, x: setattr(layer, "speed", round(4 * x - 2)),
        lambda layer, clip, x: setattr(layer, "weight", min(2 * x, 1)),
        lambda layer, clip, x: setattr(animator, "root_motion", x < 0.3),
    ]
    for _ in range(80):
        for _ in range(rng.integers(3)):
            calls[rng.integers(len(calls))](
                layers[rng.integers(2)], rng.choice(clips), rng.random()
            )
        world.step(rng.uniform(0, 0.4))
        other, twin, twin_bones = character()
        twin.restore(animator.state(), animator.clips_in_use())
        other.step(0)
        assert_pose(bones, twin_bones.local_poses)
    animator.stop()
    world.step(0)
    assert_pose(bones, bones.rest, 0)
    world.despawn(1)
    assert not world.graph.tree.holds.any()


def test_root_motion_goes_through_an_entitys_mover():
    offsets = []
    world, animator, _ = character(slide("walk", "hips", 0, 1), root_motion=True)
    world.set_parent(1, world.spawn(Transform(euler=(90, 0, 0), scale=2)))
    animator.play("walk")
    world.step(0.25)
    world.resource(Movers)[1] = offsets.append
    world.step(0.5)
    del world.resource(Movers)[1]
    world.step(0.125)
    assert np.sum(offsets, axis=0) == pytest.approx((0, 0, -1), abs=1e-6)
    assert world.get(1, Transform).x == 0.375


def test_an_ended_clip_that_is_asked_for_every_frame_stays_ended_after_loading(tmp_path):
    world, animator, _ = character(RUN)
    for _ in range(3):
        animator.play("run", loop=False)
        world.step(0.6)
    world.save(tmp_path / "a.scene")
    twin = World.load(tmp_path / "a.scene").get(1, Animator)
    twin.play("run", loop=False)
    assert not twin.playing
