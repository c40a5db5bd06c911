"""Users' surface functions, vertex functions and effects."""

import inspect
import re

import numpy as np
import pytest
from optics import assert_shows, decode, lens_of, rgb, shoot, stage, wall

from engine import (
    Effect,
    Light,
    Material,
    Mesh,
    Renderer,
    Shader,
    ShaderError,
    Skeleton,
    Texture,
    Transform,
)
from engine.render.program_cache import ProgramCache


def poster(shader=None, color="white"):
    world = stage((0, 0, 2), height=1.0)
    world.spawn(wall(), Material(color, shading="unlit", shader=shader))
    return world


def test_shaders_keep_lighting_shadows_skinning_and_instancing():
    """They give the picture of a plain material on a mesh that was changed by hand."""
    shader = Shader(
        surface="void surface(inout Surface s) { s.color = tint; s.roughness = 0.3; }",
        vertex="void vertex(inout Vertex v) { v.position.x += shift; }",
        uniforms={"tint": "tomato", "shift": 0.5},
    )
    pictures = []
    for material, shift in [(Material(shader=shader), 0), (Material("tomato", roughness=0.3), 0.5)]:
        world, cube = stage(), Mesh.cube(0.6)
        cube.update(np.add(cube.positions, (shift, 0, 0)), joints=[[0]] * 24, weights=[[1]] * 24)
        for x in (-1, 0, 1):
            skeleton = Skeleton(["root"], [-1], [(0, 0, 0)])
            world.spawn(cube, material, skeleton, Transform((x, 0, 0)))
            skeleton["root"].rotate((0, 0, 1), 60)
        with Renderer((8, 8), 1) as renderer:
            renderer.render(world)
            assert renderer.stats.draw_calls == 1
        world.spawn(Mesh.plane(9))
        world.spawn(Light.sun(), Transform.looking_at((0, 0, 0), position=(1, 2, -1)))
        pictures.append(rgb(world))
    assert np.count_nonzero(np.abs(pictures[0] - pictures[1]).max(axis=-1) > 12) < 8


def test_every_type_of_uniform_arrives_and_can_change():
    code = """
    void surface(inout Surface s) {
        s.color.r = on ? gain * float(count) : 0.0;
        s.color.g = two.y + three.z + four.w + texture(picture, s.uv).r;
        s.color.b = (turn * vec3(0.0, 1.0, 0.0)).x + (move * vec4(0.0, 0.0, 0.0, 1.0)).x + time;
    }
    """
    turn, move = np.eye(3), np.eye(4)
    turn[0, 1], move[0, 3] = 0.1, 0.2
    shader = Shader(code, uniforms={
        "on": True, "gain": 0.1, "count": 3, "two": (9, 0.1), "three": (9, 9, 0.2),
        "four": (9, 9, 9, 0.05), "picture": Texture(np.full((1, 1), 0.4)),
        "turn": turn, "move": move,
    })  # fmt: skip
    world = poster(shader)
    assert_shows(rgb(world, (2, 2)), (0.3, 0.75, 0.3))
    shader.uniforms["count"] = 7
    world.step(0.25)
    assert_shows(rgb(world, (2, 2)), (0.7, 0.75, 0.55))


def test_uniforms_can_be_named_like_anything_of_the_engines():
    names = [
        "time",
        "fog",
        "unit",
        "square",
        "environment",
        "albedos",
        "shine",
        "color",
        "u_eye",
        "texture",
        "PBR",
        "smooth",
    ]
    total, uniforms = " + ".join(names), dict.fromkeys(names, 0.5 / len(names))
    shader = Shader(
        f"void surface(inout Surface s) {{ s.emissive = saturate({total}) * s.color; }}",
        f"void vertex(inout Vertex v) {{ v.color.rgb *= {total}; }}",
        uniforms,
    )
    world = stage((0, 0, 2), height=1.0)
    world.spawn(wall(), Material(shader=shader, emissive="white"))
    world.spawn(Light.sun(intensity=0))
    assert_shows(rgb(world, (2, 2)), 0.25)
    effect = f"vec4 effect(vec2 uv) {{ return vec4(scene_color(uv).rgb + {total}, 1.0); }}"
    lens_of(world).effects = [Effect(effect, uniforms)]
    assert_shows(rgb(world, (2, 2)), 0.75)


@pytest.mark.parametrize(
    ("declarations", "half"),
    [
        ("const float PI = 0.25, fog = 2.0;", "PI * fog"),
        ("#ifndef PI\n#define PI 0.5 // Not quite.\n#endif", "PI"),
        ("#define saturate(x) \\\n (x / 8.0)\n#define alpha 4.0", "saturate(alpha)"),
        ("float square(float x);\nfloat square(float x) { return x / 4.0; }", "square(2.0)"),
        ("float saturate(in float value) { return value / 4.0; }", "saturate(2.0)"),
        ("vec2 saturate(vec2 v) { return v / 2.0; }", "saturate(vec2(saturate(3.0))).x"),
        ("struct Light { float fog; };\nLight fog = Light(0.5);", "fog.fog"),
        ("precision highp float;\nconst float unit[2] = float[2](0.1, 0.5);", "unit[1]"),
        ("/* float PI; */ float color = 0.5;", "color * step(3.0, PI)"),
    ],
)
def test_users_can_declare_what_the_engine_does(declarations, half):
    code = f"{declarations}\nvoid surface(inout Surface s) {{ s.color = vec3({half}); }}"
    assert_shows(rgb(poster(Shader(code)), (2, 2)), 0.5)


def test_an_error_spells_a_name_as_the_user_did():
    with pytest.raises(ShaderError, match=r"\bgain\b"):
        shoot(poster(Shader("float gain;\nfloat gain;\nvoid surface(inout Surface s) {}")))


def test_a_frame_that_fails_midway_leaves_no_trace():
    """The sun's maps fail while a moved caster has yet to be drawn into the lamp's."""
    world = stage()
    world.spawn(Mesh.plane(9))
    cube = world.spawn(Mesh.cube(0.5), Transform((0, 0.5, 0)))
    world.spawn(Light.sun(intensity=0.1), Transform.looking_at((0, 0, 0), position=(1, 2, 1)))
    world.spawn(Light.point(shadows=True), Transform((1, 2, 0)))
    broken = Material(shader=Shader("void surface(inout Surface s) { oops; }"))
    with Renderer((48, 32), 1) as renderer, Renderer((48, 32), 1) as fresh:
        renderer.render(world)
        world.get(cube, Transform).x = 1
        culprit = world.spawn(Mesh.cube(0.1), broken, Transform((-1, 1.5, 0)))
        with pytest.raises(ShaderError):
            renderer.render(world)
        world.despawn(culprit)
        assert np.array_equal(renderer.render(world).color, fresh.render(world).color)


def test_a_uniform_can_be_declared_in_the_code_too():
    code = "uniform highp float gain;\nvoid surface(inout Surface s) { s.color *= gain; }"
    assert_shows(rgb(poster(Shader(code, uniforms={"gain": 0.5})), (2, 2)), 0.5)


def test_effects_run_in_order_on_linear_colour_and_read_depth():
    world = poster(color=(0.8, 0.5, 0.3))
    lens_of(world).effects = [
        Effect("vec4 effect(vec2 uv) { return scene_color(uv).bgra; }"),
        Effect(
            "vec4 effect(vec2 uv) { return vec4(scene_color(uv).r, uv.y, scene_depth(uv)*k, 1); }",
            {"k": 0.2},
        ),
    ]
    assert_shows(rgb(world, (2, 2)), np.array([[(decode(0.3), v, 0.4)] for v in (0.25, 0.75)]))


@pytest.mark.parametrize("kind", ["surface", "vertex", "effect"])
def test_an_error_names_the_users_file_and_line(tmp_path, kind):
    head = {"effect": "vec4 effect(vec2 uv)"}.get(kind, f"void {kind}(inout {kind.title()} it)")
    path = tmp_path / "my shader.glsl"
    path.write_text(f"// A comment.\n{head} {{\n    float x = missing;\n}}\n")
    world = poster(None if kind == "effect" else Shader(**{kind: path}))
    lens_of(world).effects = [Effect(path)] * (kind == "effect")
    with pytest.raises(ShaderError, match=re.escape(f"{path}:3") + ".*missing"):
        shoot(world)
    assert_shows(rgb(poster(), (2, 2)), 1)


def test_an_error_in_a_string_names_the_python_line():
    line = inspect.currentframe().f_lineno + 3
    shader = Shader("""
        void surface(inout Surface s) {
            s.colour = vec3(1.0);
        }""")
    with pytest.raises(ShaderError, match=re.escape(f"test_user_shaders.py:{line}")):
        shoot(poster(shader))


def test_a_missing_function_names_the_file():
    with pytest.raises(ShaderError, match=r"(?s)test_user_shaders\.py.*surface"):
        shoot(poster(Shader("void paint() {}")))


def test_a_forgiving_renderer_keeps_the_last_good_shader(tmp_path, monkeypatch, caplog):
    path = tmp_path / "paint.glsl"
    path.write_text("void surface(inout Surface s) { s.color = vec3(0.2); }")
    shader = Shader(path)
    world = poster(shader)
    with Renderer((2, 2), 1) as renderer:
        monkeypatch.setattr(renderer.device.shared(ProgramCache), "forgiving", True)
        assert_shows(renderer.render(world).color, 0.2)
        for value, shown in [("oops", 0.2), ("0.7", 0.7)]:
            path.write_text(f"void surface(inout Surface s) {{ s.color = vec3({value}); }}")
            shader.surface.reload()
            for _ in range(3):
                assert_shows(renderer.render(world).color, shown)
    assert len(caplog.records) == 1 and "paint.glsl:1" in caplog.text
