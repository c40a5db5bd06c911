// Covers the target. v_uv is (0, 0) at the top left.
layout(location = 0) in vec2 a_corner;
out vec2 v_uv;

void main() {
    v_uv = 0.5 + 0.5 * a_corner;
    gl_Position = vec4(a_corner, 1.0, 1.0);
}
