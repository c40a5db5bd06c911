"""What exporters really write: flaws that can be mended, and conventions of their own."""

import json
import os
import stat
from pathlib import Path

import numpy as np
import pytest
from fbx_files import Fbx, png
from gltf_files import TRIANGLE, Gltf

from engine import AssetError, Clip, Material, Mesh, Model, Node, Part, Texture, Track, load
from engine.formats.files import write_atomically
from engine.formats.placement import bring_to_origin

CARD = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)


def obj(mtl="", body=CARD, path="a.obj", **options):
    write(Path(path).with_suffix(".mtl"), mtl.replace("@", "newmtl m\n"))
    write(path, f"mtllib {Path(path).stem}.mtl\nusemtl m\n{body}")
    return load(path, **options)


def lines_of(mesh):
    rows = [f"v {x} {y} {z}" for x, y, z in mesh.positions] + [f"vt {u} {v}" for u, v in mesh.uvs]
    count = len(mesh.positions)
    faces = (" ".join(f"{i - count}/{i - count}" for i in face) for face in mesh.triangles.tolist())
    return "\n".join([*rows, *(f"f {face}" for face in faces), ""])


def test_blenders_mtl_is_its_principled_bsdf():
    body = "@Ns 250\nKa 0.75 0.75 0.75\nKd 0.2 0.1 0.05\nKs 0.5 0.5 0.5\nKe 0.5 0 0\nillum 3\n"
    (material,) = obj(f"# Blender 4.1.0 MTL File: 'a.blend'\n{body}").materials
    assert material.color.linear[:3] == pytest.approx((0.2, 0.1, 0.05))
    assert material.emissive.linear[0] == pytest.approx(0.5)
    assert (material.roughness, material.metallic, material.specular.r) == pytest.approx(
        (0.5, 0.75, 1)
    )
    assert obj(body).materials[0].color[:3] == pytest.approx((0.2, 0.1, 0.05))


@pytest.mark.parametrize(
    "flaw",
    ["vn nan nan nan\nf 1//1 2//1 3//1", "vt 0 -1.#IND\nf 1/1 2/1 3/1", "f 1/7/-9 2/0/2 3/1/3"],
)
def test_an_objs_bad_normals_and_uvs_are_mended(flaw):
    model = obj("@", f"v 0 0 0\nv 1 0 0\nv 0 1 0\n{flaw}\n")
    assert model.meshes[0].normals.tolist() == [[0, 0, 1]] * 3 and model.warnings


def test_blenders_old_loose_edges_are_lines():
    write("a.obj", f"# Blender v2.63 (sub 0) OBJ File\n{CARD}f 1 3\n")
    assert {mesh.topology for mesh in load("a.obj").meshes} == {"triangles", "lines"}


def test_an_open_obj_shows_from_both_sides():
    tetrahedron = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\ng other\nf 1 2 4\nf 2 3 4\n"
    assert obj("@", tetrahedron).materials[0].double_sided
    assert not obj("@", tetrahedron + "f 1 4 3\n").materials[0].double_sided


@pytest.mark.parametrize(
    "attributes",
    [
        {"NORMAL": np.float32([[0, 0, 1], [np.nan] * 3, [0, 0, 0]])},
        {"NORMAL": TRIANGLE[:2]},
        {"TEXCOORD_0": TRIANGLE},
        {"TEXCOORD_0": np.full((3, 2), np.inf, np.float32)},
        {"COLOR_0": 77},
        {"JOINTS_0": np.zeros((3, 4), np.uint8)},
        {"primitive": {"material": 5}},
    ],
)
def test_a_gltfs_bad_attribute_costs_one_warning(tmp_path, attributes):
    g = Gltf()
    g.shape(**attributes)
    g.json["accessors"][0]["max"] = [float("nan")] * 3
    model = g.load(tmp_path)
    assert model.meshes[0].normals.tolist() == [[0, 0, 1]] * 3 and len(model.warnings) == 1


@pytest.mark.parametrize("texture", [{"source": 5}, {"source": 0}, {"source": 0, "sampler": 3}])
def test_a_dangling_image_costs_a_warning(tmp_path, texture):
    g = Gltf()
    g.add("images", bufferView=40)
    g.painted(emissiveTexture={"index": g.add("textures", **texture)})
    model = g.load(tmp_path)
    assert model.materials[0].emissive_map is None and len(model.warnings) == 1


def test_a_map_on_a_later_uv_set(tmp_path):
    g = Gltf()
    glow = {"index": g.texture(np.zeros((1, 1, 3), np.uint8)), "texCoord": 3}
    sets = {f"TEXCOORD_{n}": np.full((3, 2), n, np.float32) for n in range(4)}
    g.shape({"material": g.add("materials", emissiveTexture=glow)}, **sets)
    (part,) = g.load(tmp_path).nodes[0].parts
    assert part.material.emissive_map.uv_set == 1 and part.mesh.uvs2.max() == 3


def test_visibility_and_dispersion_are_written_and_read():
    glass = Part(Mesh.cube(), Material(transmission=1, thickness=1, dispersion=0.5))
    nodes = [
        Node("a", parts=[glass]),
        Node("b", hidden=True),
        Node("c", 1, (9, 0, 0), parts=[glass]),
    ]
    assert Model(nodes).save("a.glb") == []
    content = Path("a.glb").read_bytes()
    written = json.loads(content[20 : 20 + int.from_bytes(content[12:16], "little")])
    assert written["nodes"][1]["extensions"] == {"KHR_node_visibility": {"visible": False}}
    assert written["materials"][0]["extensions"]["KHR_materials_dispersion"] == {"dispersion": 0.5}
    model = load("a.glb")
    assert [node.hidden for node in model.nodes] == [False, True, False] and not model.warnings
    assert model.materials[0].dispersion == 0.5 and model.bounds.max.x == 0.5


@pytest.mark.parametrize(("extension", "x"), [("VRM", -1), ("VRMC_vrm", 1)])
def test_every_vrm_faces_plus_z(tmp_path, extension, x):
    g = Gltf(extension)
    g.json["extensions"] = {extension: {}}
    g.animation(g.shape(), "scale", [0], [[1, 1, 1]])
    model = g.load(tmp_path)
    assert model.bounds.center.x == pytest.approx(x / 2)
    assert model.nodes[model.clips["clip_0"].tracks[0].node].parts


@pytest.mark.parametrize(("creator", "shown"), [("Maya", []), ("Blender", ["child"])])
def test_a_hidden_fbx_node_hides_its_children_as_its_program_does(creator, shown):
    fbx = Fbx()
    fbx.mesh(parent := fbx.node("parent", Visibility=0.0))
    fbx.mesh(fbx.node("child", parent))
    write("a.fbx", fbx.text.replace("FBXVersion", f'Creator: "{creator}"\nFBXVersion', 1))
    model = load("a.fbx")
    assert [model.nodes[index].name for index, _, _ in model.posed()] == shown


def test_map_coordinates_are_kept_moved_and_exported():
    corners = np.add([(0, 0, 0), (0.1, 0, 0), (0, 0.1, 0)], (412345.01, 5412345.01, 80))
    body = "".join(f"v {x:.3f} {y:.3f} {z}\n" for x, y, z in corners) + "f 1 2 3\n"
    model = obj("@", body)
    assert "origin=(412345, 5412345, 80)" in model.warnings[0]
    model.save("b.obj"), model.save("b.glb")
    for name in ("a.obj", "b.obj", "b.glb"):
        near = load(name, origin=(412340, 5412340, 0))
        assert np.allclose(near.bounds, [(5.01, 5.01, 80), (5.11, 5.11, 80)], atol=1e-4)
        assert not near.warnings
    bring_to_origin(model)
    assert np.allclose(model.bounds, [(0.01, 0.01, 0), (0.11, 0.11, 0)], atol=1e-4)
    assert not model.warnings


@pytest.mark.parametrize("other", [(0, 0, 0), (442345, 5412345, 80)], ids=["stray", "30 km off"])
@pytest.mark.parametrize(
    ("format", "layout"),
    [("obj", "v {}\nv {}\nv {}\nv {}\nf 2 3 4\n"), ("off", "OFF 4 1\n{}\n{}\n{}\n{}\n3 1 2 3\n")],
    ids=["obj", "off"],
)
def test_map_coordinates_keep_their_shape_beside_a_distant_vertex(format, layout, other):
    corners = np.add([(0, 0, 0), (0.1, 0, 0), (0, 0.1, 0)], (412345.01, 5412345.01, 80))
    rows = (" ".join(map(str, point)) for point in (other, *corners))
    model = load(layout.format(*rows).encode(), format=format)
    model.save("b.obj")
    for (mesh,) in (model.meshes, load("b.obj").meshes):
        assert np.allclose(np.ptp(mesh.positions[mesh.used], axis=0), (0.1, 0.1, 0), atol=2e-3)


def test_a_large_model_around_the_origin_stays_as_it_is():
    model = obj("@", "v 0 0 0\nv 50000 0 0\nv 50000 9000 0\nv 0 20000 0\nf 1 2 3 4\n")
    assert model.nodes[0].position == (0, 0, 0) and not model.warnings


def alpha_png(*alphas):
    write("a.png", png([[(200, 200, 200, alpha) for alpha in alphas]]))


def test_unasked_alpha_cuts_cards_and_not_bodies_of_the_same_material():
    alpha_png(255, 0)
    back_to_back = CARD + "f 4/4 3/3 2/2 1/1\n"
    ball = Mesh.sphere(segments=12)
    holed = Mesh(ball.positions, ball.triangles[24:], uvs=ball.uvs)
    bodies = f"o sheet\n{back_to_back}o box\n{lines_of(Mesh.cube())}o pot\n{lines_of(holed)}"
    model = obj("@map_Kd a.png", bodies)
    modes = [node.parts[0].material.key.alpha_mode for node in model.nodes]
    assert modes == ["mask", "opaque", "opaque"]
    assert len(model.warnings) == 2 and all("alpha_mode" in note for note in model.warnings)
    asked = obj("@map_Kd a.png\nmap_d a.png", lines_of(ball))
    assert asked.materials[0].key.alpha_mode == "mask" and not asked.warnings


@pytest.mark.parametrize("alphas", [(0, 0), (90, 160)])
def test_alpha_that_is_no_outline_leaves_a_card_whole(alphas):
    alpha_png(*alphas)
    assert obj("@map_Kd a.png").materials[0].key.alpha_mode == "opaque"


@pytest.mark.parametrize(
    ("model", "picture"),
    [
        ("robot/meshes/a.obj", "robot/materials/textures/wood.png"),
        ("Assets/Models/rock/a.obj", "Assets/Textures/nature/WOOD.png"),
        ("site/models/a.obj", "site/images/wood.png"),
        ("pack/a.obj", "pack/a.fbm/wood.png"),
        ("pack/a.obj", "pack/textures/wood.tga"),
    ],
)
def test_textures_of_the_models_own_tree_are_found_and_exported(model, picture):
    write(picture, png([[(1, 2, 3, 255)]]))
    loaded = obj("@map_Kd C:\\art\\wood.png", path=model)
    assert len(loaded.warnings) == picture.endswith(".tga")
    loaded.save("out.glb")
    assert load("out.glb").materials[0].color_map.pixels.tolist() == [[[1, 2, 3, 255]]]


@pytest.mark.parametrize("statement", ["map_Kd", "bump"])
@pytest.mark.parametrize("folder", ["down/images", "down/site/textures", "textures", "down/pack2"])
def test_no_route_exports_a_picture_from_elsewhere(tmp_path, folder, statement):
    write(f"{folder}/private.png", png([[(9, 9, 9, 255)]]))
    write(f"{folder}/other.mtl", "newmtl z\n")
    body = f"mtllib {tmp_path / folder}/other.mtl\n{CARD}"
    model = obj(f"@{statement} {tmp_path / folder}/private.png", body, "down/pack/a.obj")
    (material,) = model.materials
    picture = Texture(material.color_map or material.normal_map)
    remade = Model([Node("a", parts=[Part(Mesh.cube(), Material(emissive_map=picture))])])
    for each, name in ((model, "out.obj"), (model, "out.glb"), (remade, "out.glb")):
        with pytest.raises(AssetError, match="outside its folder"):
            each.save(name)


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
def test_a_write_goes_through_a_link():
    Path("link.glb").symlink_to("real/a.glb")
    for name in ("first", "second"):
        Model([Node(name)]).save("link.glb")
    assert Path("link.glb").is_symlink() and load("real/a.glb").nodes[0].name == "second"


def test_a_read_only_file_stops_the_whole_write():
    write("kept", b"old")
    Path("kept").chmod(stat.S_IREAD)
    with pytest.raises(AssetError, match="read-only"):
        write_atomically({Path("new"): b"new", Path("kept"): b"new"})
    assert [path.read_bytes() for path in Path().iterdir()] == [b"old"]


def test_only_abandoned_drafts_are_cleared():
    for name in (".old.engine-draft", ".busy.engine-draft"):
        write(name, b"")
    os.utime(".old.engine-draft", (1, 1))
    write_atomically({Path("a"): b""})
    assert sorted(path.name for path in Path().iterdir()) == [".busy.engine-draft", "a"]


def test_an_fbx_blend_shape_turns_its_normals():
    fbx = Fbx()
    fbx.slider(fbx.mesh(fbx.node("flap")), "lift", {100: {2: (0, 0, 100), 3: (0, 0, 100)}})
    write("a.fbx", fbx.text)
    (mesh,) = load("a.fbx").meshes
    assert np.allclose(mesh.normals + mesh.morphs[0].normals, (0, -(0.5**0.5), 0.5**0.5), atol=1e-5)


@pytest.mark.parametrize(("last", "tracks"), [(1, []), (0, [[1, 0]])])
def test_fbx_visibility_is_a_track_only_if_it_changes(last, tracks):
    fbx = Fbx()
    fbx.mesh(node := fbx.node("lamp", Visibility=1.0))
    fbx.keys(fbx.take("blink"), node, "Visibility", {0: 1, 1: last})
    write("a.fbx", fbx.text)
    found = [t for t in load("a.fbx").clips["blink"].tracks if t.property == "visible"]
    assert [track.values[[0, -1], 0].tolist() for track in found] == tracks


def test_an_obj_and_its_mtl_may_be_renamed_together():
    obj("@Kd 1 0 0")
    Path("a.mtl").rename("b.mtl")
    model = load(Path("a.obj").rename("b.obj"))
    assert model.materials[0].color[:3] == (1, 0, 0) and "b.mtl is used" in model.warnings[0]


def test_an_obj_that_names_no_mtl_uses_its_namesake():
    write("a.mtl", "newmtl m\nKd 1 0 0\n")
    write("a.obj", f"usemtl m\n{CARD}")
    assert load("a.obj").materials[0].color[:3] == (1, 0, 0)


def test_decimal_commas_in_an_mtl():
    alpha_png(255)
    model = obj("@Kd 0,5 0,25 1\nmap_Kd -s 2,5 1 a.png")
    (material,) = model.materials
    assert material.color[:3] == (0.5, 0.25, 1) and material.color_map.scale == (2.5, 1)
    assert "'1,0,0' is not a finite number" in obj("@Kd 1,0,0").warnings[0]


@pytest.mark.parametrize(
    ("format", "header"),
    [
        ("off", "OFF 3 0\n"),
        (
            "ply",
            "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
            "property float z\nend_header\ncomment among the rows\n",
        ),
    ],
    ids=["off", "ply"],
)
def test_decimal_commas_in_a_scan(format, header):
    model = load(f"{header}0 0 0\n1,5 0 0\n0 2,25 0\n".encode(), format=format)
    assert tuple(model.bounds.max) == (1.5, 2.25, 0)


def test_a_gltf_saved_as_utf_16():
    g = Gltf()
    g.add("nodes", name="木", mesh=g.mesh())
    assert load(g.text().encode("utf-16"), format="gltf").nodes[0].name == "木"


def test_a_gltf_clip_that_starts_before_zero_keeps_all_its_keys(tmp_path):
    g = Gltf()
    g.animation(g.shape(), "translation", [0, 1], TRIANGLE[:2])
    early = {"input": g.accessor([-0.5, 1]), "output": g.accessor(TRIANGLE[:2])}
    g.json["animations"][0]["samplers"].append(early)
    g.json["animations"][0]["channels"].append(
        {"sampler": 1, "target": {"node": 0, "path": "scale"}}
    )
    model = g.load(tmp_path)
    assert [t.times.tolist() for t in model.clips["clip_0"].tracks] == [[0.5, 1.5], [0, 1.5]]
    assert "starts at -0.5 s" in model.warnings[0]


def test_a_clip_from_another_file_is_exported_onto_the_nodes_that_it_plays_on():
    keys = [0, 1], [(0, 0, 0), (1, 0, 0)]
    walk = Clip("walk", [Track(name, "position", *keys) for name in ("tail", "rig:hip")])
    Model([Node("tail"), Node("rig:hip")], [walk]).save("walk.glb")
    Model([Node("body"), Node("hat"), Node("hip")]).save("hero.glb")
    hero, walker = load("hero.glb"), load("walk.glb")
    hero.clips["walk"] = walker.clips["walk"]
    assert "left out" in hero.save("both.glb")[0]
    assert [track.target for track in load("both.glb").clips["walk"].tracks] == ["hip"]
    walker.nodes[0].name = "renamed"
    assert walker.save("own.glb") == []
    assert load("own.glb").clips["walk"].tracks[0].target == "renamed"


@pytest.mark.parametrize("name", ["a.glb", "a.obj"])
def test_an_export_notes_what_only_the_engine_has(name):
    mesh = Mesh(TRIANGLE, custom=[1, 2, 3], levels=[(Mesh(TRIANGLE), 0.1)])
    atlas = Material(color_map=Texture(np.ones((4, 4)), max_mipmap=1))
    notes = " ".join(Model([Node("a", parts=[Part(mesh, atlas)])]).save(name))
    assert all(word in notes for word in ("custom", "levels", "max_mipmap"))
