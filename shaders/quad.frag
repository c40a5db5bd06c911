#include "common.glsl"
#include "view.glsl"
#include "lighting.glsl"
#include "output.glsl"

in vec2 v_uv;
in float v_range;
flat in vec4 v_color;
uniform sampler2D u_image;

void main() {
    if (v_range < 0.0) discard;
    vec4 color = v_color;
#if defined(TEXTURED)
    vec4 texel = texture(u_image, v_uv);
#ifdef DECODED_IMAGE
    texel.rgb = linear_to_srgb(texel.rgb);
#endif
    color *= texel;
#ifdef LINEAR_BLEND
    color.rgb = srgb_to_linear(color.rgb);
#endif
#elif !defined(LINES)
    color.a *= square(saturate(1.0 - dot(2.0 * v_uv - 1.0, 2.0 * v_uv - 1.0)));
#endif
#if defined(ADDITIVE)
#ifdef FOG
    color.a *= 1.0 - fog(v_range);
#endif
    write_color(color.rgb, color.rgb, color.a, 0.0);
    o_color.a = 0.0;
#ifdef RADIANCE
    o_radiance.a = 0.0;
#endif
#else
    write_color(color.rgb, color.rgb, color.a, fog(v_range));
#endif
}
