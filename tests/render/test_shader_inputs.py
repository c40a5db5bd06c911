"""What users' shaders are given: tangents, custom numbers, arrays, and lights."""

import numpy as np
import pytest
from optics import assert_shows, camera_rays, decode, floor_points, lamp, rgb, stage, wall

from engine import Light, Material, Mesh, Shader, ShaderError, Transform, World

TOON = """
vec3 light(Surface s, Light l) {
    return s.color * l.color * band(dot(s.normal, l.direction) * l.shadow);
}"""


def painted(color, mesh=None, vertex=None, head="", **uniforms):
    world = stage((0, 0, 2), height=0.5)
    vertex = vertex and f"void vertex(inout Vertex v) {{ {vertex}; }}"
    surface = f"{head} void surface(inout Surface s) {{ s.color = {color}; }}"
    shader = Shader(surface, vertex, uniforms)
    world.spawn(mesh or wall(), Material(shading="unlit", shader=shader))
    return world, shader


@pytest.mark.parametrize(("name", "axis"), [("tangent", (0, 1, 0)), ("bitangent", (-1, 0, 0))])
def test_both_stages_have_the_tangent_frame(name, axis):
    mesh = wall()
    mesh.update(uvs=[(1, 0), (0, 0), (0, 1), (1, 1)])  # Turned a quarter: u grows upward.
    for color, vertex in [(f"s.{name}", None), ("s.custom.xyz", f"v.custom.xyz = v.{name}")]:
        world, _ = painted(f"0.5 + 0.4 * {color}", mesh, vertex)
        assert_shows(rgb(world), 0.5 + 0.4 * np.array(axis))


def test_custom_numbers_are_interpolated_and_missing_ones_are_zero():
    world, _ = painted("s.custom.xyw", wall(custom=[0, 0, 1, 1]))
    assert_shows(rgb(world), (camera_rays(world)[0][..., :1] + 0.5) * (1, 0, 0))
    assert_shows(rgb(painted("s.custom.xyw + 0.25", vertex="v.uv = v.uv")[0]), 0.25)
    with pytest.raises(ValueError, match="up to 4"):
        wall(custom=np.zeros((4, 5)))


@pytest.mark.parametrize(
    ("value", "color", "expected"),
    [
        ([0.1, 0.2, 0.3, 0.4, 0.5], "vec3(a[4], a[0], a[a.length() - 3])", (0.5, 0.1, 0.3)),
        ([1, 2, 3, 4, 5], "vec3(a[2] % 2, a[1] % 2, 0)", (1, 0, 0)),
        ([(0.1, 0.2), (0.3, 0.4)], "vec3(a[1], a[0].y)", (0.3, 0.4, 0.2)),
        (["red", "#336699"], "a[1]", decode([0.2, 0.4, 0.6])),
        (np.arange(18).reshape(2, 3, 3) / 20, "a[1] * vec3(1, 0, 0)", (0.45, 0.6, 0.75)),
    ],
)
def test_uniforms_can_be_arrays(value, color, expected, tmp_path):
    world, _ = painted(color, a=value)
    world.save(tmp_path / "a.scene")
    assert_shows(rgb(World.load(tmp_path / "a.scene")), expected)


def test_an_array_that_looks_like_a_matrix_is_declared_by_its_shader():
    world, shader = painted("a[1]", head="uniform vec3 a[3];", a=np.zeros((3, 3)))
    shader.uniforms["a"] = np.arange(9).reshape(3, 3) / 10
    assert_shows(rgb(world), (0.3, 0.4, 0.5))


def test_an_arrays_length_is_fixed_and_limited():
    uniforms = Shader(uniforms={"a": np.zeros(5)}).uniforms
    uniforms["a"] = [1, 2, 3, 4, 5]
    with pytest.raises(TypeError, match=r"float\[5\], not a float\[6\]"):
        uniforms["a"] = np.zeros(6)
    with pytest.raises(ValueError, match="Texture"):
        Shader(uniforms={"a": np.zeros((201, 3))})


def test_a_light_function_replaces_the_model_and_is_saved(tmp_path):
    helper = "float band(float x) { return step(edge, x); } void surface(inout Surface s) {}"
    world, shader = stage(), Shader(helper, light=TOON, uniforms={"edge": 0.6})
    world.spawn(Mesh.plane(40), Material("red", metallic=1, shader=shader))
    world.spawn(Light.point(intensity=2), Transform((0, 1, 0)))
    world.save(tmp_path / "a.scene")
    toward, distance = lamp(floor_points(world)[0], (0, 1, 0))
    expected = (toward[..., 1:2] > 0.6) * 2 / np.pi / distance**2 * (1, 0, 0)
    clear = abs(toward[..., 1] - 0.6) > 0.01
    assert_shows(rgb(World.load(tmp_path / "a.scene")), expected, clear)


def test_a_light_function_is_given_the_shadow():
    shader = Shader(light="vec3 light(Surface s, Light l) { return vec3(l.shadow, l.color.gb); }")
    world = stage((0, 0.5, 0), (0, 0, -1e-5), height=1.0)
    world.spawn(Mesh.plane(4), Material(shader=shader))
    world.spawn(Mesh.plane(2), Transform((-1, 1, 0)))
    world.spawn(Light.sun(intensity=np.pi / 2), Transform(euler=(0, -90, 0)))
    picture = rgb(world)
    assert_shows(picture[:, :22], (0, 0.5, 0.5))
    assert_shows(picture[:, 26:], (1, 0.5, 0.5))


def test_an_error_in_a_light_function_names_its_file_and_line(tmp_path):
    (path := tmp_path / "toon.glsl").write_text(TOON, "utf-8")
    world, shader = stage(), Shader("void surface(inout Surface s) {\n\n}", light=path)
    world.spawn(Mesh.plane(), Material(shader=shader))
    with pytest.raises(ShaderError, match=r"toon\.glsl:3"):
        rgb(world)
