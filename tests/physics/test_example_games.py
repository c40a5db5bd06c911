"""Playing the driving game and the voxel game through their controls."""

import math
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from engine import CharacterController, Text, Transform, Vehicle, testing

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(name):
    path = EXAMPLES / f"{name}.py"
    assert len(path.read_text("utf-8").splitlines()) < 150
    return SimpleNamespace(**runpy.run_path(str(path)))


def test_each_player_has_their_own_keys_and_a_way_back():
    game = example("driving")
    world = game.make_world()
    red, blue = (vehicle for _, vehicle in world.query(Vehicle))
    testing.hold(world, "w", "d", "down", seconds=1.5)
    assert red.speed > 5 and red.steering == 1 and blue.speed < -5 and blue.steering == 0
    world.input.tap("r")
    testing.run(world, 0.1)
    assert abs(red.speed) < 0.1 and blue.speed < -5


def test_a_race_is_won_by_driving_through_every_gate():
    game = example("driving")
    world = game.make_world()
    _, (car, racer) = world.query(game.Racer)
    place, pad = world.get(car, Transform), world.input.gamepad(1)
    line = np.array([game.on_track(part).position for part in np.arange(200) / 200])
    racer.passed = game.GATES * (game.LAPS - 1)
    while racer.passed < game.LAPS * game.GATES and world.time < 45:
        goal = line[(np.linalg.norm(line - place.position, axis=1).argmin() + 7) % 200]
        left = np.dot(goal - place.position, place.right)
        pad.set_axis("left_stick", (np.clip(-left / 6, -0.7, 0.7), 0.4))
        world.step(0.1)
    world.step(0.1)
    assert world.get(racer.sign, Text).text == "Blue wins!" and place.up.y > 0.9


def test_digging_down_building_and_climbing_out():
    game = example("voxels").Game()
    world, blocks = game.world, game.blocks
    feet, count = world.get(game.player, Transform), np.count_nonzero(blocks)
    testing.run(world, 0.2)
    ground = round(feet.y)
    world.input.move_mouse(by=(0, 2000))
    testing.run(world, 0.1)
    world.input.click()
    testing.run(world, 0.8)
    assert feet.y == pytest.approx(ground - 1, abs=0.01) and np.count_nonzero(blocks) == count - 1
    world.input.tap("3")
    world.input.tap("mouse_right")  # It would be where the player stands.
    testing.run(world, 0.1)
    assert np.count_nonzero(blocks) == count - 1
    testing.hold(world, "space", seconds=0.45)
    world.input.tap("mouse_right")
    testing.run(world, 0.6)
    assert blocks[48, ground - 1, 48] == 3 and feet.y == pytest.approx(ground, abs=0.01)
    testing.hold(world, "w", "space", seconds=4)
    testing.run_until(world, lambda: world.get(game.player, CharacterController).grounded)
    x, y, z = (math.floor(value + 0.01) for value in feet.position)
    assert z < 44 and not blocks[x, y, z] and blocks[x - 1 : x + 2, y - 1, z - 1 : z + 2].any()
