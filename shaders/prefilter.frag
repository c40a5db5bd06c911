// One face of an environment's cube map: the panorama itself, or a cube under a GGX lobe.
#include "common.glsl"
#include "panorama.glsl"

in vec2 v_uv;
layout(location = 0) out vec4 o_light;
uniform mat3 u_face;
uniform samplerCube u_source;
uniform float u_size;  // The source's width in texels; of a panorama, the level to read.
uniform float u_roughness;
uniform int u_samples;
uniform bool u_weighted;

// Filtered importance sampling (Krivanek and Colbert 2008): each sample reads the mipmap whose
// texels are as large as its share of the lobe. The view is taken along the normal (Karis 2013),
// where a sample's weight is Smith's masking.
vec3 blurred(vec3 n) {
    mat3 basis = basis_around(n);
    float a2 = square(square(u_roughness)), texel_angle = 4.0 * PI / (6.0 * u_size * u_size);
    float above = 1.0 / (1.0 + a2);  // The share of samples that clear the horizon.
    vec4 sum = vec4(0.0);
    for (int i = 0; i < u_samples; i++) {
        float share = above * (float(i) + 0.5) / float(u_samples);
        float turn = 2.0 * PI * fract(float(i) * 0.61803399);  // The golden angle.
        float nh2 = (1.0 - share) / (1.0 + (a2 - 1.0) * share), nl = 2.0 * nh2 - 1.0;
        vec3 l = vec3(sqrt(saturate(1.0 - nl * nl)) * vec2(cos(turn), sin(turn)), nl);
        float density = a2 / (4.0 * PI * square(nh2 * (a2 - 1.0) + 1.0));
        float level = 0.5 * log2(above / (float(u_samples) * density * texel_angle));
        float weight = nl / (nl + sqrt(nl * nl * (1.0 - a2) + a2));
        vec4 light = textureLod(u_source, basis * l, level);
        sum += vec4(light.rgb / light.a, 1.0) * weight;
    }
    return sum.rgb / sum.a;
}

void main() {
    vec3 direction = normalize(u_face * vec3(2.0 * v_uv - 1.0, 1.0));
#ifdef BLUR
    o_light = vec4(blurred(direction), 1.0);
#else
    // Weighted by its solid angle, a texel near a corner counts for less in the mipmaps.
    float area = u_weighted ? pow(largest(abs(direction)), 3.0) : 1.0;
    o_light = vec4(panorama(direction, u_size), 1.0) * area;
#endif
}
