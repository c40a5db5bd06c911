#include "output.glsl"

in vec2 v_position;
in vec2 v_uv;
in vec4 v_color;
uniform sampler2D u_image;
uniform vec4 u_clip;  // Left, top, right and bottom.

void main() {
    vec4 color = v_color * texture(u_image, v_uv);
    if (any(lessThan(v_position, u_clip.xy)) || any(greaterThan(v_position, u_clip.zw))) discard;
    write_overlay(color);
}
