"""No attribute of a user's class goes missing in silence."""

import json
import threading
from dataclasses import InitVar, dataclass, field

import pytest

from engine import AssetError, World


def loaded(tmp_path, cls, fields):
    entities = {"1": {f"game.{cls.__name__}": fields}}
    (tmp_path / "a.scene").write_text(json.dumps({"scene": 1, "entities": entities}))
    return World.load(tmp_path / "a.scene", [cls]).get(1, cls)


@pytest.mark.parametrize("options", [{}, {"slots": True}, {"frozen": True}])
def test_a_new_field_that_post_init_sets_is_made(tmp_path, options):
    @dataclass(**options)
    class Health:
        points: int
        most: int = field(init=False)

        def __post_init__(self):
            object.__setattr__(self, "most", self.points)

    assert loaded(tmp_path, Health, {"points": 3}) == Health(3)


def test_a_marker_that_has_gained_data_is_refused(tmp_path):
    class Boss:
        def __init__(self):
            self.phase = 1

    with pytest.raises(AssetError, match=r"Boss\.phase is missing"):
        loaded(tmp_path, Boss, {})


def test_private_attributes_are_made_afresh_and_change_no_field(tmp_path):
    @dataclass
    class Bag:
        size: int
        items: list

        def __post_init__(self):
            self.size *= 2
            self.items.append("map")
            self._lock, self._same = threading.Lock(), self.items

    world = World()
    world.spawn(Bag(1, []))
    world.save(tmp_path / "a.scene")
    assert "_lock" not in (tmp_path / "a.scene").read_text("utf-8")
    bag = World.load(tmp_path / "a.scene").get(1, Bag)
    assert bag == Bag(1, []) and bag._same is bag.items and not bag._lock.locked()


def test_a_private_attribute_that_could_not_be_made_again_is_refused(tmp_path):
    @dataclass
    class Safe:
        code: InitVar[int]

        def __post_init__(self, code):
            self._code = code

    world = World()
    world.spawn(Safe(1))
    with pytest.raises(AssetError, match="Safe: its _code is private"):
        world.save(tmp_path / "a.scene")
