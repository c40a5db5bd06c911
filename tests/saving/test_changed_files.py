"""A scene outlives new exports, moves and losses of the files that it refers to."""

import random
import shutil
import wave
from pathlib import Path

import numpy as np
import pytest
from mid_play import write_font
from PIL import Image
from scene_samples import Enemy, robot

from engine import (
    Animator,
    AssetError,
    Camera,
    Clip,
    Color,
    Effect,
    Environment,
    Hidden,
    Light,
    LightData,
    Material,
    Mesh,
    Model,
    ModelInstance,
    Morph,
    MorphTarget,
    Node,
    Part,
    Renderer,
    Shader,
    Skeleton,
    Sound,
    SoundSource,
    Text,
    Track,
    Transform,
    World,
    assets,
    load,
)

BLUE = Color.of("blue")


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def part(size, color="red", name=""):
    return Part(Mesh.cube(size), Material(color, name=name))


def export(*nodes, clips=()):
    Model(nodes, clips).save("m.glb")


def spawned():
    world = World()
    world.spawn(load("m.glb"))
    return world


def by_size(world):
    """The entities that draw cubes, by the length of their sides."""
    return {round(float(mesh.positions.max() * 2)): e for e, mesh in world.query(Mesh)}


@pytest.mark.filterwarnings("ignore:.*no longer in")
@pytest.mark.parametrize("seed", range(16))
def test_edits_stay_on_their_parts_whatever_is_added_removed_or_reordered(seed):
    rng = random.Random(seed)
    names = rng.choice([[""], ["same"], ["", "same", "own"], ["own"]])

    def name(size):
        return random.Random(size).choice(names).replace("own", f"own{size}")

    def write(sizes):
        rng.shuffle(sizes)
        parts = [part(size, (size / 10, 0, 0), name(size)) for size in sizes]
        if seed % 2:
            export(Node("all", parts=parts))
        else:
            export(*(Node(name(size), parts=[p]) for size, p in zip(sizes, parts, strict=True)))

    write([1, 2, 3, 4, 5])
    world = spawned()
    before = by_size(world)
    world.get(before[1], Material).color = BLUE
    world.add(before[2], Hidden())
    world.despawn(before[3])
    world.save("a.scene")
    for _ in range(3):
        # One that goes as a namesake comes, in the same place, counts as remodelled.
        sizes = rng.choice([rng.sample(range(1, 6), 3), list(range(1, 9))])
        write(sizes)
        loaded = World.load("a.scene")
        found = by_size(loaded)
        assert found.keys() == set(sizes) - {3}
        for size, entity in found.items():
            assert (loaded.get(entity, Material).color == BLUE) == (size == 1)
            assert loaded.has(entity, Hidden) == (size == 2)
            assert entity == before.get(size, entity)
        if len(sizes) == 3:
            loaded.save("a.scene")


def test_only_what_was_edited_is_kept_from_the_old_export():
    export(Node("door", parts=[part(1, name="wood")]), Node("knob", parts=[part(2, name="brass")]))
    world = spawned()
    model = world.get(1, ModelInstance).model
    model.materials[0].color = BLUE
    model.nodes[1].scale = (2.0, 2.0, 2.0)
    oak = Part(Mesh.cube(3), Material("red", name="oak", roughness=0.25))
    export(
        Node("knob", position=(0, 5, 0), parts=[part(4, name="brass")]), Node("door", parts=[oak])
    )
    world.save("a.scene")
    assert "positions" not in Path("a.scene").read_text("utf-8")
    loaded = World.load("a.scene")
    door = loaded.get(loaded.find("door"), Material)
    assert (door.color, door.roughness) == (BLUE, 0.25) and by_size(loaded).keys() == {3, 4}
    knob = loaded.get(1, ModelInstance).model.nodes[0]
    assert (tuple(knob.position), knob.scale) == ((0, 5, 0), (2, 2, 2))


def test_members_of_a_model_that_was_never_spawned_are_references():
    hop = Clip("hop", [Track("", "position", [0, 1], [(0, 0, 0), (0, 1, 0)], node=0)])
    hop.tracks[0].target = "a"
    export(Node("a", parts=[part(1)]), clips=[hop])
    world = World()
    world.spawn(load("m.glb").meshes[0], Animator(load("m.glb").clips))
    world.save("a.scene")
    assert "$array" not in Path("a.scene").read_text("utf-8")
    export(Node("b", parts=[part(3)]), Node("a", parts=[part(2)]), clips=[hop])
    assert by_size(World.load("a.scene")) == {2: 1}


def edited_robots():
    robot().save("m.glb")
    world, model = World(), load("m.glb")
    model.materials[0].roughness, model.clips["wave"].marks["top"] = 0.5, 0.25
    model.materials[1].color = "magenta"  # As a placeholder is.
    model.nodes[3].parts[0].mesh = Mesh.cube(3)
    model.nodes[4].scale = (2.0, 2.0, 2.0)
    for _ in range(2):
        root = world.spawn(model)
    world.get(root, Animator).play("wave", start=0.5)
    world.get(root, ModelInstance).variant = "rich"
    world.get(root, Skeleton)["hips"].x = 4
    wheels = world.find_all("wheel", under=root)
    world.despawn(world.children(wheels[0])[1])
    world.despawn(world.find("lamp", under=root))
    world.get(wheels[0], Transform).x = 0
    world.set_parent(wheels[1], 1)
    world.add(wheels[1], Enemy(), Material("red"))
    world.spawn(model.meshes[0], model.materials[0], parent=world.find("hand", under=1))
    world.save("a.scene")
    return world


def test_a_missing_model_shows_as_a_box_and_comes_back_with_its_edits():
    world = edited_robots()
    before = Path("a.scene").read_text("utf-8")
    Path("m.glb").rename("away.glb")
    for _ in range(2):
        with pytest.warns(UserWarning, match="m.glb: no such file: a placeholder") as caught:
            loaded = World.load("a.scene")
        assert len(caught) == 1 and loaded.get(1, Material).color == Color.of("magenta")
        assert loaded.entities() == world.entities() and len(list(loaded.query(Enemy))) == 1
        loaded.save("a.scene")
    loaded.step()
    Path("away.glb").rename("m.glb")
    World.load("a.scene").save("a.scene")
    assert Path("a.scene").read_text("utf-8") == before


def test_a_clip_that_is_renamed_and_back_plays_on():
    world = edited_robots()
    renamed = robot()
    renamed.clips["wave"].name = "Wave"
    Model(renamed.nodes, renamed.clips.values()).save("m.glb")
    with pytest.warns(UserWarning, match="'wave', one of the clips, is no longer in m.glb"):
        World.load("a.scene").save("a.scene")
    robot().save("m.glb")
    loaded = World.load("a.scene")
    world.step(0.25)
    loaded.step(0.25)
    assert np.allclose(loaded.triangles().sum(axis=0), world.triangles().sum(axis=0), atol=1e-3)


def with_files():
    Path("art").mkdir()
    Image.new("RGB", (2, 2), "red").save("art/red.png")
    Path("art/glow.glsl").write_text("void surface(inout Surface s) { s.emissive.r = 1.0; }")
    Path("art/dim.glsl").write_text("vec4 effect(vec2 uv) { return scene_color(uv) * 0.5; }")
    Path("art/sky.hdr").write_bytes(b"#?RADIANCE\n\n-Y 1 +X 2\n" + b"\x80\x40\x20\x81" * 2)
    with wave.open("art/beep.wav", "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(range(200)))
    robot().save("art/m.glb")
    world = World()
    world.environment = Environment("art/sky.hdr", intensity=2)
    world.spawn(Mesh.cube(), Material(color_map="art/red.png", shader=Shader("art/glow.glsl")))
    world.spawn(Camera(effects=[Effect("art/dim.glsl")]), Transform((0, 0, 5)))
    world.spawn(SoundSource(Sound("art/beep.wav")), load("art/m.glb"))
    return world


def test_other_missing_files_get_placeholders_and_are_not_forgotten():
    with_files().save("a.scene")
    before = Path("a.scene").read_bytes()
    shutil.rmtree("art")
    with pytest.warns(UserWarning, match="a placeholder stands in") as caught:
        loaded = World.load("a.scene")
    assert len(caught) == 6
    with Renderer((32, 32)) as renderer:
        assert renderer.render(loaded).color.std() > 10
    loaded.save("a.scene")
    assert Path("a.scene").read_bytes() == before


def test_files_that_have_gone_are_saved_from_memory_until_they_come_back():
    world = with_files()
    Path("art").rename("away")
    world.save("a.scene")
    loaded = World.load("a.scene")
    assert np.array_equal(loaded.triangles(), world.triangles())
    assert loaded.get(1, Material).color_map.pixels[0, 0].tolist() == [255, 0, 0, 255]
    assert loaded.get(3, SoundSource).sound.duration == 100 / 8000
    loaded.save("a.scene")
    Path("away").rename("art")
    World.load("a.scene").save("a.scene")
    world.save("b.scene")
    assert Path("a.scene").read_bytes() == Path("b.scene").read_bytes()


def test_a_moved_scene_finds_bundled_files_and_those_that_stayed():
    robot().save("library/m.glb")
    robot().save("game/own.glb")
    world = World()
    for path in ("library/m.glb", "game/own.glb", assets.path("models/gem.glb")):
        world.spawn(load(path))
    world.save("game/a.scene")
    assert Path("game/a.scene").read_text("utf-8").count('"or"') == 1
    Path("a/b").mkdir(parents=True)
    shutil.move("game", "a/b")
    assert np.array_equal(World.load("a/b/game/a.scene").triangles(), world.triangles())
    Path("library").rename("unplugged")
    with pytest.warns(UserWarning, match="placeholder"):
        World.load("a/b/game/a.scene").save("a/b/game/a.scene")
    Path("unplugged").rename("library")
    assert np.array_equal(World.load("a/b/game/a.scene").triangles(), world.triangles())


@pytest.mark.parametrize("name", ["art/red.png", "art/beep.wav", "art/glow.glsl", "art/m.glb"])
def test_a_save_never_replaces_an_asset(name):
    world = with_files()
    before = Path(name).read_bytes()
    with pytest.raises(AssetError, match=r"with \.scene"):
        world.save(name)
    assert Path(name).read_bytes() == before
    for _ in range(2):
        world.save("slot.sav")


def test_a_scene_past_the_limit_is_neither_read_nor_written(monkeypatch):
    world = with_files()
    world.save("a.scene")
    monkeypatch.setattr("engine.saving.text.MAX_BYTES", 100)
    for call in (World.load, world.save):
        with pytest.raises(AssetError, match="past the limit of 100"):
            call("a.scene")


def test_a_models_lights_and_morphs_follow_its_file_but_for_their_edits():
    def write(names, **light):
        cube = Mesh.cube()
        cube.update(morphs=[MorphTarget(name, cube.positions) for name in names])
        lamp = LightData("point", **light) if light else None
        export(Node("face", parts=[Part(cube, Material())]), Node("lamp", light=lamp))

    write(["smile", "frown"], intensity=1, range=5)
    world = spawned()
    face, lamp = world.find("face"), world.find("lamp")
    world.get(face, Morph)["smile"], world.get(lamp, Light).range = 0.5, 9
    world.save("a.scene")
    write(["blink", "frown", "smile"])
    with pytest.warns(UserWarning, match="a Light is no longer in its model"):
        World.load("a.scene").save("a.scene")
    write(["frown", "smile"], intensity=2, range=6)
    loaded = World.load("a.scene")
    assert loaded.get(face, Morph).weights.tolist() == [0, 0.5]
    assert (loaded.get(lamp, Light).intensity, loaded.get(lamp, Light).range) == (2, 9)


def test_a_missing_font_gives_the_built_in_one_and_is_not_forgotten():
    write_font(Path())
    world = World()
    world.spawn(Text("hi", font="font.ttf"))
    world.save("a.scene")
    Path("a.scene").write_text(Path("a.scene").read_text("utf-8").replace("font.ttf", "new.ttf"))
    with pytest.warns(UserWarning, match=r"new\.ttf: no such file"):
        loaded = World.load("a.scene")
    assert loaded.get(1, Text).font is None
    loaded.save("a.scene")
    Path("font.ttf").rename("new.ttf")
    assert World.load("a.scene").get(1, Text).font.name == "new.ttf"


def test_a_picture_that_a_scene_names_outside_its_tree_is_not_exported():
    for folder in ("private", "level"):
        Path(folder).mkdir()
        Image.new("RGB", (2, 2), "red").save(f"{folder}/a.png")
    world = World()
    outside, inside = (world.spawn(Material(color_map=f"{f}/a.png")) for f in ("private", "level"))
    world.save("level/a.scene")
    loaded = World.load("level/a.scene")

    def export_material(entity):
        export(Node("a", parts=[Part(Mesh.cube(), loaded.get(entity, Material))]))

    export_material(inside)
    with pytest.raises(AssetError, match="outside its folder"):
        export_material(outside)
