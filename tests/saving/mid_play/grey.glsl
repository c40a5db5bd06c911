vec4 effect(vec2 uv) { return vec4(vec3(level), 1.0); }
