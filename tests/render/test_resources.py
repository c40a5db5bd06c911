"""Instancing, culling, and what lives on the GPU."""

import gc
import sys
import weakref

import numpy as np
import pytest
from optics import assert_shows, camera_rays, rgb, stage, trace, wall
from PIL import Image

from engine import Light, Material, Mesh, Renderer, Shader, Texture, Transform
from engine.gpu import offscreen_device


def live():
    """GL objects by kind, once all that was dropped is gone."""
    device = offscreen_device()
    for _ in range(2):
        gc.collect()
        with device.active():
            pass
    return +device.live


def test_copies_of_a_mesh_are_one_draw_whatever_their_colours():
    world, meshes = stage((0, 0, 5), height=16.0), [wall(), wall(0.9)]
    colors = np.random.default_rng(0).random((16, 16, 3))
    for y, x in np.ndindex(16, 16):
        material = Material(colors[y, x], shading="unlit", roughness=x / 16)
        world.spawn(meshes[x % 2], material, Transform((x - 7.5, 7.5 - y, 0)))
        world.spawn(meshes[0], material, Transform((x + 50, y, 0)))
    with Renderer((16, 16), 1) as renderer:
        np.testing.assert_allclose(renderer.render(world).color[..., :3], 255 * colors, atol=1)
        stats = renderer.stats
        assert (stats.draw_calls, stats.instances, stats.triangles) == (2, 256, 512)
        with world.arrays(Material) as columns:
            columns.color[:] = (0, 1, 0)
        assert_shows(renderer.render(world).color, (0, 1, 0))


@pytest.mark.parametrize("height", [None, 20.0])
def test_culling_drops_nothing_that_a_ray_can_see(height):
    """There are enough entities for whole blocks to be culled, sheared and off their origins."""
    random, world = np.random.default_rng(5), stage(height=height, fov=70)
    shard = Mesh([(2, 0, 0), (4, 0, 0), (2, 1, 1)])
    material = Material(shading="unlit", double_sided=True)
    parent = world.spawn(Transform(scale=(1.5, 0.7, -1)))
    transforms = [Transform(random.uniform(-60, 60, 3)) for _ in range(2500)]
    for transform in transforms:
        transform.rotate(random.normal(size=3), random.uniform(0, 360))
        world.spawn(shard, material, transform, parent=parent)
    eye = world.get(world.main_camera(), Transform)
    with Renderer((16, 12), 1) as renderer:
        for _ in range(3):
            frame = renderer.render(world, depth=True)
            expected = trace(world.triangles(), *camera_rays(world, (16, 12)))
            assert np.isfinite(expected).sum() > 3
            assert np.count_nonzero(~np.isclose(frame.depth, expected, rtol=0.02)) <= 2
            assert renderer.stats.instances < 2500  # Over two passes.
            eye.position = random.uniform(-20, 20, 3)
            eye.look_at(random.normal(size=3))
            for transform in transforms[:100]:
                transform.position = random.uniform(-20, 20, 3)


def test_meshes_and_textures_are_uploaded_once_updated_and_freed(monkeypatch):
    from engine.gpu.api import gl

    def showing(mesh, texture):
        world = stage((0, 0, 2), height=1.0)
        return world, world.spawn(mesh, Material(shading="unlit", color_map=texture))

    with Renderer((4, 4), 1) as renderer:
        world, entity = showing(wall(), Texture(np.ones((2, 2))))
        renderer.render(world)
        world.despawn(entity)
        renderer.render(world)
        empty = live()

        uploads = []
        for name in ("glBufferSubData", "glGenerateMipmap"):  # Called for meshes, and for images.
            call = getattr(gl, name)
            monkeypatch.setattr(gl, name, lambda *a, call=call: (uploads.append(1), call(*a)))
        mesh, texture = wall(), Texture(np.ones((2, 2)))
        entity = world.spawn(mesh, Material(shading="unlit", color_map=texture))
        assert_shows(renderer.render(world).color, 1)
        assert live() - empty == {"VertexArray": 1, "Buffer": 2, "Texture": 1}
        uploads.clear()
        renderer.render(world)
        assert_shows(rgb(showing(mesh, texture)[0], (4, 4)), 1)
        assert not uploads

        texture.update(np.full((3, 5, 3), (0, 255, 0)))
        mesh.update(np.add(mesh.positions, (0.5, 0, 0)))
        assert_shows(renderer.render(world).color, np.outer([0, 0, 1, 1], (0, 1, 0)))
        world.despawn(entity)
        del mesh, texture
        renderer.render(world)
        assert live() == empty


def test_a_closed_renderer_leaves_nothing_behind():
    def use():
        world = stage(bloom=1)
        world.spawn(Mesh.cube(), Material(shading="unlit"))
        world.spawn(Light.sun())
        with Renderer((8, 8)) as renderer:
            renderer.render(world, ids=True)
        return renderer

    use()
    before = live()
    closed = use()
    assert live() == before and closed.stats.draw_calls


def test_a_material_that_goes_frees_its_texture_though_its_mesh_stays():
    world, cube = stage(), Mesh.cube()
    world.spawn(cube)
    with Renderer((8, 8), 1) as renderer:
        renderer.render(world)
        before = live()["Texture"]
        painted = world.spawn(cube, Material(color_map=Texture(np.ones((2, 2)))))
        renderer.render(world)
        assert live()["Texture"] == before + 1
        world.despawn(painted)
        gc.collect()
        renderer.render(world)
        assert live()["Texture"] == before


def test_ten_thousand_frames_of_spawning_and_despawning_stay_flat():
    world, cube, alive = stage(), Mesh.cube(0.1), []
    with Renderer((2, 2), 1) as renderer:

        def run(frames):
            for frame in range(frames):
                own = frame % 20 == 0
                texture = Texture(np.ones((2, 2))) if own else None
                material = Material(shading="unlit", color_map=texture)
                alive.append(world.spawn(wall() if own else cube, material))
                if len(alive) > 5:
                    world.despawn(alive.pop(0))
                world.step()
                renderer.render(world)
            # Python's cache of attributes keeps some hundreds of names alive, by chance.
            (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
            return live(), sys.getallocatedblocks()

        objects, blocks = run(1000)
        later_objects, later_blocks = run(9000)
    assert later_objects == objects
    assert later_blocks - blocks < 400


def test_a_hundred_worlds_made_and_dropped_stay_flat():
    with Renderer((4, 4), 1) as renderer:

        def run(count):
            for _ in range(count):
                world = stage()
                world.spawn(Mesh.cube(), Material(shading="unlit", color_map=np.ones((2, 2))))
                world.spawn(Light.spot(shadows=True), Transform((0, 0, 2)))
                world.step()
                renderer.render(world)
            gone = weakref.ref(world)
            del world
            # Names that numpy looks up stay in this bounded cache of the interpreter's.
            (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
            return live(), sys.getallocatedblocks(), gone

        objects, blocks, _ = run(10)
        later_objects, later_blocks, gone = run(100)
    assert gone() is None
    assert later_objects == objects
    assert later_blocks - blocks < 200


def test_dropped_shaders_take_their_programs_with_them():
    def use():
        world = stage()
        shader = Shader("void surface(inout Surface s) {}")
        world.spawn(Mesh.cube(), Material(shading="unlit", shader=shader))
        rgb(world)
        del world, shader
        return live()["Program"]

    assert use() == use() == use()


def test_files_that_embed_one_image_share_its_upload_until_one_is_updated(tmp_path):
    Image.new("RGB", (8, 8), "red").save(tmp_path / "kit.png")
    textures, world = [Texture(tmp_path / "kit.png") for _ in range(3)], stage((0, 0, 2), height=1)
    counts = []
    with Renderer((3, 1), 1) as renderer:
        for x, texture in enumerate(textures, -1):
            world.spawn(wall(), Material(color_map=texture, shading="unlit"), Transform((x, 0, 0)))
            renderer.render(world)
            counts.append(live()["Texture"])
        textures[0].update(np.full((8, 8, 3), (0, 1.0, 0)))
        assert renderer.render(world).color[0, :, 0].tolist() == [0, 255, 255]
    assert len(set(counts)) == 1
