// Covers one rectangle of the target.
layout(location = 0) in vec3 a_corner;
layout(location = 12) in vec4 a_rectangle;
out vec2 v_uv;

void main() {
    v_uv = clamp(mix(a_rectangle.xy, a_rectangle.zw, a_corner.xy), 0.0, 1.0);
    gl_Position = vec4(2.0 * v_uv - 1.0, 0.0, 1.0);
}
