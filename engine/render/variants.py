"""Which specialisation of the mesh shaders draws a material, and which textures it reads."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from engine.model.material import MAPS
from engine.model.material_table import TANGENT_MAPS, MaterialKey
from engine.model.texture import Texture
from engine.render.shader_source import ProgramSpec, user_pieces
from engine.render.user_names import PREFIX
from engine.scene.deformers import DUAL, STATIC

# How an image is stored on the GPU. "premultiplied" is sRGB too: clear texels then tint nothing.
Encoding: TypeAlias = Literal["linear", "srgb", "premultiplied"]

TEXTURE_UNITS = 16  # All that GL 3.3 promises.

# How many textures the engine itself binds for each define.
_ENGINE_TEXTURES = {
    "PBR": 1, "PANORAMA": 2, "SHADOWED_SUNS": 1, "LAMP_SHADOWS": 1, "LISTED_LIGHTS": 2,
    "TRANSMISSION": 1, "AMBIENT_OCCLUSION": 1, "INFLUENCES": 1, "MORPHS": 2,
    "POOLED": 1, "SUN_TINTS": 1, "LAMP_TINTS": 1, "PROBES": 1, "ATMOSPHERE": 1,
    "SOFT_SUNS": 1, "SOFT_LAMPS": 1,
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
    pooled: bool = False  # Whether its instance comes from a table: see mesh_pool.py.
    custom: bool = False


class Purpose(NamedTuple):
    """What a draw is for, and the defines that the scene and camera ask for."""

    kind: Literal["color", "depth", "geometry", "shadow", "tint"]
    defines: tuple[str, ...] = ()
    lighting: tuple[str, ...] = ()  # Those that an unlit material can do without.
    samples: int = 1
    coverage_steps: int = 1  # How finely a cut-out can cover a pixel.


@dataclass
class Variant:
    """The program for one kind of material, mesh and purpose, and what to give it."""

    spec: ProgramSpec
    maps: dict[str, tuple[Texture, Encoding]]  # By sampler name.
    layers: list[Texture]  # Maps past the last unit, which share the array `u_more_maps`.
    uv_matrices: dict[str, object]
    inputs: tuple[object, dict[str, object]] | None = None  # As of a version of all images.


def variant_of(key: MaterialKey, layout: Layout, skinning: int, purpose: Purpose) -> Variant:
    shader, colored = key.shader, purpose.kind == "color"
    surface = shader.surface if shader else None
    vertex = shader.vertex if shader else None
    unlit = key.shading == "unlit" or not (layout.normals or layout.topology == "triangles")
    light = shader.light if shader and colored and not unlit else None
    maps, solid_maps = dict(key.maps), "solid_maps" in key.features
    glass = purpose.kind == "tint" and refracts(key)
    if not (colored or surface or glass):
        cutout = ("color_map", "opacity_map") if key.alpha_mode != "opaque" else ()
        maps = {name: maps[name] for name in cutout if name in maps}
    framed = "FRAME_LINES" in purpose.defines
    shaded = (colored and not unlit) or bool(surface) or framed or glass
    shaded |= "SHOW_NORMALS" in purpose.defines
    uvs = (
        bool(maps or surface or light)
        or "SHOW_UVS" in purpose.defines
        or "anisotropy" in key.features
    )
    oriented = framed or bool(surface or light) or key.tangent_uv_set is not None
    switches = {
        f"PASS_{purpose.kind.upper()}": True,
        "UNLIT" if unlit else key.shading.upper(): colored and not light,
        f"USER_LIGHT {PREFIX}light": light,
        "CUSTOM": (surface or light) and (vertex or layout.custom),
        "CUSTOM_ARRAY": shader and layout.custom,
        f"ALPHA_{key.alpha_mode.upper()}": True,
        "TRANSMISSION": glass,
        "SOLID_MAPS": solid_maps,
        "REFRACTS": key.alpha_mode == "blend" and refracts(key),
        f"COVERAGE_STEPS {purpose.coverage_steps if key.alpha_mode == 'mask' else 1}": True,
        "CENTROID": purpose.samples > 1 and maps,
        "DOUBLE_SIDED": key.double_sided and shaded,
        "POOLED": layout.pooled,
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
        simple = unlit or light or key.shading != "pbr"
        features = key.features & {"emissive"} if simple else key.features
        defines += [feature.upper() for feature in sorted(features - {"solid_maps"})]
        defines += () if unlit else purpose.lighting
    if colored and "AMBIENT_OCCLUSION" in defines and key.alpha_mode == "blend":
        defines.remove("AMBIENT_OCCLUSION")  # It was measured for what lies behind.
    user_textures = list(shader.uniforms.types.values()).count("sampler2D") if shader else 0
    units = TEXTURE_UNITS - 1 - user_textures
    units -= sum(_ENGINE_TEXTURES.get(define.split()[0], 0) for define in defines)
    for soft in ("SOFT_LAMPS", "SOFT_SUNS"):  # With every feature on at once, maps come first.
        if soft in defines and units < min(len(maps), 3):
            defines.remove(soft)
            units += 1
    # A user's function can set any alpha, so it gets the colour of clear texels too.
    variant = _map_code(maps, units, defines, "opaque" if surface or solid_maps else key.alpha_mode)
    user = (
        (user_pieces(vertex, shader.uniforms), user_pieces(surface, shader.uniforms, light))
        if shader
        else ((), ())
    )
    variant.spec = variant.spec._replace(user=user)
    return variant


def refracts(key: MaterialKey) -> bool:
    return (
        "transmission" in key.features
        and key.shading == "pbr"
        and not (key.shader and key.shader.light)
    )


def _map_code(maps: dict[str, Texture], units: int, defines: list[str], alpha_mode: str) -> Variant:
    """With GLSL that defines an expression for every map: a lookup, or 1 if there is none."""
    encodings: dict[str, Encoding] = {n: "srgb" if MAPS[n].srgb else "linear" for n in maps}
    if alpha_mode != "opaque":
        encodings["color_map"] = "premultiplied"
    used = {name: (texture, encodings[name]) for name, texture in maps.items()}
    cutting = [name for name in ("color_map", "opacity_map") if name in maps]
    distinct = list(dict.fromkeys([*(used[name] for name in cutting), *used.values()]))
    own = distinct if len(distinct) <= units else distinct[: max(units - 1, len(cutting))]
    first = "v_uv" if "UVS" in defines else "vec2(0.0)"
    inner = "(v_inner_uv.xy / v_inner_uv.z)"
    lines = [
        f"#define UV0 {first}",
        f"#define UV1 {'v_uv2' if 'UVS2' in defines else 'UV0'}",
        f"#define INNER_UV0 {inner if {'UVS', 'CENTROID'} <= {*defines} else 'UV0'}",
        f"#define INNER_UV1 {'UV1' if 'UVS2' in defines else 'INNER_UV0'}",
    ]
    lines += ["uniform sampler2DArray u_more_maps;"] * (len(own) < len(distinct))
    lookups, finest = {}, {}
    matrices: dict[str, object] = {}
    for index, (texture, encoding) in enumerate(distinct):
        uv, even = f"INNER_UV{texture.uv_set}", f"UV{texture.uv_set}"
        if texture.uv_matrix is not None:
            matrices[f"u_uv{index}"] = texture.uv_matrix.tolist()
            lines.append(f"uniform mat3x2 u_uv{index};")
            uv, even = (f"(u_uv{index} * vec3({each}, 1.0))" for each in (uv, even))
        if index < len(own):
            lines.append(f"uniform sampler2D u_map{index};")
            function = (
                "anisotropic"
                if encoding != "linear" and sharpened(texture) and "PASS_SHADOW" not in defines
                else "plain_lookup"
            )
            lookup = f"{function}(u_map{index}, {uv}, {even})"
            lookup = f"straightened({lookup})" if encoding == "premultiplied" else lookup
            finest[texture, encoding] = f"textureLod(u_map{index}, {uv}, 0.0)"
            if not index:
                lines.append(f"#define FINE_TEXELS ({even} * vec2(textureSize(u_map0, 0)))")
        else:
            u, v = (
                _WRAPPED[wrap].format(f"{even}.{axis}")
                for wrap, axis in zip(texture.wrap, "xy", strict=True)
            )
            lookup = f"texture(u_more_maps, vec3({u}, {v}, {index - len(own)}.0), MIP_BIAS)"
            lookup = lookup if encoding == "linear" else f"decoded({lookup})"
        lookups[texture, encoding] = lookup
    for name in MAPS:
        if name in maps:
            lines.append(f"#define {name.upper()} {lookups[used[name]]}.{_channels(name, maps)}")
        elif name not in TANGENT_MAPS:
            lines.append(f"#define {name.upper()} 1.0")
    if alpha_mode == "mask" and cutting:
        alphas = {name: _channels(name, maps)[-1] for name in cutting}
        fine = " * ".join(f"{finest[used[name]]}.{channel}" for name, channel in alphas.items())
        lines.append(f"#define FINE_ALPHA {fine}")
        if all(maps[name].image.is_two_tone(channel) for name, channel in alphas.items()):
            lines.append("#define HARD_ALPHA")
    frame_set = next((maps[name].uv_set for name in TANGENT_MAPS if name in maps), 0)
    lines.append(f"#define FRAME_UV UV{frame_set}")
    spec = ProgramSpec("mesh.vert", "mesh.frag", tuple(defines), "\n".join(lines))
    samplers = {f"u_map{index}": entry for index, entry in enumerate(own)}
    return Variant(spec, samplers, [texture for texture, _ in distinct[len(own) :]], matrices)


def _channels(name: str, maps: dict[str, Texture]) -> str:
    usual = MAPS[name].channels
    return maps[name].channel or usual if len(usual) == 1 else usual


def sharpened(texture: Texture) -> bool:
    """Whether it is filtered anisotropically, which would reach across the tiles of an atlas."""
    return texture.mipmaps and texture.filter == "linear" and texture.max_mipmap is None
