"""Meshes and models to and from trimesh."""

import numpy as np
import pytest
import trimesh
from PIL import Image

from engine import Mesh, Model

RED_OVER_BLUE = Image.fromarray(np.uint8([[(255, 0, 0)], [(0, 0, 255)]]))


def test_vertices_faces_and_colours_keep_their_order():
    ball = trimesh.creation.icosphere(1)
    ball.visual.vertex_colors = np.random.default_rng(0).integers(256, size=(42, 4), dtype=np.uint8)
    mesh = Mesh.from_trimesh(ball)
    assert np.allclose(mesh.colors * 255, ball.visual.vertex_colors) and not mesh.flat
    back = mesh.to_trimesh()
    assert np.allclose(back.vertices, ball.vertices) and (back.faces == ball.faces).all()
    assert (back.visual.vertex_colors == ball.visual.vertex_colors).all()
    assert Mesh.from_trimesh(trimesh.creation.box()).flat


def test_a_point_cloud():
    cloud = Mesh.from_trimesh(trimesh.PointCloud(np.eye(3), np.eye(3, dtype=np.uint8) * 255))
    assert (
        cloud.topology == "points" and (cloud.to_trimesh().colors[:, :3] == np.eye(3) * 255).all()
    )
    with pytest.raises(TypeError, match="Scene"):
        Mesh.from_trimesh(trimesh.Scene())


def test_a_scene_keeps_its_placement_and_the_way_up_of_its_texture():
    visual = trimesh.visual.TextureVisuals(
        [(0.5, 0.99), (0.5, 0.01), (0.5, 0.01)], image=RED_OVER_BLUE
    )
    scene = trimesh.Scene()
    card = trimesh.Trimesh(np.eye(3), [(0, 1, 2)], visual=visual, process=False)
    scene.add_geometry(card, transform=trimesh.transformations.translation_matrix((5, 0, 0)))
    model = Model.from_trimesh(scene)
    assert model.bounds.max.x == 6 and model.meshes[0].uvs[0, 1] == pytest.approx(0.01)
    assert model.materials[0].color_map.pixels[0, 0].tolist() == [255, 0, 0, 255]
    back = model.to_trimesh()
    (shape,) = back.geometry.values()
    assert np.allclose(back.bounds, scene.bounds)
    assert shape.visual.to_color().vertex_colors[:, :3].argmax(axis=1).tolist() == [0, 2, 2]
    assert Model.from_trimesh(back).materials[0].color_map.size == (1, 2)


def test_a_scene_keeps_its_shear():
    scene, shear = trimesh.Scene(), np.eye(4)
    shear[0, 1] = 2
    scene.add_geometry(trimesh.creation.box(), transform=shear)
    assert np.allclose(Model.from_trimesh(scene).bounds, scene.bounds, atol=1e-5)


def test_map_coordinates_keep_their_shape_and_place():
    box = trimesh.creation.box((0.1, 0.1, 0.1)).apply_translation((412345.3, 5412345.3, 80))
    assert np.allclose(Model.from_trimesh(box).to_trimesh().bounds, box.bounds, rtol=0, atol=1e-4)
