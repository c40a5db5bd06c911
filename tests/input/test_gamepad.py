"""Each gamepad on its own, and all of them as one."""

import random

import pytest

from engine import AssetError, Recording, Stage, World
from engine.input.recording import record


def test_players_are_apart_and_the_world_sees_them_as_one():
    world = World()
    first, second = world.input.gamepad(0), world.input.gamepad(1)
    world.input.bind("fire", "f", "right_trigger")
    world.input.press("w", "f")
    first.set_axis("left_stick", (1, 0))
    second.set_axis("left_stick_x", -0.05)  # At rest, it must not undo the other's push.
    second.set_axis("right_trigger", 1)
    assert tuple(first.vector("move")) == (1, 0) and tuple(second.vector("move")) == (0, 0)
    assert second.down("fire") and not first.down("fire") and world.input.axis("left_stick_x") == 1
    first.press("pad_a")
    second.press("pad_a")
    world.step()
    first.disconnect()
    world.step()
    assert (
        first.released("jump") and world.input.down("jump") and not world.input.axis("left_stick")
    )
    world.input.consume("pad_a")
    assert not second.down("jump")
    world.input.release_all()
    assert not second.held and not world.input.held


def test_a_player_can_borrow_keys_and_each_press_reaches_one_fixed_step():
    world, jumps = World(), []
    players = [world.input.gamepad(number) for number in range(2)]
    players[1].bind("jump", "pad_a", "shift")
    world.add_system(
        lambda *_: jumps.extend(p.number for p in players if p.pressed("jump")), Stage.FIXED
    )
    world.input.tap("right_shift", "space")
    world.step(0.1)
    players[0].tap("pad_a")
    world.step(0.001)
    world.step(0.1)
    assert jumps == [1, 0] and world.input.actions["jump"] == ("space", "pad_a")


def test_a_recording_replays_each_gamepad(tmp_path):
    def watched():
        world, seen = World(), []
        readers = [world.input, *map(world.input.gamepad, range(3))]
        world.add_system(lambda *_: seen.append([(r.held, r.axis("move")) for r in readers]))
        return world, seen

    (world, seen), rng = watched(), random.Random(1)
    world.input.gamepad(2).connect("wheel")
    world.input.gamepad(1).press("pad_b")
    with record(world) as recording:
        for _ in range(60):
            pad = world.input.gamepad(rng.randrange(3))
            rng.choice([pad.press, pad.release])(rng.choice(["pad_a", "pad_b"]))
            pad.set_axis("left_stick", (rng.uniform(-1, 1), 0))
            world.step()
    recording.save(path := tmp_path / "a.jsonl")
    world, again = watched()
    Recording.load(path).replay(world)
    assert again == seen and [pad.name for pad in world.input.gamepads] == ["wheel"]
    path.write_bytes(path.read_bytes() + b'["gamepad", 0, "bind", "x"]')
    with pytest.raises(AssetError):
        Recording.load(path)
