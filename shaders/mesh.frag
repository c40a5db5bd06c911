// Fills a Surface, lets the user's function change it, then does what the pass asks.
#if defined(GL_ARB_sample_shading) && defined(ALPHA_MASK)
#extension GL_ARB_sample_shading : enable
#endif
#ifdef FINE_DERIVATIVES
#extension GL_ARB_derivative_control : enable
#endif
#define VARYING in
#include "common.glsl"
#include "view.glsl"
#include "material.glsl"
#include "varyings.glsl"
#include "lookups.glsl"
#include "maps"
#include "surface.glsl"
#include "cutout.glsl"
#ifdef TRANSMISSION
#include "transmission.glsl"
#endif
#include "user"

#if defined(PASS_COLOR)
#include "lighting.glsl"
#include "output.glsl"
#include "probes.glsl"
#if defined(PBR)
#include "pbr.glsl"
#elif !defined(UNLIT)
#include "phong.glsl"
#endif
#ifndef UNLIT
#include "lights.glsl"
#endif
#elif defined(PASS_TINT)
layout(location = 0) out vec4 o_tint;  // The share of light that gets through.
#elif defined(PASS_GEOMETRY)
layout(location = 0) out uvec4 o_geometry;  // Bare ES 3.0 cannot draw on 32-bit floats.
#endif

#ifdef AMBIENT_OCCLUSION
uniform sampler2D u_ambient_occlusion;
#endif

// A blended mesh is drawn twice: first what is solid, as if opaque, and in the late pass the rest.
uniform bool u_late;
const float SOLID = 0.99;  // render/batches.py has the same.

void main() {
    Surface s = read_surface();
#if defined(PROBES) && defined(PASS_COLOR)
    read_probes(v_offset, s.face_normal);
#endif
#ifdef USER_SURFACE
    surface(s);
    s.normal = unit(s.normal);
#endif
    float alpha = 1.0;
#if defined(ALPHA_MASK)
    alpha = cutout(s.alpha, alpha_factor, map_alpha, MATERIAL_ALPHA_CUTOFF);
    if (alpha <= 0.0) discard;
#elif defined(ALPHA_BLEND) && !defined(SHOW_EDGES) && !defined(FRAME_LINES)
    alpha = s.alpha < SOLID ? s.alpha : 1.0;
#ifndef REFRACTS
    if (u_late ? alpha == 1.0 : alpha < 1.0) discard;
#endif
    if (alpha < 0.002) discard;
#endif
#ifdef ALPHA_MASK
    float cover = alpha;
    alpha = 1.0;
#endif

#if defined(PASS_GEOMETRY)
    o_geometry = uvec4(floatBitsToUint(dot(v_offset, u_forward)), v_rows.y + 1.0, 0u, 0u);
#ifdef SHOW_NORMALS
    uvec3 normal = uvec3(ivec3(round(s.face_normal * 32767.0))) & 0xFFFFu;
    o_geometry.zw = uvec2(normal.x | normal.y << 16, normal.z);
#endif
#elif defined(PASS_TINT) && defined(TRANSMISSION)
    o_tint = vec4(mix(vec3(1.0), let_through(s), alpha), 1.0);
#elif defined(PASS_TINT)
    o_tint = vec4(1.0 - alpha);
#elif defined(SHOW_NORMALS)
    write_color(srgb_to_linear(0.5 + 0.5 * s.normal), vec3(0.0), 1.0, 0.0);
#elif defined(SHOW_UVS)
    write_color(srgb_to_linear(vec3(fract(s.uv), 0.0)), vec3(0.0), 1.0, 0.0);
#elif defined(SHOW_EDGES)
    write_color(vec3(0.0, 0.9, 0.3), vec3(0.0), 1.0, 0.0);
#elif defined(FRAME_LINES)
    write_color(v_tint.rgb, vec3(0.0), 1.0, 0.0);
#elif defined(PASS_COLOR) && defined(UNLIT)
    vec3 light = s.color + s.emissive;  // Shown as it was typed: no exposure, no tone curve.
    write_color(clamp(light, 0.0, 1.0), light, alpha, fog(path_length(v_offset)));
#elif defined(PASS_COLOR)
#ifdef AMBIENT_OCCLUSION
    s.occlusion *= texelFetch(u_ambient_occlusion, ivec2(gl_FragCoord.xy), 0).x;
#endif
    prepare(s);
    vec3 light = all_lights(s) + indirect(s) + emitted(s);
    write_color(tone_map(light), light, alpha, fog(path_length(v_offset)));
#endif
#if defined(ALPHA_MASK) && defined(PASS_COLOR)
    o_color.a = cover_samples(cover);
#endif
}
