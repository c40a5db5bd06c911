// The background. Under any other than the sky, glass still refracts the panorama.
#include "common.glsl"
#include "view.glsl"
#include "lighting.glsl"
#include "output.glsl"
#include "panorama.glsl"

in vec2 v_uv;
uniform vec4 u_plain;  // The colour that shows instead of the sky.

void main() {
    // An orthographic camera would see one point of the sky; give it a 45 degree view.
    vec2 offset = view_offset(v_uv, 1.0) * mix(0.414 / u_half_height, 1.0, u_perspective);
    vec3 direction = normalize(u_forward + offset.x * u_right + offset.y * u_up);
#ifdef PANORAMA
    vec3 light = panorama(to_environment(direction), 0.0) * u_environment.x;
#else
    vec3 light = environment(direction, 0.0);
#endif
#ifdef SKY
    // Fog lies on the ground, so it hides the horizon and thins toward the zenith.
    write_color(tone_map(light), light, 1.0, 1.0 - smoothstep(0.0, 0.35, direction.y));
#else
    write_color(vec3(0.0), mix(light, u_plain.rgb, u_plain.a), 1.0, 0.0);
    o_color = u_plain;
#endif
}
