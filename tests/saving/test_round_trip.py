"""What is saved comes back, and saving it again gives the same bytes."""

import enum
import math
import random
import shutil
import subprocess
import sys
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import esper
import numpy as np
import pytest
from PIL import Image
from pyglm import glm
from scene_samples import Enemy, Holder, Mood, Motion, Player, Weapon, robot, showcase

import engine
from engine import (
    Animator,
    Camera,
    CharacterController,
    Clip,
    Collider,
    CollisionEnded,
    CollisionStarted,
    Color,
    Effect,
    Environment,
    FirstPerson,
    Hidden,
    Light,
    LookAtIK,
    Material,
    Mesh,
    ModelInstance,
    ModelSource,
    Morph,
    Name,
    RigidBody,
    Shader,
    Skeleton,
    Sound,
    Texture,
    Track,
    Transform,
    TriggerEntered,
    TriggerExited,
    World,
    load,
)


def looks(world):
    """All that a picture depends on, and the tree, by entity."""
    found = {}
    for entity in world.entities():
        material = world.try_get(entity, Material)
        settings = {f.name: getattr(material, f.name) for f in engine.fields(material)}
        found[entity] = (
            sorted(type(component).__name__ for component in world.components(entity)),
            world.try_get(entity, Name),
            world.descendants(entity),
            {k: v.pixels.tobytes() if isinstance(v, Texture) else v for k, v in settings.items()},
            world.triangles(entity).round(5).tolist(),
            world.has(entity, Transform) and world.get(entity, Transform).world_matrix,
        )
    return found


@pytest.fixture
def reloaded(tmp_path):
    def reload(world, *components):
        world.save(tmp_path / "first.scene")
        loaded = World.load(tmp_path / "first.scene", components)
        loaded.save(tmp_path / "second.scene")
        assert (tmp_path / "second.scene").read_bytes() == (tmp_path / "first.scene").read_bytes()
        assert looks(loaded) == looks(world)
        return loaded

    return reload


@pytest.fixture(params=["file", "code"])
def model(request, tmp_path):
    if request.param == "code":
        return robot()
    robot().save(tmp_path / "robot.glb")
    return load(tmp_path / "robot.glb")


def test_a_game_carries_on_as_if_never_saved(reloaded, model):
    world = showcase(model)
    loaded = reloaded(world)
    assert (loaded.clock, loaded.fog) == (world.clock, world.fog)
    assert loaded.environment.background == Color.of("navy")
    assert loaded.get(loaded.find("enemy"), Enemy).target == loaded.find("héro")
    for _ in range(30):
        world.step(0.01)
        loaded.step(0.01)
        assert looks(loaded) == looks(world)
        assert not loaded.events(CollisionStarted) and not loaded.events(CollisionEnded)


class Point(NamedTuple):
    x: float
    y: Mood


class Powers(enum.Flag):
    FLY = 1
    SWIM = 2


VALUES = [
    None, True, 10**30, 0.1 + 0.2, -0.0, math.inf, -math.inf, math.nan, 'a "b"\n\u2028 名前 \udc80',
    b"\0\xff", (1, (2.0, [3])), {"$asset": "x", "$": 1}, {1: "a", (2, 3): Mood.CALM}, {"a": {}},
    {3, 1, 2}, frozenset("a"), deque([1], 4), Point(1, Mood.ANGRY), Powers.FLY | Powers.SWIM,
    Weapon(3), Path("some/where"), Name("n"), Color(0.1, 0.2, 0.3), glm.vec3(0.1, 2, math.inf),
    glm.ivec2(1, 2), glm.quat(0.1, 0.2, 0.3, 0.4), glm.dmat2x3(*range(6)), glm.mat4(*range(16)),
    np.float32(0.1), np.int64(7), np.True_, np.arange(6).reshape(2, 3).T, np.zeros((0, 3)),
    np.array(1.5), np.array([np.inf, 0.1], np.float32), np.linspace(0, 1, 999), Motion(lives=2),
    Transform((1, 2, 3)), Collider.sphere(2),
]  # fmt: skip


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_values(reloaded, value):
    world = World()
    entity = world.spawn(Holder(value))
    back = reloaded(world).get(entity, Holder).value
    assert type(back) is type(value) and repr(back) == repr(value)
    if isinstance(value, np.ndarray):
        assert back.tobytes() == value.tobytes() and back.flags.writeable


def test_random_generators_carry_on(reloaded):
    world, generators = World(), [random.Random(1), np.random.default_rng(2)]
    entity = world.spawn(Holder(generators))
    back = reloaded(world).get(entity, Holder).value
    assert [g.random() for g in back] == [g.random() for g in generators]


def test_users_classes(reloaded):
    @dataclass
    class Text:  # As one of the engine's is named.
        size: int

        def __post_init__(self):
            self.size *= 2
            self.label = f"size {self.size}"

    world = World()
    entity = world.spawn(Text(1), engine.Text("hi"), Motion((0.1, 0, 0), lives=9), Player())
    loaded = reloaded(world, Text)
    assert vars(loaded.get(entity, Text)) == {"size": 2, "label": "size 2"}
    with loaded.arrays(Motion, having=Player) as motion:
        assert (motion.velocity[0, 0], motion.reach[0], motion.lives[0]) == (0.1, math.inf, 9)


def test_what_was_shared_is_shared(reloaded):
    world, mesh, items, enemy = World(), Mesh.torus(), [1], Enemy()
    texture = Texture(np.random.default_rng(0).random((3, 5, 4)), wrap="clamp", rotation=10)
    material = Material(color_map=texture, normal_map=texture.replace(scale=2))
    a, b = (world.spawn(mesh, material, Holder(items), enemy) for _ in range(2))
    c = world.spawn(Camera(target=texture), Collider.mesh(mesh), Holder([1]))
    loaded = reloaded(world)
    for cls in (Mesh, Material, Enemy):
        assert loaded.get(a, cls) is loaded.get(b, cls)
    lists = [loaded.get(entity, Holder).value for entity in (a, b, c)]
    assert lists[0] is lists[1] is not lists[2]
    material = loaded.get(a, Material)
    assert loaded.get(c, Camera).target is material.color_map
    assert material.color_map.image is material.normal_map.image
    assert material.color_map.settings == texture.settings
    assert loaded.get(c, Collider).source is loaded.get(a, Mesh)


def test_numbers_of_despawned_entities_are_not_used_again(reloaded):
    world = World()
    entities = [world.spawn() for _ in range(5)]
    world.despawn(entities[1])
    world.despawn(entities[4])
    loaded = reloaded(world)
    assert (loaded.entities(), loaded.spawn()) == ([1, 3, 4], 6)
    with loaded.active():
        assert esper.create_entity() == 7


ARGUMENTS = {
    "Collider": (), "Extras": ({"a": 1},), "LookAtIK": (1,), "Follow": (1,), "Orbit": (1,),
    "SoundSource": (Sound(np.linspace(-1, 1, 300)),), "Name": ("x",), "Morph": ([0.5], ["m"]),
    "Light": ("spot",), "Label": ("hi",), "Text": ("hi",), "Button": ("ok",), "Bar": (0.3,),
    "TwoBoneIK": ((1, 1, 1),), "Picture": (np.ones((2, 2)),),
} | dict.fromkeys(
    ["Animator", "Camera", "CharacterController", "FirstPerson", "Fly", "Hidden", "RigidBody",
     "ParticleEmitter"], ()
)  # fmt: skip


@pytest.mark.parametrize("name", ARGUMENTS)
def test_each_engine_component(reloaded, name):
    world, cls = World(), getattr(engine, name)
    world.spawn(Mesh.cube())
    limb = world.spawn(Transform((0, 1, 0)), parent=world.spawn(Transform((3, 0, 0))))
    entity = world.spawn(Transform((1, 0, 0)), Camera(), parent=limb)
    world.add(entity, cls(*ARGUMENTS[name]))
    world.step(0.25)
    loaded = reloaded(world)
    for _ in range(2):
        assert repr(loaded.get(entity, cls)) == repr(world.get(entity, cls))
        if name == "ParticleEmitter":
            assert np.array_equal(
                loaded.get(entity, cls).positions, world.get(entity, cls).positions
            )
        world.step(0.25)
        loaded.step(0.25)
    assert looks(loaded) == looks(world)


@pytest.mark.parametrize("seed", range(12))
def test_any_edits_to_instances(reloaded, model, seed):
    world, rng = World(), random.Random(seed)
    for _ in range(3):
        world.spawn(model, Transform(euler=(rng.random(), 20, 0)))
    world.spawn(Skeleton(["hand", "hand"], [-1, 0], [(0, 0, 1), Transform(euler=(1, 2, 3))]))
    roots = [entity for entity, _ in world.query(ModelInstance)]

    def reparent(e):
        parent = rng.choice([None, *world.entities()])
        if parent not in (e, *world.descendants(e)):
            world.set_parent(e, parent)

    def strip(e):
        cls = rng.choice([Name, Mesh, Material, Morph, Light, Animator])
        return world.has(e, cls) and world.remove(e, cls)

    edits = [
        reparent,
        reparent,
        strip,
        lambda e: (
            e not in roots and not set(roots) & set(world.descendants(e)) and world.despawn(e)
        ),
        lambda e: world.add(e, Material((rng.random(), 0, 0)), Name("renamed")),
        lambda e: world.add(e, Transform((rng.random(), 0, 0), euler=(rng.random(), 5, 5))),
        lambda e: world.add(e, Hidden()),
        lambda e: world.has(e, ModelInstance) or world.add(e, model) or roots.append(e),
        lambda e: world.spawn(Mesh.cube(), parent=rng.choice(world.find_all("hand") or [e])),
        lambda e: setattr(world.get(rng.choice(roots), ModelInstance), "variant", "rich"),
        lambda e: world.has(e, Morph) and world.get(e, Morph).__setitem__(0, rng.random()),
        lambda e: world.get(roots[0], Skeleton)[1].rotate((1, 2, 3), 40),
    ]
    for _ in range(30):
        rng.choice(edits)(rng.choice(world.entities()))
    loaded = reloaded(world)
    assert [loaded.get(e, ModelInstance).variant for e in roots] == [
        world.get(e, ModelInstance).variant for e in roots
    ]


def test_fades_foreign_clips_and_ik_carry_on(reloaded, model):
    world = World()
    animator = world.get(root := world.spawn(model), Animator)
    animator.play("wave")
    world.step(0.3)
    lift = Clip("lift", [Track("hand", "position", [0, 1], [(0, 1, 0), (0, 3, 0)])])
    animator.play(lift, fade=1)
    world.add(world.find("hips"), LookAtIK((3, 1, 0), weight=0.5))
    world.step(0.3)
    loaded = reloaded(world)
    for _ in range(4):
        world.step(0.3)
        loaded.step(0.3)
        assert looks(loaded) == looks(world)
    assert loaded.get(root, Animator).current == "lift"


def test_sleepers_triggers_and_riders_are_undisturbed(reloaded):
    world = World()
    world.physics.gravity = (0, -5, 0)
    world.spawn(Collider.cube((9, 1, 9)), Transform((0, -1, 0)))
    world.spawn(Collider.cube(3, trigger=True))
    crate = world.spawn(Collider.cube(1), RigidBody())
    world.spawn(Collider.cube(3), RigidBody.kinematic(velocity=(1, 0, 0)), Transform((20, -1.5, 0)))
    rider = world.spawn(CharacterController(), Transform((20, 0, 0)))
    world.step(3)
    loaded, events = reloaded(world), []
    for event_type in (CollisionStarted, CollisionEnded, TriggerEntered, TriggerExited):
        loaded.on(event_type, events.append)
    assert loaded.get(crate, RigidBody).sleeping and loaded.physics.gravity.y == -5
    world.step(1)
    loaded.step(1)
    assert not events and loaded.physics.touching(crate) == [1, 2]
    assert loaded.physics.position(rider).x == pytest.approx(world.physics.position(rider).x)
    loaded.despawn(1)
    loaded.step(2)
    assert events == [CollisionEnded(1, crate), TriggerExited(2, crate)]


def test_assets_go_by_relative_path(tmp_path):
    project = tmp_path / "project"
    (project / ".git").mkdir(parents=True)
    robot().save(project / "art" / "robot.glb")
    Image.new("RGB", (2, 2), "red").save(project / "art" / "red.png")
    (project / "glow.glsl").write_text("void surface(inout Surface s) { s.emissive.r = k; }")
    world = World()
    world.environment = Environment(np.ones((2, 4, 3)), intensity=2)
    root = world.spawn(ModelSource(project / "art" / "robot.glb"))
    world.spawn(Camera(effects=[Effect("vec4 effect(vec2 uv) { return c; }", {"c": (1, 0, 0, 1)})]))
    shader = Shader(project / "glow.glsl", uniforms={"k": 0.5})
    thing = world.spawn(Material(color_map=project / "art" / "red.png", shader=shader))
    world.save(project / "levels" / "one.scene")
    text = (project / "levels" / "one.scene").read_text()
    assert '"../art/robot.glb"' in text and tmp_path.name not in text and "positions" not in text
    moved = Path(shutil.move(project, tmp_path / "moved"))
    Image.new("RGB", (2, 2), "blue").save(moved / "art" / "red.png")
    loaded = World.load(moved / "levels" / "one.scene")
    instance, material = loaded.get(root, ModelInstance), loaded.get(thing, Material)
    assert loaded.get(root, ModelSource).state == "loaded"
    loaded.wait_for_assets()
    assert loaded.get(root, ModelInstance) is instance
    assert material.color_map.pixels[0, 0].tolist() == [0, 0, 255, 255]
    assert "emissive" in material.shader.surface.text and material.shader.uniforms["k"] == 0.5
    assert loaded.get(2, Camera).effects[0].uniforms.types == {"c": "vec4"}
    assert loaded.environment.panorama.shape == (2, 4, 3) and loaded.environment.intensity == 2


EDITS = {
    "material": lambda model: setattr(model.materials[0], "roughness", 0.125),
    "mesh": lambda model: model.meshes[1].update(model.meshes[1].positions * 2),
    "image": lambda model: model.materials[0].color_map.update(np.ones((3, 3))),
    "node": lambda model: setattr(model.nodes[3], "position", (7.0, 0.0, 0.0)),
    "part": lambda model: setattr(model.nodes[3].parts[0], "material", Material("red")),
    "clip": lambda model: model.clips["wave"].marks.update(step=0.5),
    "gone": lambda model: model.path.unlink(),
}


@pytest.mark.parametrize("edit", EDITS)
def test_edits_to_a_loaded_model_survive(reloaded, tmp_path, edit):
    robot().save(tmp_path / "robot.glb")
    world, model = World(), load(tmp_path / "robot.glb")
    first = world.spawn(model)
    EDITS[edit](model)
    world.spawn(model)
    loaded = reloaded(world)
    again = loaded.get(first, ModelInstance).model
    assert again.clips["wave"].marks == model.clips["wave"].marks
    assert np.array_equal(
        loaded.triangles(loaded.spawn(again)), world.triangles(world.spawn(model))
    )
    meshes = (tmp_path / "first.scene").read_text().count('"$": "Mesh"')
    assert meshes == {"mesh": 1, "gone": len(model.meshes)}.get(edit, 0)


def test_a_model_that_was_exported_again_keeps_its_edits(tmp_path):
    robot().save(tmp_path / "robot.glb")
    world = World()
    world.spawn(load(tmp_path / "robot.glb"))
    world.add(body := world.find("body"), Enemy())
    world.save(tmp_path / "a.scene")
    changed = robot()
    changed.nodes[-1] = engine.Node("hat", 1)
    changed.nodes[3].position = (9, 0, 0)
    changed.save(tmp_path / "robot.glb")
    with pytest.warns(UserWarning, match="'lamp' is no longer in its model"):
        loaded = World.load(tmp_path / "a.scene")
    assert loaded.find("body") == body and loaded.has(body, Enemy)
    assert loaded.get(loaded.find("wheel"), Transform).x == 9
    assert loaded.find("hat") > max(world.entities()) and loaded.spawn() > loaded.find("hat")


def test_a_new_process_gets_the_same_triangles(tmp_path, model):
    world = showcase(model)
    world.save(tmp_path / "a.scene")
    code = (
        "import sys; from scene_samples import *\n"
        "world = World.load(sys.argv[1], components=[Enemy, Motion, Player])\n"
        "print(world.triangles().sum(dtype=float).round(3), world.get(world.find('enemy'), Enemy))"
    )
    command = [sys.executable, "-c", code, tmp_path / "a.scene"]
    shown = subprocess.check_output(command, cwd=Path(__file__).parents[1], text=True)
    enemy = world.get(world.find("enemy"), Enemy)
    assert shown.strip() == f"{world.triangles().sum(dtype=float).round(3)} {enemy}"


def test_slots_that_are_no_fields_shared_vectors_and_absolute_paths(reloaded, tmp_path):
    class Alive:
        __slots__ = ("health",)

    @dataclass
    class Scout(Alive):
        notes: list

    world, goal, pose = World(), glm.vec3(1, 2, 3), Transform()
    entity = world.spawn(scout := Scout([goal, goal, pose, pose, tmp_path.parent / "log.txt"]))
    scout.health = 7
    twin = reloaded(world).get(entity, Scout)
    assert twin.health == 7 and twin.notes[4] == scout.notes[4]
    assert twin.notes[0] is twin.notes[1] and twin.notes[2] is twin.notes[3]


@pytest.mark.parametrize("shape", ["cube", "hull", "mesh"])
def test_a_collider_keeps_the_pose_that_it_was_fitted_to(reloaded, shape):
    world = World()
    gate = world.spawn(Collider(shape))
    bar = world.spawn(Mesh.cube(), parent=gate)
    world.step()
    assert "fitted" not in world.physics.state()
    world.get(bar, Transform).y = 2
    hits = [w.physics.raycast((0.1, 5, 0), (0, -1, 0)) for w in (world, reloaded(world))]
    assert hits[0] == hits[1] and hits[0].distance == pytest.approx(4.5)


def test_fields_that_are_not_saved_start_afresh(reloaded):
    @dataclass
    class Fuse:
        task: object = field(default=None, metadata={"saved": False})

    world = World()
    player = world.spawn(Camera(), FirstPerson(), Fuse(world.after(9, print)))
    world.step()
    loaded = reloaded(world)
    loaded.step()
    assert loaded.get(player, Fuse).task is None and loaded.input.captured


def test_a_root_is_found_before_its_node_of_the_same_name(reloaded, model):
    world = World()
    root = world.spawn(Name("body"), model)
    assert reloaded(world).find("body") == world.find("body") == root


def test_a_tone_map_is_no_file(reloaded):
    world = World()
    camera = world.spawn(Camera(tone_map="aces"))
    assert reloaded(world).get(camera, Camera).tone_map == "aces"
