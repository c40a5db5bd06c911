// The greatest view depth in each square of u_span texels: of a depth buffer, or of such squares.
#include "view.glsl"

layout(location = 0) out uvec2 o_farthest;  // The bits of a float that is not negative.
uniform int u_span;

#if defined(SQUARES)
uniform usampler2D u_source;
#define LAST (textureSize(u_source, 0) - 1)
float depth_at(ivec2 place) { return uintBitsToFloat(texelFetch(u_source, place, 0).x); }
#elif SAMPLES > 1
uniform sampler2DMS u_source;
#define LAST (textureSize(u_source) - 1)
float depth_at(ivec2 place) {
    float depth = 0.0;
    for (int i = 0; i < SAMPLES; i++) depth = max(depth, texelFetch(u_source, place, i).x);
    return depth;
}
#else
uniform sampler2D u_source;
#define LAST (textureSize(u_source, 0) - 1)
float depth_at(ivec2 place) { return texelFetch(u_source, place, 0).x; }
#endif

void main() {
    ivec2 first = ivec2(gl_FragCoord.xy) * u_span, last = LAST;
    float depth = 0.0;
    for (int y = 0; y < u_span; y++)
        for (int x = 0; x < u_span; x++) depth = max(depth, depth_at(min(first + ivec2(x, y), last)));
#ifndef SQUARES
    // Undo the projection, erring on the far side.
    float clip = 2.0 * depth - 1.0 + 2e-6, shift = u_to_clip[3].z;
    float scale = dot(vec3(u_to_clip[0].z, u_to_clip[1].z, u_to_clip[2].z), u_forward);
    depth = clip >= 1.0 ? 1e30 : u_perspective > 0.0 ? shift / min(clip - scale, -1e-30) : (clip - shift) / scale;
#endif
    o_farthest = uvec2(floatBitsToUint(max(depth, 0.0)), 0u);
}
