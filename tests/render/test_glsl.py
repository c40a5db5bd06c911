"""Khronos's reference compiler accepts every shader, as desktop GL and as GL ES."""

import shutil
import subprocess
import sys
from importlib.resources import files

import numpy as np
import pytest

from engine import Effect, Material, Shader, Texture
from engine.gpu.glsl import header
from engine.model.material import MAPS
from engine.render.program_cache import screen
from engine.render.shader_source import ProgramSpec, user_pieces
from engine.render.variants import Layout, Purpose, variant_of
from engine.scene.deformers import DUAL, LINEAR, STATIC

RICH = Layout("triangles", True, True, (True, True), True, 8, 3)
DARK = ("DIRECT_LIGHTS",)
LIT = (
    "DIRECT_LIGHTS total += sunlight(s, direct_light(0), 0);"
    " total += lamplight(s, direct_light(1));",
    "SHADOWED_SUNS 1", "LAMP_SHADOWS", "LISTED_LIGHTS", "CLASSIC_LIGHTS",
    "SUN_TINTS", "LAMP_TINTS", "ENVIRONMENT", "AMBIENT_OCCLUSION", "PROBES 2",
)  # fmt: skip


def mesh_recipes():
    maps = {
        name: Texture(np.ones((1, 1)), uv_set=i % 2, scale=1 + i % 3, wrap=("clamp", "mirror"))
        for i, name in enumerate(MAPS)
    }
    rich = Material(
        **maps, anisotropy=1, dispersion=1, iridescence=1, alpha_mode="mask", double_sided=True
    )
    shader = Shader(
        "void surface(inout Surface s) { s.color *= texture(image, s.uv).rgb * time; }",
        "void vertex(inout Vertex v) { v.position += v.normal * swell; }",
        {"image": maps["color_map"], "swell": 0.1},
    )
    full = Purpose("color", ("TONE_ACES", "RADIANCE", "FOG"), (*LIT, "PANORAMA"), 4, 4)
    plain = Purpose("color", (), (*DARK, "ENVIRONMENT"))
    cases = [
        (Material(), Layout(), STATIC, Purpose("color", ("TONE_NEUTRAL",), DARK)),
        (Material(normal_map=maps["normal_map"]), Layout(normals=False), STATIC, plain),
        (Material(), Layout("points", normals=False), STATIC, plain),
        (Material(), Layout(influences=2, morph_texels=1), LINEAR, Purpose("shadow")),
        (rich, RICH, DUAL, Purpose("geometry")),
        (rich, RICH, STATIC, Purpose("tint")),
        (Material(), Layout(pooled=True), STATIC, Purpose("depth")),
        (rich.replace(alpha_mode="blend"), RICH, LINEAR, Purpose("shadow")),
    ]
    for shading in ("pbr", "phong", "blinn_phong", "unlit"):
        cases.append((rich.replace(shading=shading), RICH, LINEAR, full))
    cases += [
        (Material(shader=shader), RICH, DUAL, purpose) for purpose in (full, Purpose("shadow"))
    ]
    toon = Shader(light="vec3 light(Surface s, Light l) { return l.color * s.custom.x; }")
    wide = (*LIT, "ATMOSPHERE", "AREA_LIGHTS", "SOFT_SUNS", "SOFT_LAMPS")
    outdoors = Purpose("color", ("FOG", "HORIZON_FOG"), wide)
    for material in (Material(clearcoat=1, iridescence=1), Material(shader=toon)):
        cases.append((material, Layout(custom=True), STATIC, outdoors))
    for view in ("SHOW_NORMALS", "SHOW_UVS", "SHOW_EDGES", "FRAME_LINES"):
        cases.append((Material(), RICH, STATIC, Purpose("color", (view,), DARK)))
    return [variant_of(material.key, *rest).spec for material, *rest in cases]


def other_recipes():
    effect = Effect(
        "vec4 effect(vec2 uv) { return scene_color(uv) * scene_depth(uv) * k; }", {"k": 1.0}
    )
    quads = [(), ("OVERLAY", "TEXTURED"), ("LINES", "FOG"), ("ADDITIVE", "FOG", "RADIANCE")]
    return [
        *(ProgramSpec("quad.vert", "quad.frag", defines) for defines in quads),
        *(
            ProgramSpec("card.vert", "card.frag", on)
            for on in (("GLYPHS", "SOLID"), ("TRAIL", "FOG"))
        ),
        ProgramSpec("outline.vert", "outline.frag"),
        ProgramSpec("editor.vert", "editor.frag"),
        *(screen("farthest.frag", kind) for kind in ("SQUARES", "SAMPLES 1")),
        screen("sky_texels.frag", "ENVIRONMENT"),
        screen("hidden.frag", "COUNTED"),
        *(screen("bloom.frag", *on) for on in ((), ("BRIGHT", "ONTO_FRAME"))),
        *(
            screen(name, *on)
            for name in ("ambient_occlusion.frag", "prefilter.frag")
            for on in ((), ("BLUR",))
        ),
        *(
            ProgramSpec("sky.vert", "sky.frag", ("ENVIRONMENT", *on))
            for on in (("RADIANCE",), ("SKY", "FOG", "PANORAMA"))
        ),
        *(
            ProgramSpec("sky.vert", "sky.frag", ("SKY", on))
            for on in ("ATMOSPHERE", "BACKDROP 1", "BACKDROP 6")
        ),
        ProgramSpec(
            "screen.vert", "effect.frag", user=((), user_pieces(effect.code, effect.uniforms))
        ),
    ]


@pytest.mark.parametrize("es", [False, True])
@pytest.mark.skipif(
    sys.platform != "linux" and not shutil.which("glslangValidator"),
    reason="only on Linux does `run` install glslang",
)
def test_every_shader_compiles(es, tmp_path):
    used, paths = set(), []
    for index, spec in enumerate(mesh_recipes() + other_recipes()):
        for source, suffix in zip(spec.sources(), ("vert", "frag"), strict=True):
            used |= {origin for origin, _ in source.origins}
            paths.append(tmp_path / f"{index}.{suffix}")
            paths[-1].write_text(header(es, hardware_anisotropy=index % 2) + source.text, "utf-8")
    result = subprocess.run(["glslangValidator", *paths], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    names = [file.name for file in files("engine.shaders").iterdir()]
    assert {f"shaders/{n}" for n in names if n.endswith((".glsl", ".vert", ".frag"))} <= used
