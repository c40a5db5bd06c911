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
uniform vec4 u_plain;  // The colour that shows instead of the sky.

void main() {
    vec3 direction = sky_direction(v_uv);
    float pixel = length(dFdy(direction));
#if defined(BACKDROP)
    vec3 light = backdrop(v_uv, to_environment(direction), pixel);
#elif defined(ATMOSPHERE)
    vec3 light = environment(direction, 0.0) + heavens(direction, pixel) * u_environment.x;
#elif defined(PANORAMA)
    vec3 light = panorama(to_environment(direction), 0.0) * u_environment.x;
#else
    vec3 light = environment(direction, 0.0);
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
