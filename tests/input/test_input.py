import math
import random
from types import SimpleNamespace

import pytest

from engine import Recording, Stage, World
from engine.input.recording import record


def watch(world, stage, read):
    seen = []
    world.add_system(lambda w, dt: seen.append(read(w.input)), stage)
    return seen


def edges(name):
    return lambda keys: (keys.pressed(name), keys.down(name), keys.released(name))


def test_a_press_shows_for_one_step_and_stays_down():
    world = World()
    seen = watch(world, Stage.UPDATE, edges("w"))
    for action in (world.input.press, world.input.press, world.input.release, lambda _: None):
        action("w")
        world.step()
    assert seen == [(1, 1, 0), (0, 1, 0), (0, 0, 1), (0, 0, 0)]


def test_a_tap_inside_a_frame_is_pressed_down_and_released():
    world = World()
    seen = watch(world, Stage.UPDATE, edges("jump"))
    world.input.tap("space")
    world.step()
    world.step()
    assert seen == [(1, 1, 1), (0, 0, 0)]


@pytest.mark.parametrize("rate", [7, 30, 60, 144, 1000])
def test_fixed_systems_get_every_press_and_all_motion_exactly_once(rate):
    world, rng = World(), random.Random(rate)

    def read(keys):
        space = keys.pressed("space"), keys.released("space")
        return *space, keys.mouse_delta.x, keys.wheel, len(keys.text)

    fixed, frames = watch(world, Stage.FIXED, read), watch(world, Stage.UPDATE, read)
    for _ in range(30):
        world.input.tap("space")
        world.input.move_mouse(by=(2, 0))
        world.input.scroll(1)
        world.input.type_text("é")
        for _ in range(rng.randrange(3)):
            world.step(rng.uniform(0, 2) / rate)
    for _ in range(40):
        world.step()
    for seen in (fixed, frames):
        assert [sum(column) for column in zip(*seen, strict=True)] == [30, 30, 60, 30, 30]


def test_presses_in_a_pause_do_not_reach_fixed_systems_but_a_release_does():
    world = World()
    fixed = watch(world, Stage.FIXED, lambda k: (k.pressed("space"), k.released("w")))
    world.input.press("w")
    world.step()
    world.paused = True
    world.input.tap("space")
    world.input.release("w")
    world.step()
    assert world.input.pressed("space")
    world.paused = False
    world.step()
    assert fixed == [(False, False), (False, True)]


def test_diagonals_are_no_faster_and_opposites_cancel():
    keys = World().input
    keys.press("w", "d")
    assert tuple(keys.vector("move")) == pytest.approx((math.sqrt(0.5),) * 2)
    keys.press("a")
    assert tuple(keys.vector("move")) == (0, 1)


def test_sticks_have_a_round_dead_zone_without_a_jump():
    keys = World().input
    keys.dead_zone = 0.2
    keys.set_axis("left_stick", (0.1, 0.1))
    assert tuple(keys.vector("move")) == (0, 0)
    keys.set_axis("left_stick_x", 0.36)
    keys.set_axis("left_stick_y", -0.48)
    assert tuple(keys.vector("move")) == pytest.approx((0.3, -0.4))
    assert keys.axis("left_stick_y") == pytest.approx(-0.4)
    keys.release_all()
    assert keys.axis("left_stick_x") == 0


def test_a_trigger_is_an_axis_and_a_button():
    world = World()
    world.input.bind("fire", "right_trigger", "mouse_left")
    seen = watch(world, Stage.UPDATE, lambda k: k.pressed("fire"))
    for value in (0.3, 0.6, 0.45, 0.6, 0.0, 1.0):
        world.input.set_axis("right_trigger", value)
        world.step()
        assert world.input.axis("fire") == pytest.approx(value)
    assert seen == [False, True, False, False, False, True]


def test_actions_are_rebound_in_one_world_and_can_be_injected_by_name():
    keys, other = World().input, World().input
    keys.bind("jump", "j")
    keys.bind("steer", ("z", "x"))
    keys.press("space", "z")
    other.press("space")
    assert (keys.down("jump"), other.down("jump"), keys.axis("steer")) == (False, True, -1)
    keys.press("jump")
    keys.set_axis("move", (0, -0.5))
    assert keys.down("jump") and tuple(keys.vector("move")) == (0, -0.5)


def test_shift_is_either_side_and_comes_up_with_the_last():
    world = World()
    world.input.press("left_shift", "right_shift")
    world.step()
    world.input.release("left_shift")
    world.step()
    assert world.input.down("sprint") and not world.input.released("shift")
    world.input.release_all()
    world.step()
    assert world.input.released("shift")


def test_the_cursor_moves_unless_it_is_captured():
    world = World()
    world.input.move_mouse((10, 20))
    world.input.move_mouse((15, 18))
    world.input.captured = True
    world.input.move_mouse(by=(100, 0))
    world.step()
    assert (tuple(world.input.mouse), tuple(world.input.mouse_delta)) == ((15, 18), (105, -2))


def test_a_consumed_press_is_hidden_until_the_next():
    world = World()
    world.input.press("mouse_left")
    world.input.consume("mouse_left")
    world.step()
    assert not world.input.pressed("mouse_left") and not world.input.down("mouse_left")
    world.input.release("mouse_left")
    world.input.press("mouse_left")
    world.step()
    assert world.input.pressed("mouse_left")


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda k: k.down("spcae"), ValueError, "nearest: 'space'"),
        (lambda k: k.press("a", "W"), ValueError, "nearest: 'w'"),
        (lambda k: k.down(32), TypeError, "named by text"),
        (lambda k: k.bind("w", "x"), ValueError, "name of a control"),
        (lambda k: k.bind("hop", "jump"), ValueError, "not to 'jump'"),
        (lambda k: k.bind("hop", ("a", "b", "c")), TypeError, "2 or 4"),
        (lambda k: k.press("left_stick"), ValueError, "set_axis"),
        (lambda k: k.set_axis("left_trigger", 255), ValueError, "-1 to 1"),
        (lambda k: k.move_mouse((math.nan, 0)), ValueError, "finite"),
        (lambda k: k.resize((0, 10)), ValueError, "positive"),
        (lambda k: setattr(k, "capturde", True), AttributeError, "capturde"),
    ],
)
def test_mistakes_raise_and_change_nothing(mistake, error, message):
    keys = World().input
    with pytest.raises(error, match=message):
        mistake(keys)
    assert not keys.held


@pytest.mark.parametrize("action", ["pause", "menu"])
def test_common_actions_are_not_names_of_keys(action):
    world = World()
    world.input.bind(action, "pause_break", "context_menu")
    world.input.press("context_menu")
    assert world.input.down(action)


def test_labels_and_shortcuts_follow_the_layout():
    world = World()
    controls = world.input
    controls.set_layout({"q": "a", "a": "q", "w": "z", "z": "w", "minus": "ß", "c": "с"})  # noqa: RUF001
    labels = map(controls.label, ("move", "jump", "minus", "comma", "page_up"))
    assert list(labels) == ["Q/D/S/Z", "Space", "ß", ",", "Page Up"]
    controls.tap("left_ctrl", "q", "c")
    world.step()
    assert [controls.shortcut(letter) for letter in "aqc"] == [True, False, True]
    with pytest.raises(ValueError, match="character keys"):
        controls.set_layout({"space": "x"})


def test_a_menu_takes_keys_sticks_and_the_wheel():
    world = World()
    controls = world.input
    controls.press("down")
    controls.set_axis("left_stick", (1, 0))
    controls.scroll(2)
    world.step()
    for name in ("down", "left_stick", "wheel"):
        controls.consume(name)
    assert not controls.wheel and tuple(controls.vector("move")) == (0, 0)
    controls.repeat("down")
    world.step()
    with controls.unconsumed():
        assert controls.repeated("down") and not controls.pressed("down")
    assert not controls.repeated("down")
    controls.set_axis("left_stick", (0, 0))
    controls.set_axis("left_stick", (1, 0))
    assert controls.axis("left_stick_x") == 1


def test_a_recording_holds_what_was_pasted_and_no_other_clipboard(tmp_path):
    def pasting():
        world, pasted = World(), []
        controls = world.input
        world.add_system(lambda *_: controls.shortcut("v") and pasted.append(controls.clipboard))
        return world, pasted

    (world, _), copied = pasting(), ["secret"]
    world.input.system_clipboard = SimpleNamespace(get_clipboard_text=lambda: copied[-1])
    with record(world) as recording:
        world.step()
        copied.append("name")
        world.input.tap("ctrl", "v")
        world.step()
    recording.save(tmp_path / "a.jsonl")
    assert b"secret" not in (tmp_path / "a.jsonl").read_bytes()
    world, pasted = pasting()
    Recording.load(tmp_path / "a.jsonl").replay(world)
    assert pasted == ["name"]
