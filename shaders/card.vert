// Sprites, letters in the world and segments of trails: one instance for each.
#include "common.glsl"
#include "view.glsl"

// A card is a corner, its two edges and a box of UVs. A trail's segment is two centres, and a
// vector to the edge at each. Their fourth numbers hold colours; a negative alpha adds light.
layout(location = 0) in vec2 a_corner;
layout(location = 12) in vec4 a_first;
layout(location = 13) in vec4 a_second;
layout(location = 14) in vec4 a_third;
layout(location = 15) in vec4 a_fourth;
out vec2 v_uv;
out vec3 v_offset;
out vec4 v_color;
flat out vec4 v_box;

vec3 unpacked(float color) {
    return srgb_to_linear(vec3((ivec3(color) >> ivec3(16, 8, 0)) & 255) / 255.0);
}

void main() {
#ifdef TRAIL
    vec4 centre = a_corner.x < 0.5 ? a_first : a_second;
    vec4 side = a_corner.x < 0.5 ? a_third : a_fourth;
    v_offset = centre.xyz - u_eye + side.xyz * (2.0 * a_corner.y - 1.0);
    v_color = vec4(unpacked(side.w), centre.w);
    v_uv = vec2(2.0 * a_corner.y - 1.0, 1.0) * length(side.xyz);  // Their ratio runs straight.
    float layer = 1.0;
#else
    v_offset = a_first.xyz - u_eye + a_second.xyz * a_corner.x + a_third.xyz * a_corner.y;
    v_color = vec4(unpacked(a_second.w), a_first.w);
    v_uv = mix(a_fourth.xy, a_fourth.zw, a_corner);
    float layer = a_third.w;
#endif
    v_box = vec4(min(a_fourth.xy, a_fourth.zw), max(a_fourth.xy, a_fourth.zw));
    // A little nearer along the line of sight, so that it shows on a wall that it lies in.
    vec3 nearer = mix(u_forward * 2e-3, v_offset * 5e-4, u_perspective) * layer;
    gl_Position = u_to_clip * vec4(v_offset - nearer, 1.0);
    // An orthographic camera's meshes fill the near half of its range. Fit all else in the rest.
    if (u_perspective == 0.0 && gl_Position.z > 0.0) gl_Position.z /= 1.0 + gl_Position.z;
}
