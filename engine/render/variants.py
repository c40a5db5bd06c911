"""Which specialisation of the mesh shaders draws a look, and which textures it reads."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from engine.model.material import MAPS
from engine.model.material_table import TANGENT_MAPS, Look
from engine.model.texture import Texture
from engine.render.shader_source import ProgramSpec, user_pieces
from engine.scene.deformers import DUAL, STATIC

TEXTURE_UNITS = 16  # All that GL 3.3 promises.

# How many textures the engine itself binds for each define.
_ENGINE_TEXTURES = {
    "PBR": 1, "PANORAMA": 2, "SHADOWED_SUNS": 1, "LAMP_SHADOWS": 1, "LISTED_LIGHTS": 2,
    "TRANSMISSION": 1, "AMBIENT_OCCLUSION": 1, "INFLUENCES": 1, "MORPHS": 2,
}  # fmt: skip
_WRAPPED = {
    "repeat": "{}",
    "clamp": "clamp({}, 0.002, 0.998)",
    "mirror": "(1.0 - abs(mod({}, 2.0) - 1.0))",
}


class Layout(NamedTuple):
    """What a mesh has on the GPU."""

    topology: str = "triangles"
    normals: bool = True
    tangents: bool = False
    uv_sets: tuple[bool, bool] = (False, False)
    colors: bool = False
    influences: int = 0
    morph_texels: int = 0
    linear_share: bool = False


class Purpose(NamedTuple):
    """What a draw is for, and the defines that the scene and camera ask for."""

    kind: Literal["color", "geometry", "shadow"]
    defines: tuple[str, ...] = ()
    lighting: tuple[str, ...] = ()  # Those that an unlit material can do without.


@dataclass
class Variant:
    """The program for one kind of material, mesh and purpose, and what to give it."""

    spec: ProgramSpec
    maps: dict[str, tuple[Texture, bool]]  # By sampler name, with whether it is sRGB.
    layers: list[Texture]  # Maps past the last unit, which share the array `u_more_maps`.
    uv_matrices: dict[str, object]


def variant_of(look: Look, layout: Layout, skinning: int, purpose: Purpose) -> Variant:
    shader, colored = look.shader, purpose.kind == "color"
    surface = shader.surface if shader else None
    vertex = shader.vertex if shader else None
    unlit = look.shading == "unlit" or not (layout.normals or layout.topology == "triangles")
    maps = dict(look.maps)
    if not (colored or surface):
        cutout = ("color_map", "opacity_map") if look.alpha_mode != "opaque" else ()
        maps = {name: maps[name] for name in cutout if name in maps}
    framed = "FRAME_LINES" in purpose.defines
    shaded = (colored and not unlit) or bool(surface) or framed or "SHOW_NORMALS" in purpose.defines
    uvs = bool(maps or surface) or "SHOW_UVS" in purpose.defines or "anisotropy" in look.features
    oriented = framed or bool(surface) or look.tangent_uv_set is not None
    switches = {
        f"PASS_{purpose.kind.upper()}": True,
        "UNLIT" if unlit else look.shading.upper(): colored,
        f"ALPHA_{look.alpha_mode.upper()}": True,
        "DOUBLE_SIDED": look.double_sided and shaded,
        "POINTS": layout.topology == "points",
        "NORMALS": layout.normals and shaded,
        "TANGENTS": layout.tangents and layout.normals and shaded and oriented,
        "UVS": layout.uv_sets[0] and uvs,
        "UVS2": layout.uv_sets[1] and any(texture.uv_set for texture in maps.values()),
        "COLORS": layout.colors,
        f"MORPHS {layout.morph_texels}": layout.morph_texels,
        f"INFLUENCES {layout.influences}": skinning != STATIC,
        "DUAL_QUATERNIONS": skinning == DUAL,
        "LINEAR_SHARE": skinning == DUAL and layout.linear_share,
        "USER_SURFACE": surface,
        "USER_VERTEX": vertex,
        "OCCLUDED": colored
        and (surface or "occlusion_map" in maps or "AMBIENT_OCCLUSION" in purpose.lighting),
    }
    defines = [name for name, on in switches.items() if on] + list(purpose.defines)
    if colored:
        features = look.features & {"emissive"} if unlit or look.shading != "pbr" else look.features
        defines += [feature.upper() for feature in sorted(features)]
        defines += () if unlit else purpose.lighting
    if colored and "AMBIENT_OCCLUSION" in defines and look.alpha_mode == "blend":
        defines.remove("AMBIENT_OCCLUSION")  # It was measured for what lies behind.
    user_textures = list(shader.uniforms.types.values()).count("sampler2D") if shader else 0
    units = TEXTURE_UNITS - 1 - user_textures
    units -= sum(_ENGINE_TEXTURES.get(define.split()[0], 0) for define in defines)
    text, variant = _map_code(maps, units, bool(switches["UVS"]), bool(switches["UVS2"]))
    user = (
        (user_pieces(vertex, shader.uniforms), user_pieces(surface, shader.uniforms))
        if shader
        else ((), ())
    )
    return Variant(ProgramSpec("mesh.vert", "mesh.frag", tuple(defines), text, user), *variant)


def _map_code(
    maps: dict[str, Texture], units: int, uvs: bool, uvs2: bool
) -> tuple[str, tuple[dict[str, tuple[Texture, bool]], list[Texture], dict[str, object]]]:
    """GLSL that defines an expression for every map: a lookup, or 1 if there is no such map."""
    distinct = list(dict.fromkeys((texture, MAPS[name].srgb) for name, texture in maps.items()))
    own = distinct if len(distinct) <= units else distinct[: max(units - 1, 0)]
    layers = [texture for texture, _ in distinct[len(own) :]]
    lines = [
        f"#define UV0 {'v_uv' if uvs else 'vec2(0.0)'}",
        f"#define UV1 {'v_uv2' if uvs2 else 'UV0'}",
    ]
    lines += ["uniform sampler2DArray u_more_maps;"] if layers else []
    lines += ["vec4 decoded(vec4 c) { return vec4(srgb_to_linear(c.rgb), c.a); }"] if layers else []
    lookups, matrices = {}, {}
    for index, (texture, srgb) in enumerate(distinct):
        uv = f"UV{texture.uv_set}"
        if texture.uv_matrix is not None:
            matrices[f"u_uv{index}"] = texture.uv_matrix
            lines.append(f"uniform mat3x2 u_uv{index};")
            uv = f"(u_uv{index} * vec3({uv}, 1.0))"
        if index < len(own):
            lines.append(f"uniform sampler2D u_map{index};")
            sharpened = srgb and texture.mipmaps and texture.filter == "linear"
            function = "anisotropic" if sharpened else "plain_lookup"
            lookups[texture, srgb] = f"{function}(u_map{index}, {uv})"
        else:
            u, v = (
                _WRAPPED[wrap].format(f"{uv}.{axis}")
                for wrap, axis in zip(texture.wrap, "xy", strict=True)
            )
            lookup = f"texture(u_more_maps, vec3({u}, {v}, {index - len(own)}.0), MIP_BIAS)"
            lookups[texture, srgb] = f"decoded({lookup})" if srgb else lookup
    for name, slot in MAPS.items():
        if texture_used := maps.get(name):
            channels = texture_used.channel if len(slot.channels) == 1 else None
            lookup = f"{lookups[texture_used, slot.srgb]}.{channels or slot.channels}"
            lines.append(f"#define {name.upper()} {lookup}")
        elif name not in TANGENT_MAPS:
            lines.append(f"#define {name.upper()} 1.0")
    frame_set = next((maps[name].uv_set for name in TANGENT_MAPS if name in maps), 0)
    lines.append(f"#define FRAME_UV UV{frame_set}")
    samplers = {f"u_map{index}": entry for index, entry in enumerate(own)}
    return "\n".join(lines), (samplers, layers, dict(matrices))
