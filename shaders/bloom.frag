// A pyramid of blurs (Jimenez, "Next Generation Post Processing in Call of Duty", 2014).
#include "common.glsl"
#include "view.glsl"

in vec2 v_uv;
layout(location = 0) out vec4 o_color;
uniform sampler2D u_source;
uniform float u_strength;

vec3 tap(vec2 uv) {
    vec3 light = textureLod(u_source, uv, 0.0).rgb;
#ifdef BRIGHT
    // Only light past white glows, and one stray pixel cannot outshine the rest.
    light *= u_exposure;
    light *= clamp(largest(light) - 1.0, 0.0, 30.0) / max(largest(light), 1e-4);
#endif
    return light;
}

void main() {
    vec2 texel = 1.0 / vec2(textureSize(u_source, 0)), other = vec2(texel.x, -texel.y);
    vec3 light = (tap(v_uv + texel) + tap(v_uv - texel) + tap(v_uv + other) + tap(v_uv - other)) / 4.0;
#ifdef ONTO_FRAME
    vec3 glow = 1.0 - exp(-0.5 * light * u_strength);
    o_color = vec4(glow, largest(glow));
#else
    o_color = vec4(light, 1.0) * u_strength;
#endif
}
