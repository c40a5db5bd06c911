// Phong (1975) and Blinn (1977). Dividing by pi makes a light as bright here as it is in PBR.

void prepare(inout Surface s) {}

vec3 reflected(Surface s, vec3 l, vec3 highlight) {
    float nl = dot(s.normal, l);
#ifdef BLINN_PHONG
    float alignment = dot(s.normal, unit(l + s.view));
#else
    float alignment = dot(reflect(-l, s.normal), s.view);
#endif
    float gloss = pow(clamp(alignment, 1e-20, 1.0), s.shininess) * s.specular_strength;
    return nl > 0.0 ? (s.color * nl + s.specular * highlight * gloss) / PI : vec3(0.0);
}

vec3 indirect(Surface s) { return s.color * matt_surroundings(s.normal) * s.occlusion; }
vec3 emitted(Surface s) { return s.emissive; }
