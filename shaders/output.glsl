// From linear light to the target, whose sRGB format encodes it. Alpha is premultiplied.
#include "common.glsl"
#include "view.glsl"
#include "lighting.glsl"

layout(location = 0) out vec4 o_color;
#ifdef RADIANCE
layout(location = 1) out vec4 o_radiance;  // Before tone mapping, for bloom and refraction.
#endif

vec3 tone_map(vec3 light) {
    vec3 c = max(light * u_exposure, 0.0);
#if defined(TONE_NEUTRAL)
    // Khronos PBR Neutral: colours below 0.76 come out as authored, less the 4% of Fresnel.
    float least = min(c.r, min(c.g, c.b));
    c -= least < 0.08 ? least - 6.25 * least * least : 0.04;
    float peak = max(largest(c), 0.76);
    float compressed = 1.0 - 0.24 * 0.24 / (peak - 0.52);
    c = mix(vec3(compressed), c * (compressed / peak), 1.0 / (0.15 * (peak - compressed) + 1.0));
#elif defined(TONE_ACES)
    // Stephen Hill's fit to the ACES reference rendering and sRGB output transforms.
    c = mat3(0.59719, 0.07600, 0.02840, 0.35458, 0.90834, 0.13383, 0.04823, 0.01566, 0.83777) * c;
    c = (c * (c + 0.0245786) - 0.000090537) / (c * (0.983729 * c + 0.4329510) + 0.238081);
    c = mat3(1.60475, -0.10208, -0.00327, -0.53108, 1.10813, -0.07276, -0.07367, -0.00605, 1.07602) * c;
#endif
    return clamp(c, 0.0, 1.0);
}

// For a pass after "composite": an sRGB colour with straight alpha.
void write_overlay(vec4 color) {
#ifdef LINEAR_BLEND
    color.rgb = srgb_to_linear(color.rgb);
#endif
    o_color = vec4(color.rgb * color.a, color.a);
}

// `shown` is for the eye and `light` is what it stands for; `haze` is the share lost to fog.
void write_color(vec3 shown, vec3 light, float alpha, float haze) {
#if defined(FOG) && defined(HORIZON_FOG)
    float along = min(8.0 * sqrt(turn_from_sun(toward_sky(gl_FragCoord.xy * u_pixel))), 7.999);
    vec3 horizon = mix(u_horizon[int(along)], u_horizon[int(along) + 1], fract(along)).rgb * u_environment.x;
    shown = mix(shown, tone_map(horizon), haze);
    light = mix(light, horizon, haze);
#elif defined(FOG)
    shown = mix(shown, u_fog_color.rgb, haze);
    light = mix(light, u_fog_color.rgb, haze);
#endif
    o_color = vec4(shown * alpha, alpha);
#ifdef RADIANCE
    o_radiance = vec4(clamp(light, 0.0, 6e4) * alpha, alpha);
#endif
}
