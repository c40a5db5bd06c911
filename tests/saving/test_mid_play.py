"""A scene of each format with every component in mid-play opens whole, and goes on as it did.

The first release saved mid_play/game.scene, and expected.json is its `report` of the saved world,
at once and after `play_on`. format_2.scene is that world as the second release saved it. None of
these files may ever be made again.
"""

import json
import re
import shutil
from pathlib import Path

import pytest
from mid_play import CLASSES, play_on, report, write_font

from engine import World

FOLDER = Path(__file__).with_name("mid_play")
EXPECTED = json.loads((FOLDER / "expected.json").read_bytes())


def differences(found, expected, tolerance, place=""):
    if isinstance(found, dict) and isinstance(expected, dict):
        keys = dict.fromkeys([*expected, *found])
        pairs = [(key, found.get(key, "absent"), expected.get(key, "absent")) for key in keys]
    elif isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        pairs = zip(range(len(found)), found, expected, strict=True)
    else:
        numbers = all(isinstance(value, int | float) for value in (found, expected))
        same = abs(found - expected) <= tolerance if numbers else found == expected
        return [] if same else [f"{place}: {found!r:.200}, not {expected!r:.200}"]
    return [d for key, a, b in pairs for d in differences(a, b, tolerance, f"{place}/{key}")]


@pytest.mark.parametrize("name", ["game.scene", "format_2.scene"])
@pytest.mark.parametrize("saved_again", [False, True])
def test_it_opens_whole_and_plays_on(tmp_path, name, saved_again):
    folder = shutil.copytree(FOLDER, tmp_path / "game")
    write_font(folder)
    world = World.load(folder / name, CLASSES)
    if saved_again:
        world.save(folder / "again.scene")
        world = World.load(folder / "again.scene", CLASSES)
    wrong = differences(report(world), EXPECTED["now"], 1e-4, "now")
    events = play_on(world)
    later = {k: v for k, v in (EXPECTED["now"] | EXPECTED["later"]).items() if v != "gone"}
    wrong += differences(report(world) | {"events": events}, later, 5e-3, "later")
    # A subclass of Text now counts as one, and so has a Transform.
    wrong = [
        line for line in wrong if not re.match(r"\w+/\d+ score(/components|: Transform)", line)
    ]
    assert not wrong, "\n".join(wrong)
