// Particles, debug lines and the overlay: one instance for each.
#include "view.glsl"

layout(location = 0) in vec2 a_corner;
layout(location = 12) in vec4 a_first;
layout(location = 13) in vec4 a_second;
layout(location = 14) in vec4 a_color;
out vec2 v_uv;
out float v_range;
flat out vec4 v_color;
uniform vec2 u_size;

void main() {
    v_color = a_color;
#if defined(OVERLAY)  // A box in pixels, and its box of UVs.
    v_uv = mix(a_second.xy, a_second.zw, a_corner);
    v_range = 0.0;
    gl_Position = vec4(2.0 * mix(a_first.xy, a_first.zw, a_corner) / u_size - 1.0, 0.0, 1.0);
#else
#if defined(LINES)  // Two ends.
    vec3 offset = mix(a_first.xyz, a_second.xyz, a_corner.x) - u_eye;
#else  // A centre and a size.
    vec2 corner = (a_corner - 0.5) * a_first.w;
    vec3 offset = a_first.xyz - u_eye + corner.x * u_right - corner.y * u_up;
#endif
    v_uv = a_corner;
    v_range = path_length(offset);
    gl_Position = u_to_clip * vec4(offset, 1.0);
#endif
}
