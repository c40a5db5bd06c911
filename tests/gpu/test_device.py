"""What `engine.gpu` promises on every kind of context."""

import ctypes
import dataclasses
import inspect

import numpy as np
import pytest

from engine import Camera, Effect, Light, Material, Mesh, Renderer, Texture, Transform, World
from engine.gpu import copies, offscreen_device
from engine.gpu.api import gl
from engine.gpu.backend import configure_pyglet
from engine.gpu.buffers import Geometry
from engine.gpu.device import Resource
from engine.gpu.linking import C_TYPES
from engine.gpu.programs import Program
from engine.gpu.targets import Image, Target, multisampled
from engine.gpu.textures import GpuTexture, Sampler, Table, all_levels
from engine.model.color import to_srgb

VERTEX = "layout(location = 0) in vec4 corner; void main() { gl_Position = corner; }"
FLAT = "uniform vec4 color; out vec4 o_color; void main() { o_color = color; }"


@pytest.fixture
def device():
    device = offscreen_device()
    with device.active(), device.saved_state():
        yield device
        device.check()


def paint(device, corners, color):
    Program(device, VERTEX, FLAT).use({"color": color})
    Geometry(device, {0: np.array(corners)}, np.arange(len(corners))).draw()


def test_the_bindings_agree_with_pyglets_which_come_from_the_registry():
    configure_pyglet()
    from pyglet.gl import gl as registry  # noqa: TID251

    source = inspect.getsource(registry)
    for name, value in vars(type(gl)).items():
        assert not name.startswith("GL_") or value == getattr(registry, name), name
    names = vars(registry) | {"POINTER": lambda _: ctypes.c_void_p}
    names["_link_function"] = lambda _, result, arguments, **__: [result, *arguments]
    linked = dict(line.split(" = ", 1) for line in source.splitlines() if line.startswith("gl"))
    for name, signature in gl.signatures.items():
        ours = [C_TYPES[letter] for letter in signature.replace(":", "").replace("s", "p")]
        assert ours == eval(linked[name.removesuffix("EXT")], names), name


@pytest.mark.parametrize("seed", range(3))
def test_a_table_holds_what_was_written_as_it_grows(device, seed):
    random = np.random.default_rng(seed)
    table, texels = Table(device, "rgba32ui"), np.zeros((0, 4), np.uint32)
    for _ in range(8):
        start = random.integers(len(texels) + 1)
        fresh = random.integers(2**32, size=(random.integers(1, 9000), 4), dtype=np.uint32)
        texels = np.concatenate([texels[:start], fresh, texels[start + len(fresh) :]])
        table.write(texels, start, start + len(fresh))
        stored = Target(device, [table.texture]).read().reshape(-1, 4)
        np.testing.assert_array_equal(stored[: len(texels)], texels)


@pytest.mark.parametrize("renderer", ["llvmpipe", "a GPU"])
def test_mipmaps_are_means_in_linear_light(device, renderer, monkeypatch):
    monkeypatch.setattr(
        device, "capabilities", dataclasses.replace(device.capabilities, renderer=renderer)
    )
    pixels = np.zeros((4, 8, 4), np.uint8)
    pixels[:, ::2] = 255
    texture = GpuTexture(device, (8, 4), "srgba8", pixels, levels=all_levels((8, 4)))
    copies.make_mipmaps(texture)
    for level in range(1, 4):
        found = Target(device, [texture], level=level).read()
        np.testing.assert_allclose(
            found, np.broadcast_to([188, 188, 188, 128], found.shape), atol=1
        )


@pytest.mark.parametrize("wanted", [2, 3, 4])
def test_every_sample_counts_in_linear_light(device, wanted):
    """A white half of a pixel is half of the light, however the driver rounds the count."""
    samples = multisampled(device, (1, 1), "srgba8", device.sample_count(wanted))
    target, image = Target(device, [samples]), Image(device, (1, 1), "srgba8")
    for corners in ([(0, -9), (9, 0), (0, 9)], [(-9, 0), (0, 9), (9, 0)]):
        target.clear((0, 0, 0, 1))
        paint(device, corners, (1, 1, 1, 1))
        copies.resolve(target, image)
        assert abs(image.read()[0, 0, 0] - 255 * to_srgb(np.array(0.5))) <= 1


def test_blending_in_srgb_mixes_bytes_and_keeps_the_others(device):
    shades = np.arange(256, dtype=np.uint8).repeat(4).reshape(1, 256, 4).repeat(2, axis=0)
    image = Image(device, (256, 2), "srgba8")
    image.texture.write(shades)
    with copies.blending_in_srgb(image):
        device.mode("off", blend=True)
        paint(device, [(-9, 0), (9, 0), (0, 9)], (0.5, 0.5, 0.5, 0.5))
    kept, mixed = image.read()
    np.testing.assert_array_equal(kept, shades[0])
    np.testing.assert_allclose(mixed, 127.5 + shades[1] / 2, atol=1.5)


def test_clamping_keeps_what_lies_past_near_and_far(device):
    image = Image(device, (8, 1), "rgba8")
    for clamped, seen in ((False, [0, 0, 0, 1, 1, 0, 0, 0]), (True, [1] * 8)):
        image.clear()
        device.clamp_depth(clamped)
        paint(device, [(-1, -9, -4), (-1, 9, -4), (3, 0, 12)], (1, 1, 1, 1))
        np.testing.assert_array_equal(image.read()[0, :, 0] // 255, seen)


def test_samplers_use_the_hardwares_anisotropy_only_on_smooth_mipmaps(device, monkeypatch):
    given = []
    monkeypatch.setattr(gl, "glSamplerParameterf", lambda _, *setting: given.append(setting))
    for most, smooth, wanted in ((8, True, 16), (8, True, 2), (8, False, 16), (1, True, 16)):
        found = dataclasses.replace(device.capabilities, max_anisotropy=most)
        monkeypatch.setattr(device, "capabilities", found)
        Sampler(device, ("repeat", "repeat"), smooth, True, wanted)
    assert [value for name, value in given if name == gl.GL_TEXTURE_MAX_ANISOTROPY] == [8, 2]


def test_a_running_scene_makes_no_gl_objects(monkeypatch):
    world, screen, video = World(), Texture.blank((16, 16)), Texture(np.ones((8, 8)))
    lens = Camera(bloom=1, effects=[Effect("vec4 effect(vec2 uv) { return scene_color(uv); }")])
    world.spawn(lens, eye := Transform((0, 1, 5)))
    world.spawn(Camera(target=screen), Transform((0, 1, 4)))
    world.spawn(Light.sun(), Transform.looking_at((0, 0, 0), position=(1, 2, 1)))
    world.spawn(Mesh.plane(4), Material(color_map=video))
    world.spawn(Mesh.cube(), Material(color_map=screen), Transform((1, 1, 0)))
    world.spawn(Mesh.cube(), Material(transmission=1), glass := Transform())
    made, create = [], Resource.__init__
    monkeypatch.setattr(Resource, "__init__", lambda *own: (made.append(own[2]), create(*own))[1])
    with Renderer((32, 32)) as renderer:
        for frame in range(6):
            made.clear()
            glass.yaw, eye.position = 10 * frame, (0.01 * frame, 1, 5)
            video.update(np.full((8, 8), frame / 6))
            world.draw_line((0, 0, 0), (1, 1, 1))
            renderer.render(world, ids=True)
            assert bool(made) == (frame == 0), made
