#include "common.glsl"
#include "view.glsl"
#include "lighting.glsl"
#include "output.glsl"

in vec2 v_uv;
in vec3 v_offset;
in vec4 v_color;
flat in vec4 v_box;
uniform sampler2D u_image;

// With straight alpha. No filter reaches past the card's own part of the image.
vec4 card_texel() {
    vec2 size = vec2(textureSize(u_image, 0)), across = dFdx(v_uv), down = dFdy(v_uv);
    float texels_per_pixel = max(length(across * size), length(down * size));
    vec2 margin = min(max(texels_per_pixel, 0.5) / size, 0.5 * (v_box.zw - v_box.xy));
    vec4 texel = textureGrad(u_image, clamp(v_uv, v_box.xy + margin, v_box.zw - margin), across, down);
    texel.rgb /= max(texel.a, 1e-4);
#ifdef GLYPHS  // A magnified edge is brought back to the width of a pixel.
    texel.a = saturate((texel.a - 0.5) / min(texels_per_pixel, 1.0) + 0.5);
#endif
    return texel;
}

void main() {
#ifdef TRAIL
    vec4 color = vec4(1.0, 1.0, 1.0, smoothstep(0.0, 0.5, 1.0 - abs(v_uv.x) / max(v_uv.y, 1e-9)));
#else
    vec4 color = card_texel();
#endif
    color *= vec4(v_color.rgb, abs(v_color.a));
    bool additive = v_color.a < 0.0;
#if defined(SOLID)
    if (additive || color.a < 0.98) discard;
    color.a = 1.0;
#elif !defined(TRAIL)
    if (!additive && color.a >= 0.98) discard;
#endif
    float range = path_length(v_offset);
    if (range < 0.0 || color.a <= 0.0) discard;
#ifdef FOG
    if (additive) color.a *= 1.0 - fog(range);
#endif
    write_color(color.rgb, color.rgb, color.a, additive ? 0.0 : fog(range));
    if (additive) o_color.a = 0.0;
#ifdef RADIANCE
    if (additive) o_radiance.a = 0.0;
#endif
}
