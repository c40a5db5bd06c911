"""Loading from memory, keeping the order of vertices, and placing a model as it loads."""

import io

import numpy as np
import pytest
from gltf_files import TRIANGLE, Gltf

from engine import (
    Animator,
    AssetError,
    Clip,
    Light,
    LightData,
    Material,
    Mesh,
    Model,
    ModelSource,
    Node,
    Part,
    Track,
    World,
    load,
)

SEAMED = b"""v 9 9 9\nv 0 1 0\nv 1 0 0\nv 0 0 0\nv 1 1 0\nvt 0 0\nvt 1 1
g a\nf 4/1 3/1 2/1\ng b\nf 2/2 3/2 5/2\n"""


@pytest.fixture
def lamp_post(tmp_path):
    """Six long in Z, and away from the origin."""
    post = Node("post", position=(5, 5, 5), parts=[Part(Mesh.cube((1, 2, 6)), Material())])
    lamp = Node("lamp", 0, light=LightData("point", intensity=8, range=4))
    tracks = [
        Track("post", "position", [0, 1], [(5, 5, 5), (5, 5, 8)]),
        Track("lamp", "light.intensity", [0, 1], [8, 16]),
    ]
    Model([post, lamp], [Clip("rise", tracks)]).save(tmp_path / "post.glb")
    return tmp_path / "post.glb"


def test_bytes_and_open_files_load_as_paths_do(lamp_post, tmp_path):
    content = lamp_post.read_bytes()
    with lamp_post.open("rb") as file:
        models = [load(source) for source in (content, io.BytesIO(content), file)]
    assert all(m.bounds == load(lamp_post).bounds and m.path is None for m in models)
    world = World()
    world.spawn(load(SEAMED, format="obj"))
    world.save(tmp_path / "a.scene")
    assert len(World.load(tmp_path / "a.scene").triangles()) == 2


def test_bad_bytes_are_named_as_such():
    with pytest.raises(ValueError, match="format='obj'"):
        load(SEAMED)
    with pytest.raises(AssetError, match=r"^<obj bytes>:2: "):
        load(b"v 0 0 0\nf 1 2 3\n", format=".obj")


def test_an_obj_can_keep_its_vertices_as_they_are():
    (mesh,) = load(SEAMED, format="obj", keep_order=True).meshes
    assert mesh.positions.tolist() == [[9, 9, 9], [0, 1, 0], [1, 0, 0], [0, 0, 0], [1, 1, 0]]
    assert mesh.triangles.tolist() == [[3, 2, 1], [1, 2, 4]] and mesh.uvs[4].tolist() == [1, 0]
    assert len(load(SEAMED, format="obj").meshes) == 2


def test_other_formats_can_too():
    off = b"OFF\n5 2 0\n9 9 9\n0 1 0\n1 0 0\n0 0 0\n1 1 0\n3 3 2 1 1. 0 0\n3 1 2 4 0 1. 0\n"
    assert load(off, format="off", keep_order=True).meshes[0].triangles.tolist() == [
        [3, 2, 1],
        [1, 2, 4],
    ]
    g = Gltf()
    g.shape(POSITION=np.vstack([TRIANGLE, TRIANGLE]))
    assert [len(load(g.glb(), keep_order=keep).meshes[0].positions) for keep in (0, 1)] == [3, 6]


@pytest.mark.parametrize(
    ("up", "top"), [("x", 5.5), ("-x", -4.5), ("y", 6), ("-y", -4), ("Z", 8), ("-z", -2)]
)
def test_up_and_scale(lamp_post, up, top):
    assert load(lamp_post, up=up, scale=0.5).bounds.max.y == pytest.approx(top / 2)


@pytest.mark.parametrize("lights", [True, False])
def test_a_model_stands_at_its_height_with_its_clips_and_lights(lamp_post, tmp_path, lights):
    world = World()
    root = world.spawn(ModelSource(lamp_post, up="z", height=3, lights=lights))
    world.save(tmp_path / "a.scene")
    world = World.load(tmp_path / "a.scene")
    world.wait_for_assets()
    assert np.allclose(world.bounds(), [(-0.25, 0, -0.5), (0.25, 3, 0.5)], atol=1e-5)
    assert [light.range for _, light in world.query(Light)] == [pytest.approx(2)] * lights
    world.get(root, Animator).play("rise")
    world.step(0.5)
    assert world.bounds().min.y == pytest.approx(0.75)
    assert [light.intensity for _, light in world.query(Light)] == [pytest.approx(3)] * lights


@pytest.mark.parametrize(
    "options",
    [{"up": "w"}, {"scale": 0}, {"height": -1}, {"height": 2, "scale": 2}, {"origin": (1,)}],
)
def test_bad_options_are_refused_before_the_file_is_read(options):
    with pytest.raises((ValueError, TypeError)):
        load("absent.obj", **options)
