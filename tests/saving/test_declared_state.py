"""Scenes hold what fields and plugins declare, whoever declares it."""

import json
import re
import subprocess
import sys
import threading
from dataclasses import dataclass, field

import esper
import pytest
from scene_samples import Enemy, robot, showcase

from engine import (
    AssetError,
    Camera,
    Material,
    Name,
    Plugin,
    RigidBody,
    Text,
    Transform,
    World,
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.scene"


def written(path, entities, version=2, **sections):
    path.write_text(json.dumps({"scene": version, "entities": entities} | sections))
    return path


def again(world, path, *components):
    world.save(path)
    before = path.read_bytes()
    loaded = World.load(path, components)
    loaded.save(path)
    assert path.read_bytes() == before
    return loaded


def test_no_private_name_of_the_engine_is_in_a_scene(path):
    showcase(robot()).save(path)
    assert not re.findall(r'"_\w*"', path.read_text("utf-8"))


def test_resources_that_declare_fields_are_saved(path):
    @dataclass
    class Score:
        points: int = 0
        cache: object = field(default=None, metadata={"saved": False})

    @dataclass
    class Wave:
        world: World
        left: list[Enemy] = field(default_factory=list)

    class Undeclared:
        def __init__(self, world):
            self.lock = threading.Lock()

    def best(world):
        return Score(5)

    world = World()
    world.resource(Score).points, world.resource(Score).cache = 7, print
    world.resource(best).points += 1
    world.resource(Wave).left.append(Enemy(3))
    world.resource(Undeclared)
    loaded = again(world, path)
    assert (loaded.resource(Score), loaded.resource(best)) == (Score(7), Score(6))
    assert loaded.resource(Wave) == Wave(loaded, [Enemy(3)])


def test_aliases_are_saved(path):
    class Foe:
        pass

    world = World()
    with world.active():
        esper.add_component(entity := esper.create_entity(Enemy(1)), Enemy(2), type_alias=Foe)
    loaded = again(world, path)
    with loaded.active():
        assert esper.component_for_entity(entity, Foe) == Enemy(2)
    assert loaded.get(entity, Enemy) == Enemy(1)


@pytest.mark.parametrize("version", [1, 2])
def test_a_field_can_be_renamed(path, version):
    @dataclass
    class Hero:
        health: int = field(metadata={"formerly": ["hp", "life"]})

    written(path, {"1": {"game.Hero": {"hp": 3}}, "2": {"game.Hero": {"life": 4}}}, version)
    assert list(World.load(path, [Hero]).query(Hero)) == [(1, Hero(3)), (2, Hero(4))]


def test_subclasses_of_the_engines_components(path):
    class Marker(Transform):
        pass

    class Paint(Material):
        pass

    class Crate(RigidBody):
        loot: int = 0

    world = World()
    entity = world.spawn(Marker((1, 2, 3)), Paint("red"), Crate(mass=3, loot=2))
    turned = world.spawn(Transform(euler=(0, 130, 0)))
    loaded = again(world, path)
    assert loaded.get(entity, Marker).y == 2 and loaded.get(entity, Paint).color.r == 1
    assert (loaded.get(entity, RigidBody).mass, loaded.get(entity, Crate).loot) == (3, 2)
    assert loaded.get(turned, Transform).pitch == 130


def test_format_1_could_have_two_of_what_is_now_one_type(path):
    class Title(Text):
        pass

    written(path, {"1": {"game.Title": {"text": "b"}, "Text": {"text": "a"}}}, version=1)
    with pytest.warns(UserWarning, match="a Title is a second Text"):
        world = World.load(path, [Title])
    assert [(world.parent(e), text.text) for e, text in world.query(Text)] == [
        (None, "a"),
        (1, "b"),
    ]


PACKAGE = """
from engine import Component, Entity, Plugin, Record, System

class Fuel(Component):
    litres: float = 1.0

class Depot(Record):
    pump: Entity | None = None

def burn(world, dt):
    for _, fuel in world.query(Fuel):
        fuel.litres -= dt

def log(world):
    return []

def build(world):
    world.resource(Depot).pump = world.spawn()

PLUGIN = Plugin(
    "fuel", components=[Fuel], resources=[Depot], systems=[System(burn)], setup=build,
    save=lambda world: world.resource(log), load=lambda world, old: world.resource(log).extend(old),
)
"""


def test_an_outside_plugin_needs_only_to_have_been_imported(path):
    path.with_name("fuel.py").write_text(PACKAGE)

    def run(code):
        command = [sys.executable, "-c", f"from engine import World\n{code}"]
        done = subprocess.run(command, cwd=path.parent, capture_output=True, text=True)
        return done.stdout + done.stderr

    make = "w = World(); w.spawn(Fuel(5)); w.resource(log).append('full'); w.save('a.scene')"
    assert not run(f"from fuel import *; {make}")
    shown = run(
        "import sys\ntry: World.load('a.scene')\nexcept Exception as error: print(error.cause)\n"
        "assert 'fuel' not in sys.modules\nfrom fuel import *\n"
        "w = World.load('a.scene'); w.step(1)\n"
        "print(w.entities(), w.resource(Depot).pump, w.get(2, Fuel).litres, w.resource(log))"
    )
    assert "fuel.Fuel is not known" in shown and shown.endswith("[1, 2] 1 4.0 ['full']\n"), shown


def test_a_plugins_state_that_cannot_be_saved_or_loaded_names_it(path):
    world = World()
    world.add_plugin(Plugin("odd", save=lambda world: {"call": print}))
    with pytest.raises(AssetError, match=r"odd\['call'\]: a scene cannot hold"):
        world.save(path)
    with pytest.raises(AssetError, match="the plugin 'other' is not known"):
        World.load(written(path, {}, plugins={"other": 1}))


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("Camera", {"active": "no"}),
        ("Light", {"intensity": -1}),
        ("RigidBody", {"ccd": "yes"}),
        ("Text", {"anchor": "middle"}),
        ("Follow", {"target": "hero"}),
        ("Material", {"double_sided": "false"}),
        ("Transform", {"scale": [1, 2]}),
        ("Collider", {"friction": -1}),
        ("ParticleEmitter", {"rate": None}),
        ("LookAtIK", {"target": 1, "weight": "all"}),
    ],
)
def test_a_value_in_a_file_is_refused_as_it_is_when_typed(path, name, fields):
    with pytest.raises((TypeError, ValueError)) as typed:
        getattr(sys.modules["engine"], name)(**fields)
    with pytest.raises(AssetError, match=f"entity 1, {name}: {re.escape(str(typed.value))}"):
        World.load(written(path, {"1": {name: fields}}))


def test_a_short_scene_can_be_written_by_hand(path):
    record = {"Name": "eye", "Camera": {"fov": 60}, "Transform": {"scale": 2}}
    world = World.load(written(path, {"3": record | {"Material": {"color": "red"}}}))
    assert (world.get(3, Name), world.get(3, Camera).fov) == ("eye", 60)
    assert world.get(3, Transform).scale == (2, 2, 2) and world.get(3, Material).color.g == 0


def test_a_plain_scene_imports_no_feature(path):
    code = (
        "import sys; from engine import Mesh, World\n"
        "w = World(); w.spawn(Mesh.cube()); w.save(sys.argv[1]); World.load(sys.argv[1])\n"
        "print([m for m in sys.modules if m.endswith('.plugin') and m != 'engine.ecs.plugin'])"
    )
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True).strip() == "[]"
