"""Writing OBJ files."""

import numpy as np
import pytest
import trimesh

from engine import AssetError, Material, Mesh, Model, Node, Part, Texture, load

PICTURE = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)


def corners(model, name):
    if name == "positions":
        return np.concatenate([p[part.mesh.indices] for _, part, p in model.posed()])
    return np.concatenate([getattr(mesh, name)[mesh.indices] for mesh in model.meshes])


def one(mesh, material=None, **node):
    return Model([Node("thing", parts=[Part(mesh, material or Material())], **node)])


def test_trimesh_and_load_read_back_the_same(tmp_path):
    model = one(Mesh.sphere(segments=8), Material(color_map=PICTURE))
    assert model.save(tmp_path / "ball.obj") == []
    again, other = load(tmp_path / "ball.obj"), trimesh.load(tmp_path / "ball.obj", process=False)
    for name in ("positions", "normals", "uvs"):
        np.testing.assert_allclose(corners(again, name), corners(model, name), atol=1e-6)
    np.testing.assert_allclose(other.triangles, corners(model, "positions"), atol=1e-6)
    uvs = other.visual.uv[other.faces] * (1, -1) + (0, 1)
    np.testing.assert_allclose(uvs, corners(model, "uvs"), atol=1e-6)
    assert (np.asarray(other.visual.material.image) == PICTURE).all()


def test_a_mirrored_stretched_node_keeps_its_outside_out(tmp_path):
    model = one(Mesh.cube(), scale=(-1, 2, 3), rotation=(0.1, 0.2, 0.3, 0.9))
    assert any("transforms" in note for note in model.save(tmp_path / "a.obj"))
    other = trimesh.load(tmp_path / "a.obj", process=False)
    assert other.volume == pytest.approx(6)
    normals = corners(load(tmp_path / "a.obj"), "normals")
    np.testing.assert_allclose(normals[:, 0], other.face_normals, atol=1e-5)


def test_materials_survive(tmp_path):
    numbers = {
        "color": (0.8, 0.8, 0.8, 0.5), "metallic": 0.25, "specular": (0.1, 0.2, 0.3, 1), "ior": 1.4,
        "emissive": (1, 0.5, 0, 1), "emissive_strength": 3, "normal_scale": 2, "shininess": 10,
    }  # fmt: skip
    tiled = Texture(PICTURE, scale=(2, 3), offset=(0.25, 0.5), wrap="clamp")
    maps = {"color_map": tiled, "normal_map": PICTURE, "roughness_map": PICTURE}
    material = Material(**numbers, **maps, roughness=0.5, transmission=1)
    notes = one(Mesh.cube(), material).save(tmp_path / "a.obj")
    assert notes == ["OBJ cannot hold the material setting transmission"]
    (again,) = load(tmp_path / "a.obj").materials
    for name, value in numbers.items():
        assert getattr(again, name) == pytest.approx(value, abs=1e-5)
    assert again.color_map.settings == tiled.settings
    assert (again.normal_map.pixels[..., :3] == PICTURE).all()
    roughness = again.roughness * again.roughness_map.pixels[..., 1]
    np.testing.assert_allclose(roughness, PICTURE[..., 1] / 2, atol=0.51)


def test_lines_points_and_colours(tmp_path):
    colors = [(0.5, 0, 1)] * 2
    meshes = [Mesh(np.eye(3)[:2], colors=colors, topology=kind) for kind in ("points", "lines")]
    Model([Node("a", parts=[Part(m, Material()) for m in meshes])]).save(tmp_path / "a.obj")
    for mesh, again in zip(meshes, load(tmp_path / "a.obj").meshes, strict=True):
        assert again.topology == mesh.topology
        assert (again.positions == mesh.positions).all() and (again.colors == mesh.colors).all()


def test_hostile_names_cannot_break_the_file(tmp_path):
    names = [
        "a\nv 9 9 9",
        "a\rv 9 9 9",
        "back\\",
        "# x",
        "",
        "木 頭",
        "usemtl x",
        "../../x",
        "\ud800",
    ]
    nodes = [Node(n, parts=[Part(Mesh.cube(), Material(name=n, color_map=PICTURE))]) for n in names]
    path = tmp_path / "my model #1.obj"
    Model(nodes).save(path)
    again = load(path)
    assert len({n.name for n in again.nodes}) == len(again.materials) == len(names)
    assert not again.warnings and all(material.color_map for material in again.materials)
    assert len(trimesh.load(path, force="mesh", process=False).faces) == 12 * len(names)
    assert len(list(tmp_path.iterdir())) == 3


def test_sources_are_never_replaced(tmp_path):
    sources = {"a.obj": "mtllib b.mtl\nv 0 0 0\nusemtl m\np 1\n", "b.mtl": "newmtl m\nKd .5\n"}
    for name, text in sources.items():
        (tmp_path / name).write_text(text)
    model = load(tmp_path / "a.obj")
    with pytest.raises(AssetError, match="another name"):
        model.save(tmp_path / ".." / tmp_path.name / "a.obj")
    for _ in range(2):
        model.save(tmp_path / "b.obj")
    assert {name: (tmp_path / name).read_text() for name in sources} == sources
    assert load(tmp_path / "b.obj").materials[0].color.r == 0.5
    with pytest.raises(AssetError, match=r"\.glb or \.obj"):
        model.save(tmp_path / "b.fbx")


def test_files_beside_an_export_are_replaced_only_as_it_left_them(tmp_path):
    def export(red):
        material = Material(color=(red, 0, 0), color_map=Texture(np.ones((2, 2, 3))))
        Model([Node("box", parts=[Part(Mesh.cube(), material)])]).save(tmp_path / "a.obj")
        again = load(tmp_path / "a.obj")
        assert again.materials[0].color.r == red and not again.warnings

    export(0.25)
    export(0.5)
    (mtl,), (picture,) = tmp_path.glob("*.mtl"), tmp_path.glob("*.png")
    edits = {mtl: mtl.read_bytes() + b"newmtl shared\n", picture: b"painted over"}
    for file, content in edits.items():
        file.write_bytes(content)
    for _ in range(2):
        export(0.75)
    assert {file: file.read_bytes() for file in edits} == edits
    assert len(list(tmp_path.iterdir())) == 5


def test_a_material_without_highlights_gains_none(tmp_path):
    matte = Material(specular="black")
    Model([Node("box", parts=[Part(Mesh.cube(), matte)])]).save(tmp_path / "a.obj")
    assert max(load(tmp_path / "a.obj").materials[0].specular[:3]) < 1e-4


@pytest.mark.parametrize("suffix", [".obj", ".glb"])
def test_an_unrelated_picture_is_not_carried_away(tmp_path, suffix):
    from PIL import Image

    folder, output = tmp_path / "downloads", tmp_path / "out" / f"a{suffix}"
    for name in ("downloads", "private", "Textures"):
        (tmp_path / name).mkdir()
    for name in ("private/scan.png", "Textures/wood.png"):
        Image.new("RGB", (2, 2), "red").save(tmp_path / name)
    (folder / "a.obj").write_text("mtllib a.mtl\nv 0 0 0\nvt 0 0\nusemtl m\nf 1/1 1/1 1/1\n")

    def naming(texture):
        (folder / "a.mtl").write_text(f"newmtl m\nmap_Kd {texture}\n")
        model = load(folder / "a.obj")
        assert model.materials[0].color_map
        return model

    for reference in ("../private/scan.png", tmp_path / "private/scan.png"):
        with pytest.raises(AssetError, match=r"scan\.png, which is outside"):
            naming(reference).save(output)
    assert not output.parent.exists()
    Image.new("RGB", (2, 2), "blue").save(folder / "scan.png")
    for reference, red in (("../private/scan.png", 0), ("../Textures/wood.png", 255)):
        naming(reference).save(output)
        assert load(output).materials[0].color_map.image.array[0, 0, 0] == red
