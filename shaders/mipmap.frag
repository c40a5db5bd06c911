// One mipmap level from the one above, which is the only level that can be sampled meanwhile.
in vec2 v_uv;
layout(location = 0) out vec4 o_color;
uniform sampler2D u_source;

void main() { o_color = textureLod(u_source, v_uv, 0.0); }
