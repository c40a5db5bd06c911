import random
from dataclasses import dataclass

import numpy as np
import pytest
from PIL import Image

from engine import AssetError, Camera, FirstPerson, Stage, Transform, World
from engine.testing import (
    Pictures,
    Recording,
    assert_picture,
    record,
    record_events,
    replay,
    run,
    run_until,
)


@dataclass
class Ping:
    number: int


@pytest.mark.parametrize(("seconds", "steps"), [(0, 0), (0.1, 6), (0.105, 7), (2.3, 138)])
def test_run_takes_exactly_that_long(seconds, steps):
    world = World()
    run(world, seconds)
    assert (world.time, world.clock.steps) == (pytest.approx(seconds), steps)


def test_a_timeout_describes_the_world():
    world = World()
    hero = world.spawn(Transform((1, 2, 3)))
    world.every(0.5, world.emit, Ping(0))
    world.input.press("w")
    with pytest.raises(AssertionError) as failure:
        run_until(world, lambda: world.get(hero, Transform).x > 5, timeout=1)
    for part in ("False after 1 s", ".x > 5", "position=(1.0, 2.0, 3.0)", "2 Ping", "held: w"):
        assert part in str(failure.value)
    world.paused = True
    with pytest.raises(AssertionError, match="paused"):
        run_until(world, lambda: False, timeout=0.1)


def test_events_are_kept_with_their_times_until_stopped():
    world = World()
    world.every(0.5, world.emit, Ping(1))
    with record_events(world, Ping) as pings, record_events(world) as everything:
        world.emit("other")
        run(world, 1)
    run(world, 1)
    assert pings == [Ping(1)] * 2 and pings.times == pytest.approx([0.5, 1])
    assert len(everything) == 3


def game():
    world, log = World(), []
    world.spawn(Camera(), FirstPerson(), eye := Transform())
    world.input.bind("fire", "f")

    def observe(world, dt):
        keys = world.input
        log.append((keys.pressed("fire"), keys.text, keys.size, *keys.mouse, *eye.position))
        if keys.pressed("fire"):
            keys.scroll(1)
        log.append(keys.wheel)

    world.add_system(observe, Stage.FIXED)
    return world, log


@pytest.mark.parametrize("seed", range(3))
def test_a_random_play_through_replays_exactly_from_its_file(tmp_path, seed):
    (world, log), rng = game(), random.Random(seed)
    keys = world.input
    moves = [
        lambda: keys.press(rng.choice("wasdf")),
        lambda: keys.release(rng.choice("wasdf")),
        lambda: keys.tap("fire", "escape"),
        lambda: keys.click((rng.random(), 5)),
        lambda: keys.move_mouse(by=(rng.gauss(0, 9), 1)),
        lambda: keys.set_axis("left_stick", (rng.random(), 0.3)),
        lambda: keys.set_axis("right_stick_x", rng.random()),
        lambda: keys.type_text('"é\n\u2028'),
        lambda: keys.resize((rng.randrange(1, 99), 50)),
        keys.release_all,
    ]
    keys.press("w")
    keys.set_axis("left_stick_y", 0.7)
    with record(world) as recording:
        for _ in range(150):
            for move in rng.choices(moves, k=rng.randrange(3)):
                move()
            world.step(rng.choice([1 / 60, rng.uniform(0, 0.05)]))
    recording.save(tmp_path / "play.jsonl")
    assert Recording.load(tmp_path / "play.jsonl") == recording
    again, log_again = game()
    replay(again, tmp_path / "play.jsonl")
    assert log_again == log and recording.duration == pytest.approx(world.time)


HEADER = '{"format": "scene-engine recording", "version": 1}\n'


def test_a_recording_saved_by_a_windows_editor_reads_the_same(tmp_path):
    text = HEADER + '["press", "w"]\n\n["step", 0.5, 2]'
    (tmp_path / "r").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert Recording.load(tmp_path / "r").steps == [(0.5, [("press", "w")]), (0.5, [])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("v 1 2 3", "r:1: not a recording"),
        (HEADER.replace("1", "2"), "version 1"),
        (HEADER + '["bind", "jump", "x"]', "r:2: expected"),
        (HEADER + '["step", -1, 1]', "r:2: a step's length"),
        (HEADER + '["step", 0.1, 99999999999]', "r:2: a count"),
        (HEADER + '["step", 0.1, 1]\n["scroll", NaN]', "r:3: a scroll must be finite"),
        (HEADER + '["press", 7]', "r:2"),
        (HEADER + '["press", "w', "r:2"),
        pytest.param(HEADER + "[" * 100_000, "r:2", id="nested"),
    ],
)
def test_a_bad_recording_names_its_line(tmp_path, text, message):
    (tmp_path / "r").write_text(text)
    with pytest.raises(AssetError, match=message):
        Recording.load(tmp_path / "r")


def noise():
    return np.random.default_rng(0).integers(20, 200, (50, 100, 3), np.uint8)


def test_a_missing_reference_fails_until_it_is_updated(tmp_path):
    path = tmp_path / "new" / "a.png"
    for _ in range(2):
        with pytest.raises(AssertionError, match="no such reference"):
            assert_picture(noise(), path, update=False)
    assert [f.name for f in path.parent.iterdir()] == ["a.actual.png"]
    assert_picture(noise(), path, update=True)
    written = path.read_bytes()
    assert_picture(noise() + 8, path, update=True)
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == written


def test_a_difference_writes_the_picture_and_marks_the_pixels(tmp_path):
    path, changed = tmp_path / "a.png", noise()
    Image.fromarray(noise()).save(path)
    changed[10:12, 20:25, 2] -= 9
    with pytest.raises(AssertionError, match=r"10 pixels .* worst by 9"):
        assert_picture(changed, path, update=False)
    with Image.open(tmp_path / "a.diff.png") as diff, Image.open(tmp_path / "a.actual.png") as got:
        assert np.array_equal((np.asarray(diff) == (255, 0, 0)).all(2), (changed != noise()).any(2))
        assert np.array_equal(np.asarray(got)[..., :3], changed)
    assert_picture(changed, path, allowed=0.002, update=False)
    assert list(tmp_path.iterdir()) == [path]


def test_alpha_counts_but_hidden_colour_does_not(tmp_path):
    clear = np.dstack([noise(), np.zeros((50, 100), np.uint8)])
    assert_picture(clear, tmp_path / "a.png", update=True)
    assert_picture(clear * 0, tmp_path / "a.png", update=False)
    with pytest.raises(AssertionError, match="5000 pixels"):
        assert_picture(noise() * 0, tmp_path / "a.png", update=False)


def test_other_sizes_damaged_references_and_floats_are_named(tmp_path):
    path = tmp_path / "a.png"
    assert_picture(noise(), path, update=True)
    with pytest.raises(AssertionError, match="100×10, but the reference is 100×50"):
        assert_picture(noise()[:10], path, update=False)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(AssertionError, match="cannot be read"):
        assert_picture(noise(), path, update=False)
    with pytest.raises(TypeError, match="uint8"):
        assert_picture(noise() / 255, path)


def test_each_test_and_call_has_a_file_of_its_own(tmp_path):
    for test in ("t[a/b]", "t[a:b]", "t[../x]", "t[A]", "t[a]", "t" * 300):
        picture = Pictures(tmp_path, test)
        for name in (None, None, "end"):
            picture(noise(), name, update=True)
    assert len({file.name.lower() for file in tmp_path.glob("*.png")}) == 18


def test_a_timeout_does_not_take_a_count_for_an_entity():
    world = World()
    goal = world.spawn(Transform())
    with pytest.raises(AssertionError, match="goal = 1\n"):
        run_until(world, lambda: world.time > goal, timeout=0.1)
