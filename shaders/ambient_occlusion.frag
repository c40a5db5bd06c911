// Ambient occlusion from depth, after McGuire et al., "Scalable Ambient Obscurance", 2012.
#include "common.glsl"
#include "view.glsl"
#include "geometry.glsl"

in vec2 v_uv;
layout(location = 0) out float o_open;
uniform sampler2D u_noisy;
uniform float u_strength;

const int TAPS = 12;
const float REACH = 0.09;  // Of the frame's height, so that it suits a scene of any size.

vec3 point_at(vec2 uv) {
    uv = (floor(uv / u_pixel) + 0.5) * u_pixel;
    float depth = scene_depth(uv);
    return vec3(view_offset(uv, depth), -depth);
}

// The step to whichever neighbour lies on the same surface.
vec3 slope(vec3 centre, vec2 toward) {
    vec3 ahead = point_at(v_uv + toward) - centre, behind = centre - point_at(v_uv - toward);
    bool ahead_outside = largest(vec3(v_uv + toward, 0.0)) > 1.0;
    bool behind_outside = largest(vec3(toward - v_uv, -1.0)) > 0.0;
    return behind_outside || (!ahead_outside && abs(ahead.z) < abs(behind.z)) ? ahead : behind;
}

float obscurance() {
    vec3 centre = point_at(v_uv);
    vec3 normal = unit(cross(
        unit(slope(centre, vec2(0.0, u_pixel.y))), unit(slope(centre, vec2(u_pixel.x, 0.0)))));
    float radius = 2.0 * REACH * u_half_height * mix(1.0, -centre.z, u_perspective);
    ivec2 cell = ivec2(gl_FragCoord.xy) & 3;  // A 4x4 pattern, which the blur averages away.
    float jitter = (float(4 * cell.y + cell.x) + 0.5) / 16.0, sum = 0.0;
    for (int i = 0; i < TAPS; i++) {
        float turn = 2.0 * PI * (float(i) * 0.38196601 + 7.0 * jitter);
        vec2 away = vec2(cos(turn) * u_pixel.x / u_pixel.y, sin(turn));
        vec2 uv = v_uv + away * REACH * (float(i) + jitter) / float(TAPS);
        vec3 ray = point_at(clamp(uv, 0.5 * u_pixel, 1.0 - 0.5 * u_pixel)) - centre;
        float nearness = saturate(1.0 - dot(ray, ray) / square(2.5 * radius));
        sum += max(dot(unit(ray), normal) - 0.1, 0.0) * nearness;
    }
    return -centre.z > 1e17 ? 0.0 : 2.2 * sum / float(TAPS);
}

float blurred() {
    float depth = scene_depth(v_uv);
    float tolerance = 0.08 * u_half_height * mix(1.0, depth, u_perspective);
    vec2 sum = vec2(0.0);
    for (int i = 0; i < 16; i++) {
        vec2 uv = v_uv + (vec2(i & 3, i >> 2) - 2.0) * u_pixel;
        float weight = saturate(1.0 - abs(scene_depth(uv) - depth) / tolerance);
        sum += vec2(textureLod(u_noisy, uv, 0.0).x, 1.0) * weight;
    }
    return sum.x / max(sum.y, 1e-6);
}

void main() {
#ifdef BLUR
    o_open = pow(clamp(blurred(), 1e-4, 1.0), u_strength);
#else
    o_open = saturate(1.0 - obscurance());
#endif
}
