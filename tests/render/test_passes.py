"""Passes from outside the engine, which use public names alone."""

import numpy as np
import pytest

from engine import (
    Camera,
    Material,
    Mesh,
    Plugin,
    Renderer,
    RenderPass,
    ShaderError,
    Transform,
    World,
)
from engine.render.context import SQUARE
from engine.render.passes import in_order

MARKER = (
    """#include "output.glsl"
    uniform vec3 tint;
    void main() { write_color(tint, tint, 1.0, 0.0); }""",
    """#include "view.glsl"
    layout(location = 0) in vec3 corner;
    layout(location = 12) in vec4 place;
    void main() { gl_Position = to_clip(place.xyz + corner * place.w); }""",
)


def world_with(*passes):
    world = World()
    world.environment = None
    world.add_plugin(Plugin("mine", passes=lambda: passes))
    world.spawn(Camera.orthographic(4), Transform((0, 0, 5)))
    world.spawn(Mesh.cube(), Material("red", shading="unlit"), Transform((-1, 0, 0)))
    return world


def named(name, **place):
    return RenderPass(name, print, **place)


def test_a_pass_draws_instances_that_the_scene_hides():
    def draw(frame):
        places = [(-1, 0, -2, 1.5), (1, 0, 0, 1)]
        how = {"uniforms": {"tint": "lime"}, "depth": "write"}
        frame.draw(*MARKER, mesh=Mesh.cube(), instances=places, **how)

    row = Renderer((40, 40)).render(world_with(RenderPass("m", draw, after="opaque"))).color[20]
    assert row[[3, 10, 20, 30], :3].tolist() == [[0, 255, 0], [255, 0, 0], [0, 0, 0], [0, 255, 0]]


def test_a_pass_numbers_its_instances_however_many_there_are():
    fragment = "out vec4 color; void main() { color = vec4(0, 1, 0, 1); }"
    vertex = """layout(location = 0) in vec2 corner;
    void main() {
        vec2 pixel = vec2(gl_InstanceID % 100, gl_InstanceID / 100);
        gl_Position = vec4((pixel + corner) / 50.0 - 1.0, 0.0, 1.0);
    }"""

    def draw(frame):
        frame.draw(fragment, vertex, mesh=SQUARE, instances=np.zeros((10_000, 1)))

    color = Renderer((100, 100)).render(world_with(RenderPass("m", draw, after="effects"))).color
    assert (color[..., :3] == (0, 255, 0)).all()


def test_a_full_screen_pass_reads_colour_and_depth():
    code = """#include "geometry.glsl"
    in vec2 v_uv;
    out vec4 color;
    uniform sampler2D picture;
    void main() { color = vec4(texture(picture, v_uv).gr, abs(scene_depth(v_uv) - 4.5) < 0.01, 1); }
    """

    def draw(frame):
        seen = {"picture": frame.scene_color(), "u_geometry": frame.scene_geometry()}
        frame.draw(code, uniforms=seen)

    row = Renderer((40, 40)).render(world_with(RenderPass("m", draw, after="effects"))).color[20]
    assert row[[10, 30], :3].tolist() == [[0, 255, 255], [0, 0, 0]]


def test_passes_run_for_each_camera_until_the_composite():
    code = '#include "output.glsl"\nvoid main() { write_overlay(vec4(1, 1, 1, 0.4)); }'
    calls = []
    world = world_with(
        RenderPass("each", lambda frame: calls.append(frame.size), before="composite"),
        RenderPass("once", lambda frame: calls.append(frame.size), after="composite"),
        RenderPass("veil", lambda frame: frame.draw(code, blend=True), after="once"),
    )
    world.spawn(Camera(viewport=(0.5, 0, 0.5, 0.25)), Transform((0, 0, -5)))
    color = Renderer((40, 40)).render(world).color
    assert calls == [(40, 40), (20, 10), (40, 40)]
    assert np.abs(color[[5, 35], 30, :3] - 0.4 * 255).max() <= 1  # Blended in sRGB.


def test_a_compile_error_names_the_line_of_the_pass():
    code = '#include "output.glsl"\n\nvoid main() { nothing(); }'
    world = world_with(RenderPass("m", lambda frame: frame.draw(code), after="sky"))
    with pytest.raises(ShaderError, match="fragment:3"):
        Renderer((8, 8)).render(world)


def test_a_pass_can_name_one_that_is_added_later():
    added = [named("x", after="z"), named("y", after="a"), named("z", before="b")]
    added.append(named("w", after="a"))
    assert [p.name for p in in_order([named("a"), named("b")], added)] == list("aywzxb")


@pytest.mark.parametrize(
    ("added", "message"),
    [
        ([named("x", after="opaqe")], "nearest: 'opaque'"),
        ([named("x")], "one of before= and after="),
        ([named("opaque", after="opaque")], "two render passes"),
        ([named("x", after="y"), named("y", before="x")], "only by each other"),
    ],
)
def test_a_misplaced_pass_is_refused(added, message):
    with pytest.raises(ValueError, match=message):
        in_order([named("opaque")], added)


def test_what_a_pass_moves_after_culling_shows_in_the_next_frame():
    def nudge(frame):
        next(frame.world.query(Transform, Mesh))[1][0].x = 1
        frame.world.bounds()

    with Renderer((32, 32), 1) as renderer:
        world = world_with(RenderPass("nudge", nudge, before="opaque"))
        columns = [renderer.render(world).color[16, :, 0].nonzero()[0].mean() for _ in range(2)]
    assert columns == [7.5, 23.5]
