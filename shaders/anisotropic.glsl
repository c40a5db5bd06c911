// Lookups of materials' maps.
vec4 plain_lookup(sampler2D map, vec2 uv) { return texture(map, uv, MIP_BIAS); }

#ifdef HARDWARE_ANISOTROPY
#define anisotropic plain_lookup
#else
uniform float u_anisotropy;

// As many lookups along a pixel's footprint as that is longer than it is wide.
vec4 anisotropic(sampler2D map, vec2 uv) {
    vec2 size = vec2(textureSize(map, 0)), across = dFdx(uv), down = dFdy(uv);
    vec2 spans = vec2(length(across * size), length(down * size));
    float longer = max(spans.x, spans.y), shorter = max(min(spans.x, spans.y), 1.0);
    float taps = clamp(ceil(longer / shorter - 0.5), 1.0, u_anisotropy);
    float level = log2(max(longer / taps, 1e-6)) + MIP_BIAS;
    vec2 stride = (spans.x > spans.y ? across : down) / taps;
    vec4 sum = vec4(0.0);
    uv -= 0.5 * (taps - 1.0) * stride;
    float tap = 0.0;
    do {
        sum += textureLod(map, uv + tap * stride, level);
    } while (++tap < taps);
    return sum / taps;
}
#endif
