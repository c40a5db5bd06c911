"""What goes around a shader, so that one source serves OpenGL 3.3 and OpenGL ES 3.0."""

from typing import Literal

SHARPENING = -0.5  # Mipmap levels. Trilinear filtering alone blurs more than a pixel's width.

Emulation = Literal["depth clamp", "biased depth clamp", "wireframe"]

_PRECISE = (
    "float int sampler2D sampler3D samplerCube sampler2DArray sampler2DShadow"
    " sampler2DArrayShadow usampler2D"
)
# A depth of 0 is never clipped. The true one goes by to the fragment stage, to be clamped there.
_UNCLIPPED = """
out float v_clip_depth;
void main() { own_main(); v_clip_depth = gl_Position.z; gl_Position.z = 0.0; }
"""
_CLAMPED = """
in float v_clip_depth;
void main() {
    float depth = 0.5 + 0.5 * v_clip_depth * gl_FragCoord.w;
    float bias = %s * (max(abs(dFdx(depth)), abs(dFdy(depth))) + 1.0 / 65536.0);
    own_main();
    gl_FragDepth = clamp(depth + bias, 0.0, 1.0);
}
"""
# Lines get no polygon offset, so they come about a hundredth of the way to the eye instead.
_NEARER = """
void main() {
    own_main();
    gl_Position.z -= gl_Position.w == 1.0 ? 0.004 : 0.01 * (1.0001 * gl_Position.w - gl_Position.z);
}
"""
SLOPE_BIAS = 1.0
# For the vertex and the fragment stage: a `main` that does what ES has no state for.
_MAINS: dict[Emulation, tuple[str, str]] = {
    "depth clamp": (_UNCLIPPED, _CLAMPED % 0.0),
    "biased depth clamp": (_UNCLIPPED, _CLAMPED % SLOPE_BIAS),
    "wireframe": (_NEARER, ""),
}


def header(es: bool, hardware_anisotropy: bool = False) -> str:
    """The version, precisions, and macros for lookups of materials' maps.

    Samplers add SAMPLER_BIAS to their level. ES's cannot, so lookups there add MIP_BIAS.
    HARDWARE_ANISOTROPY is defined where samplers filter anisotropically.
    """
    lines = ["#version 300 es" if es else "#version 330 core"]
    lines += [f"precision highp {kind};" for kind in _PRECISE.split() if es]
    lines.append(f"#define MIP_BIAS ({SHARPENING if es else 0.0})")
    lines.append(f"#define SAMPLER_BIAS ({0.0 if es else SHARPENING})")
    lines += ["#define HARDWARE_ANISOTROPY"] * hardware_anisotropy
    return "\n".join(lines) + "\n"


def complete(head: str, source: str, stage: int, emulation: Emulation | None = None) -> str:
    """The text to compile for stage 0 (vertex) or 1 (fragment). Lines keep their numbers."""
    if emulation and (main := _MAINS[emulation][stage]):
        return f"{head}#define main own_main\n#line 1\n{source}\n#undef main\n{main}"
    return f"{head}#line 1\n{source}"
