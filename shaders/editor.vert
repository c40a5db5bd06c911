// The editor's panels: one instance for each triangle, in logical pixels.
layout(location = 12) in vec4 a_first;  // Three positions, then three UVs.
layout(location = 13) in vec4 a_second;
layout(location = 14) in vec4 a_third;
layout(location = 15) in vec4 a_colors;  // Three colours of 24 bits, then their three alphas.
out vec2 v_position;
out vec2 v_uv;
out vec4 v_color;
uniform vec2 u_size;

void main() {
    int corner = gl_VertexID;
    v_position = corner == 0 ? a_first.xy : corner == 1 ? a_first.zw : a_second.xy;
    v_uv = corner == 0 ? a_second.zw : corner == 1 ? a_third.xy : a_third.zw;
    uint rgb = uint(a_colors[corner]), alpha = uint(a_colors.w) >> uint(8 * corner);
    v_color = vec4(uvec4(rgb, rgb >> 8u, rgb >> 16u, alpha) & 255u) / 255.0;
    gl_Position = vec4(2.0 * v_position / u_size - 1.0, 0.0, 1.0);
}
