// The terms of glTF's BRDF. `a` is roughness squared; n, v, l and h are the normal and the
// directions to the viewer, to the light and halfway between.

// Schlick, "An Inexpensive BRDF Model for Physically-Based Rendering", 1994.
vec3 fresnel(vec3 f0, float f90, float vh) { return f0 + (f90 - f0) * fifth_power(1.0 - vh); }

// GGX (Walter et al. 2007) times Smith's height-correlated visibility (Heitz 2014).
float ggx(float a, float nv, float nl, float nh) {
    float a2 = a * a;
    float spread = nh * nh * (a2 - 1.0) + 1.0;
    float masking = nl * sqrt(nv * nv * (1.0 - a2) + a2) + nv * sqrt(nl * nl * (1.0 - a2) + a2);
    return 0.5 * a2 / max(PI * spread * spread * masking, 1e-20);
}

// The same with a roughness along each of two axes (Burley 2012); vectors are in that frame.
float ggx_anisotropic(vec2 a, vec3 v, vec3 l, vec3 h) {
    vec3 scale = vec3(a, 1.0), stretched = h / scale;
    float masking = l.z * length(v * scale) + v.z * length(l * scale);
    return 0.5 / max(PI * a.x * a.y * square(dot(stretched, stretched)) * masking, 1e-20);
}

// "Charlie" (Estevez and Kulla 2017) with Neubelt and Pettineo's visibility (2013).
float sheen_lobe(float a, float nv, float nl, float nh) {
    float distribution = (2.0 + 1.0 / a) * pow(max(1.0 - nh * nh, 1e-6), 0.5 / a) / (2.0 * PI);
    return distribution / (4.0 * max(nl + nv - nl * nv, 1e-4));
}

// From albedos.f32: the scale and bias on f0 of GGX's albedo (Karis 2013); sheen's albedo.
uniform sampler2D u_albedos;

vec3 albedos(float nv, float roughness) {
    return textureLod(u_albedos, (vec2(sqrt(nv), roughness) * 31.0 + 0.5) / 32.0, 0.0).rgb;
}
