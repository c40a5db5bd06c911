"""The format itself: old files, bad files, and what cannot be saved."""

import json
import random
import shutil
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from scene_samples import Enemy, Holder, Mood, Motion, Player, Weapon

from engine import (
    Animator,
    AssetError,
    Camera,
    Collider,
    Mesh,
    Name,
    RigidBody,
    Skeleton,
    Text,
    Transform,
    World,
)

FIRST = Path(__file__).with_name("version_1.scene")
OURS = [Enemy, Motion, Player]


@pytest.fixture
def beside_the_model(tmp_path):
    shutil.copy(FIRST.with_suffix(".glb"), tmp_path)


def written(tmp_path, entities, **sections):
    path = tmp_path / "a.scene"
    path.write_text(json.dumps({"scene": 1, "entities": entities} | sections))
    return path


def test_version_1_opens_for_ever():
    """The file must never be regenerated: a change of format needs a migration."""
    world = World.load(FIRST, OURS)
    hero, crate = world.find("héro"), world.find("crate")
    assert world.get(world.find("enemy"), Enemy) == Enemy(hero, Mood.ANGRY, [Weapon(2.5)])
    assert world.parent(world.find("sword")) == world.find("hand")
    assert world.get(world.find("tail"), Skeleton)["b"].x == 0.5
    assert world.get(world.main_camera(), Camera).fov == 60
    assert [label.text for _, label in world.query(Text)] == ["Score: 0"]
    assert world.get(hero, Animator).time == world.time == pytest.approx(0.51)
    world.step(0.24)
    assert world.get(world.find("hand"), Transform).x == pytest.approx(1.5)
    assert world.get(crate, RigidBody).velocity.y == pytest.approx(-9.81 * 0.75, abs=1e-3)
    assert world.physics.position(hero).x == pytest.approx(0.75, abs=1e-3)


def test_one_change_is_one_line(tmp_path):
    world = World()
    entities = [world.spawn(Name(f"n{i}"), Transform((i, 0.1, 0)), Enemy()) for i in range(3)]
    world.save(tmp_path / "a.scene")
    world.get(entities[1], Transform).z = 0.3
    world.save(tmp_path / "b.scene")
    a, b = ((tmp_path / f"{name}.scene").read_text().splitlines() for name in "ab")
    changed = [new.strip() for old, new in zip(a, b, strict=True) if old != new]
    assert changed == ['"Transform": {"position": [1.0, 0.1, 0.3]},']


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_editors_save_them(tmp_path, beside_the_model, encoding):
    (tmp_path / "a.scene").write_text(FIRST.read_text("utf-8"), encoding, newline="\r\n")
    assert World.load(tmp_path / "a.scene", OURS).find("héro")


def test_a_newer_version_is_refused(tmp_path):
    with pytest.raises(AssetError, match="version 3 is newer"):
        World.load(written(tmp_path, {}, scene=3))


@dataclass
class Bag(list):
    capacity: int = 3


class Tagged(NamedTuple("Pair", [("a", int)])):
    def __init__(self, a):
        self.tag = "lost"


def cyclic():
    items = []
    items.append(Holder(items))
    return items


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (lambda: 1, r"entity 2, Holder\.value: .*function"),
        ({"a": [1, threading.Lock()]}, r"entity 2, Holder\.value\['a'\]\[1\]: .*lock"),
        (np.array([None]), "array of object"),
        (Holder(object()), r"Holder\.value\.value"),
        (Mood, r"Holder\.value: "),
        (cyclic(), "contains itself"),
        (Bag(), "contents as a list"),
        (Tagged(1), "'tag' besides its fields"),
        ("transform", "keep the entity instead"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_refusal_names_the_field_and_leaves_the_old_file(tmp_path, value, message):
    world, transform = World(), Transform()
    world.spawn(transform)
    world.save(path := tmp_path / "a.scene")
    before = path.read_bytes()
    world.spawn(Holder(transform if isinstance(value, str) else value))
    with pytest.raises(AssetError, match=message):
        world.save(path)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


def test_other_refusals(tmp_path):
    class Plain:
        def __init__(self):
            self.health = 3

    world = World()
    with pytest.raises(AssetError, match="model's file name"):
        world.save(tmp_path / "fox.glb")
    world.spawn(Plain())
    with pytest.raises(AssetError, match=r"entity 1, Plain: .*make it a dataclass"):
        world.save(tmp_path / "a.scene")


def test_nothing_that_a_file_names_is_imported_or_called(tmp_path, monkeypatch):
    (tmp_path / "sample_module.py").write_text("class Thing: pass")
    monkeypatch.syspath_prepend(tmp_path)
    records = {"1": {"sample_module.Thing": {}, "Name": "a"}, "2": {"Extras": {"value": 1}}}
    with pytest.raises(AssetError, match=r"entity 1.*sample_module.Thing.*components=\[Thing\]"):
        World.load(written(tmp_path, records))
    records["2"]["Extras"]["value"] = {"$": "pathlib.Path"}
    with pytest.warns(UserWarning, match="is not known") as caught:
        world = World.load(written(tmp_path, records), skip_unknown=True)
    assert len(caught) == 2 and world.components(1) == [Name("a")] and not world.components(2)
    assert "sample_module" not in sys.modules


def test_classes_can_move_and_gain_fields(tmp_path):
    @dataclass
    class Chest:
        gold: int
        items: list = field(default_factory=list)

    path = written(tmp_path, {"1": {"old.place.Chest": {"gold": 5}}})
    assert World.load(path, [Chest]).get(1, Chest) == Chest(5, [])
    for fields, message in (({"gold": 1, "item": 2}, "no field 'item'"), ({}, "gold is missing")):
        with pytest.raises(AssetError, match=message):
            World.load(written(tmp_path, {"1": {"old.Chest": fields}}), [Chest])
    with pytest.raises(TypeError, match="list of classes"):
        World.load(path, [Chest(1)])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "a.scene:1: not a valid scene"),
        ('{"scene": 1,\n<<<<<<< ours', "a.scene:2: "),
        ("[]", "no version"),
        ("[" * 100_000, "not a valid scene"),
        ('{"scene": 1, "entities": {"1": {}, "1": {}}}', "'1' is given twice"),
        ('{"scene": 1, "entitys": {}}', "nearest: 'entities'"),
        ('{"scene": 1, "clock": {"fixed_dt": 0}}', "clock"),
    ],
    ids=range(7),
)
def test_bad_text(tmp_path, content, message):
    (tmp_path / "a.scene").write_text(content)
    with pytest.raises(AssetError, match=message):
        World.load(tmp_path / "a.scene")


ASSETS = {
    "loop": [{"$asset": "loop"}],
    "short": {"$array": "uint8", "shape": [10], "zlib": "eJwDAAAAAAE="},
    "huge": {"$array": "uint8", "shape": [10**15], "zlib": "eJwDAAAAAAE="},
}


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"@parent": 1}, "cycle"),
        ({"@parent": 9}, "entity 9 does not exist"),
        ({"Transform": {"position": [0, float("nan"), 0]}}, "Transform: .*finite"),
        ({"Transform": {"postion": [0, 0, 0]}}, "nearest: 'position'"),
        ({"Camera": {"fov": 500}}, "Camera: .*fov"),
        ({"Mesh": {"positions": [[0, 0, 0]], "indices": [0, 0, 7]}}, "index 7"),
        ({"RigidBody": {"mass": -1}}, "mass"),
        ({"Extras": {"value": {"$asset": "loop"}}}, "contains itself"),
        ({"Extras": {"value": {"$asset": "short"}}}, "does not fit"),
        ({"Extras": {"value": {"$asset": "huge"}}}, "past the limit"),
    ],
)
def test_bad_entities(tmp_path, record, message):
    with pytest.raises(AssetError, match=f"entity 1.*{message}"):
        World.load(written(tmp_path, {"1": record}, assets=ASSETS))


def places(value):
    keys = value if isinstance(value, dict) else range(min(len(value), 4))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.filterwarnings("ignore:.*(no longer in|placeholder)")
def test_damage_anywhere_gives_only_asset_errors(tmp_path, beside_the_model):
    rng, refused = random.Random(1), 0
    junk = [None, -1, 0, 3, 1e308, float("nan"), "x", [], {}, [1, 2, 3], True, 10**30]
    World.load(shutil.copy(FIRST, tmp_path), OURS).save(tmp_path / "latest.scene")
    for source in [FIRST, tmp_path / "latest.scene"] * 100:
        document = json.loads(source.read_bytes())
        holder, key = rng.choice(list(places(document)))
        holder[key] = rng.choice(junk)
        (tmp_path / "a.scene").write_text(json.dumps(document))
        try:
            World.load(tmp_path / "a.scene", OURS)
        except AssetError:
            refused += 1
    assert 80 < refused < 200


def test_many_entities_keep_every_bit(tmp_path):
    world, mesh, rng = World(), Mesh.cube(), np.random.default_rng(5)
    for number in range(2000):
        world.spawn(mesh, parent=number or None)  # One chain, deeper than Python can recurse.
    world.spawn(Collider.cube(1))
    with world.arrays(Transform) as before:
        before.position = rng.normal(size=(2001, 3)) * 10.0 ** rng.integers(-20, 9, (2001, 1))
        before.rotation = rng.normal(size=(2001, 4))
    world.save(tmp_path / "a.scene")
    loaded = World.load(tmp_path / "a.scene")
    with world.arrays(Transform) as before, loaded.arrays(Transform) as after:
        assert before.position.tobytes() == after.position.tobytes()
        assert before.rotation.tobytes() == after.rotation.tobytes()
    assert loaded.parent(2000) == 1999


def test_a_camera_that_would_not_load_is_not_saved(tmp_path):
    world = World()
    world.spawn(camera := Camera(near=1, far=5))
    camera.near = 10
    with pytest.raises(AssetError, match=r"entity 1, Camera: .*past its near"):
        world.save(tmp_path / "a.scene")


@pytest.mark.parametrize("path", ["//host/share/a", {"$path": "//host/share/a"}])
@pytest.mark.parametrize(
    "field", ["ModelSource.path", "Text.font", "Picture.texture", "Material.color_map"]
)
def test_no_field_leads_to_a_network(tmp_path, field, path):
    component, name = field.split(".")
    with pytest.raises(AssetError, match=r"never opened|\$file"):
        World.load(written(tmp_path, {"1": {component: {name: path}}}))
