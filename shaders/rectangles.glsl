// Light from rectangles. Each is a mat3 of its centre, from the surface, and two half sides.

vec3 edge_integral(vec3 a, vec3 b) {
    vec3 across = cross(a, b);
    float sine = length(across);
    return sine > 1e-20 ? across * (atan(sine, dot(a, b)) / sine) : vec3(0.0);
}

// Lambert's formula, for the part above the plane of `up`. The result's dot product with `up` is the
// share of a cosine lobe that the rectangle covers; it points to where the light comes from.
vec3 form_factor(mat3 rectangle, vec3 up) {
    vec3 sum = vec3(0.0), sets = vec3(0.0), rises = vec3(0.0);
    vec2 corner = vec2(1.0);
    for (int i = 0; i < 4; i++) {
        vec3 a = rectangle * vec3(1.0, corner);
        corner = vec2(-corner.y, corner.x);
        vec3 b = rectangle * vec3(1.0, corner);
        float from = dot(a, up), to = dot(b, up);
        if (from > 0.0 && to <= 0.0) sets = b = mix(a, b, from / (from - to));
        if (from <= 0.0 && to > 0.0) rises = a = mix(a, b, from / (from - to));
        if (from > 0.0 || to > 0.0) sum += edge_integral(a, b);
    }
    sum += edge_integral(sets, rises);
    return sum * (sign(dot(sum, up)) / (2.0 * PI));
}

#ifdef PBR
// The share of a GGX lobe that it covers. The lobe is taken as a squeezed cosine (Heitz et al.,
// "Real-Time Polygonal-Light Shading with Linearly Transformed Cosines", 2016), here with no table:
// its widths are those that give GGX's own peak.
float lobe_share(Surface s, vec3 normal, float roughness, float albedo, mat3 rectangle) {
    float a = square(max(roughness, LEAST_ROUGHNESS)), width = 2.0 * a * sqrt(albedo);
    vec3 peak = unit(lobe_direction(s, normal, roughness));
    vec3 side = cross(normal, peak);
    side = dot(side, side) > 1e-8 ? normalize(side) : basis_around(peak)[0];
    float narrowing = mix(facing(s, normal), 1.0, a);
    mat3 to_cosine = transpose(mat3(cross(side, peak) / width, side / (width * narrowing), peak));
    // The lobe reaches below the surface, from where no light comes.
    vec3 heights = normal * rectangle;
    float risen = saturate(4.0 + 4.0 * heights.x / (abs(heights.y) + abs(heights.z) + 1e-9));
    return form_factor(to_cosine * rectangle, vec3(0.0, 0.0, 1.0)).z * risen;
}

// What a surface mirrors of a rectangle whose radiance is 1.
vec3 rectangle_gloss(Surface s, mat3 rectangle) {
    vec2 split = albedos(facing(s, s.normal), s.roughness).xy;
    vec3 dielectric = dielectric_f0(s) * split.x + s.specular_strength * split.y;
    vec3 albedo = mix(dielectric, s.color * split.x + split.y, s.metallic);
#ifdef IRIDESCENCE
    albedo = mix(albedo, mix(dielectric_film, metal_film, s.metallic) * (split.x + split.y), s.iridescence);
#endif
    vec3 light = albedo * lobe_share(s, s.normal, s.roughness, split.x + split.y, rectangle);
#ifdef CLEARCOAT
    light = mix(light, vec3(lobe_share(s, s.clearcoat_normal, s.clearcoat_roughness, 1.0, rectangle)), coat(s));
#endif
    return light;
}
#endif
