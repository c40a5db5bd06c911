// The background. Under a plain colour, glass still refracts the panorama.
#include "common.glsl"
#include "view.glsl"
#include "lighting.glsl"
#include "output.glsl"
#include "panorama.glsl"
#if defined(BACKDROP)
#include "backdrop.glsl"
#elif defined(ATMOSPHERE)
#include "heavens.glsl"
#endif

in vec2 v_uv;
in vec3 v_toward, v_within;
uniform vec4 u_plain;  // The colour that shows instead of the sky.

void main() {
    float shortening = inversesqrt(dot(v_within, v_within));
    vec3 direction = v_toward * shortening, within = v_within * shortening;
    float pixel = length(dFdy(direction));
#if defined(BACKDROP)
    vec3 light = backdrop(v_uv, within, pixel);
#elif defined(ATMOSPHERE)
    vec3 light = environment(direction, 0.0) + heavens(direction, pixel) * u_environment.x;
#elif defined(PANORAMA)
    vec3 light = panorama(within, 0.0) * u_environment.x;
#else
    vec3 light = built_in_sky(within, 0.0) * u_environment.x;
#endif
    // Fog lies on the ground, so it hides the horizon and thins toward the zenith.
#ifdef ATMOSPHERE
    const float FOG_DEPTH = 2.0;  // Metres, so that a thin fog leaves the setting sun.
    float haze = 1.0 - exp(-u_fog_color.a * FOG_DEPTH / max(direction.y, 1e-6));
#else
    float haze = 1.0 - smoothstep(0.0, 0.35, direction.y);
#endif
#if defined(BACKDROP)
    write_color(light, light, 1.0, BACKDROP == 1 ? 0.0 : haze);
#elif defined(SKY)
    write_color(tone_map(light), light, 1.0, haze);
#else
    write_color(vec3(0.0), mix(light, u_plain.rgb, u_plain.a), 1.0, 0.0);
    o_color = u_plain;
#endif
}
