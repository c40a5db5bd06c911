import numpy as np
import pytest
from rigs import about_z, character, slide

from engine import (
    AnimationState,
    Animator,
    BlendSpace,
    Clip,
    Skeleton,
    StateEntered,
    StateMachine,
    Track,
    Transition,
    World,
)

CLIPS = [
    slide(name, "arm", x, x + 1)
    for name, x in {"idle": 0, "walk": 10, "run": 20, "jump": 30, "fall": 40}.items()
]
GAIT = BlendSpace("speed", {"idle": 0, "run": 4, "walk": 1})


def hero():
    world, animator, _ = character(*CLIPS)
    machine = StateMachine(
        {"move": GAIT, "jump": AnimationState("jump", loop=False), "fall": "fall"},
        [
            Transition("*", "fall", "height > 5 or pushed and not braced", fade=0),
            Transition(["move", "jump"], "jump", "jump", fade=0.5),
            Transition("jump", "move", fade=0.5),
            Transition("fall", "move", "height <= 0"),
        ],
    )
    world.add(1, machine)
    world.step(0)
    return world, animator, machine


def test_one_parameter_interpolates_linearly():
    for speed in np.linspace(-1, 5, 25):
        expected = [np.interp(speed, [0, 1, 4], row) for row in np.eye(3)[[0, 2, 1]]]
        assert list(GAIT.weights(speed).values()) == pytest.approx(expected)


def test_two_parameters_give_each_clip_at_its_point_and_never_jump():
    rng = np.random.default_rng(0)
    space = BlendSpace(("x", "z"), dict(zip("abcdef", rng.normal(size=(6, 2)), strict=True)))
    for name, point in space.clips.items():
        assert space.weights(*point)[name] == pytest.approx(1)
    for point in rng.normal(0, 2, (50, 2)):
        here, near = (list(space.weights(*p).values()) for p in (point, point + 1e-6))
        assert (
            min(here) >= 0
            and sum(here) == pytest.approx(1)
            and here == pytest.approx(near, abs=1e-3)
        )


def test_a_trigger_is_used_once_and_the_state_ends_by_itself():
    world, animator, machine = hero()
    entered = []
    world.on(StateEntered, lambda event: entered.append((event.previous, event.state)))
    machine.trigger("jump")
    world.step(0.25)
    assert (machine.state, animator.weights["jump"]) == ("jump", 0.5)
    for _ in range(8):
        world.step(0.25)
    assert entered == [("move", "jump"), ("jump", "move")]
    assert animator.weights == {"idle": 1, "run": 0, "walk": 0}


def test_conditions_and_any_state():
    world, _, machine = hero()
    for changes, state in [
        ({"pushed": True, "braced": np.True_}, "move"),
        ({"braced": False, "height": 1}, "fall"),
        ({"pushed": 0}, "fall"),
        ({"height": 0}, "move"),
        ({"height": 6}, "fall"),
    ]:
        for name, value in changes.items():
            machine[name] = value
        world.step()
        assert machine.state == state
    machine.trigger("jump")  # Of no use here, so it is not kept for later.
    world.step()
    machine["height"] = 0
    for _ in range(2):
        world.step()
    assert machine.state == "move"


def test_steering_a_blend_space_neither_cuts_nor_prolongs_the_fade_into_it():
    world, animator, machine = hero()
    machine.state = "jump"
    world.step(1)
    for step in range(1, 5):
        machine["speed"] = step / 2
        world.step(0.125)
        assert animator.weights.get("jump", 0) == pytest.approx(1 - step / 4)
    assert animator.weights == pytest.approx(GAIT.weights(2))


@pytest.mark.parametrize("seed", range(3))
def test_a_loaded_or_cloned_machine_goes_on_as_the_original(tmp_path, seed):
    rng, (world, _, machine) = np.random.default_rng(seed), hero()

    def act(*machines):
        speed, chance = rng.uniform(0, 4), rng.random()
        for each in machines:
            each["speed"] = speed
            if chance < 0.2:
                each.trigger("jump")

    for _ in range(7):
        world.step(0.2)
        act(machine)
    world.save(tmp_path / "a.scene")
    twins = [(world, 1), (world, world.clone(1)), (loaded := World.load(tmp_path / "a.scene"), 1)]
    for _ in range(15):
        world.step(0.2)
        loaded.step(0.2)
        assert len({each.get(root, Skeleton)["arm"].x for each, root in twins}) == 1
        act(*(each.get(root, StateMachine) for each, root in twins))


def test_mistakes_are_named_and_change_nothing():
    _, _, machine = hero()
    for mistake, message in [
        (lambda: machine.__setitem__("sped", 1), "nearest: 'speed'"),
        (lambda: setattr(machine, "state", "jmup"), "nearest: 'jump'"),
        (lambda: Transition("a", "b", "__import__('os')"), "not understood"),
        (lambda: StateMachine({"a": "idle"}, [Transition("a", "b", "x")]), "no state 'b'"),
        (lambda: StateMachine({"a": "idle"}, [Transition("a", "a")]), "that state loops"),
        (lambda: BlendSpace(("x", "z"), {"idle": 0}), "a number for each"),
        (lambda: BlendSpace("x", {"idle": 0, "walk": 0}), "same point"),
    ]:
        with pytest.raises(ValueError, match=message):
            mistake()
    assert machine.state == "move"


def test_a_one_shot_plays_over_the_clip_below_and_gives_way(tmp_path):
    world, animator, _ = character(*CLIPS)
    animator.play("idle", speed=0)
    animator.play_once("jump", fade=0.5)
    world.save(tmp_path / "a.scene")
    for each in (world, World.load(tmp_path / "a.scene")):
        places = [each.step(0.25) or each.get(1, Skeleton)["arm"].x for _ in range(7)]
        assert places == pytest.approx([30.25 / 2, 30.5, 30.75, 31, 31 / 2, 0, 0])
        assert each.get(1, Animator).layer("once").weights == {}


def test_an_additive_layer_adds_its_change_and_others_in_its_batch_do_not():
    def turning(name, start, end):
        return Clip(
            name,
            [Track("arm", "rotation", [0, 1], [about_z(start), about_z(end)]), *CLIPS[1].tracks],
        )

    world, found = World(), []
    for additive in (True, False):
        _, animator, bones = character(world=world)
        animator.play(turning("base", 20, 40))
        animator.layer("sway", weight=0.5, additive=additive).play(turning("sway", 50, 90))
        found.append(bones["arm"])
    world.step(0.5)
    assert [(arm.roll, arm.x) for arm in found] == [
        pytest.approx(each, abs=1e-3) for each in ((40, 10.75), (50, 10.5))
    ]


def test_an_additive_pose_is_measured_from_rest():
    world, animator, bones = character(*CLIPS)
    animator.play("walk")
    animator.layer("lean", additive=True).play(slide("lean", "arm", 2.5, 2.5))
    world.step(0.5)
    assert bones["arm"].x == 12.5
