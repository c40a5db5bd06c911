// Lookups of materials' maps. `uv` lies within the triangle, and `even` gives its derivatives: under
// multisampling they differ in pixels that the triangle only partly covers.
vec4 plain_lookup(sampler2D map, vec2 uv, vec2 even) {
#ifdef CENTROID
    return textureGrad(map, uv, dFdx(even) * exp2(MIP_BIAS), dFdy(even) * exp2(MIP_BIAS));
#else
    return texture(map, uv, MIP_BIAS);
#endif
}

#ifdef HARDWARE_ANISOTROPY
#define anisotropic plain_lookup
#else
uniform float u_anisotropy;

// As many lookups along a pixel's footprint as that is longer than it is wide.
vec4 anisotropic(sampler2D map, vec2 uv, vec2 even) {
    vec2 size = vec2(textureSize(map, 0)), across = dFdx(even), down = dFdy(even);
    vec2 spans = vec2(length(across * size), length(down * size));
    float longer = max(spans.x, spans.y), shorter = max(min(spans.x, spans.y), 1.0);
    float taps = clamp(ceil(longer / shorter - 0.5), 1.0, u_anisotropy);
    float level = log2(max(longer / taps, 1e-6)) + MIP_BIAS;
    vec2 stride = (spans.x > spans.y ? across : down) / taps;
    vec4 sum = vec4(0.0);
    uv -= 0.5 * (taps - 1.0) * stride;
    float tap = 0.0;
    do {
        // Several taps take turns at the two nearest mipmaps, which is half the work of blending them.
        float whole = floor(level + SAMPLER_BIAS + (tap + 0.5) / taps) - SAMPLER_BIAS;
        sum += textureLod(map, uv + tap * stride, taps > 1.0 ? whole : level);
    } while (++tap < taps);
    return sum / taps;
}
#endif

vec4 decoded(vec4 c) { return vec4(srgb_to_linear(c.rgb), c.a); }
vec4 straightened(vec4 c) { return vec4(min(c.rgb / max(c.a, 1e-4), 1.0), c.a); }
