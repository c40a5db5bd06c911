// The sky that probes' rays see, in texels of equal area. Bare ES 3.0 cannot draw on floats.
#include "common.glsl"
#include "view.glsl"
#include "lighting.glsl"

in vec2 v_uv;
layout(location = 0) out uvec4 o_light;

void main() {
    float height = 1.0 - 2.0 * v_uv.y, angle = 2.0 * PI * v_uv.x;
    vec2 around = sqrt(1.0 - height * height) * vec2(cos(angle), sin(angle));
    // Blurred to about the gap between rays, so that none of them has a panorama's sun to itself.
    o_light = floatBitsToUint(vec4(environment(vec3(around.x, height, around.y), 0.3), 0.0));
}
