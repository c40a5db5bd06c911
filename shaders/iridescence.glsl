// Belcour and Barla, "A Practical Extension to Microfacet Theory for the Modeling of Varying
// Iridescence", 2017, as KHR_materials_iridescence specifies it.

// The eye's response to one order of interference: Gaussian fits to the Fourier transforms of the
// CIE XYZ curves, converted to Rec. 709. `path` is the difference in nanometres.
vec3 interference(float path, vec3 shift) {
    float phase = 2.0 * PI * path * 1e-9;
    vec3 height = vec3(5.4856e-13, 4.4201e-13, 5.2481e-13);
    vec3 centre = vec3(1.6810e6, 1.7953e6, 2.2084e6);
    vec3 variance = vec3(4.3278e9, 9.3046e9, 6.6121e9);
    vec3 xyz = height * sqrt(2.0 * PI * variance) * cos(centre * phase + shift)
        * exp(-phase * phase * variance);
    xyz.x += 9.7470e-14 * sqrt(2.0 * PI * 4.5282e9) * cos(2.2399e6 * phase + shift.x)
        * exp(-4.5282e9 * phase * phase);
    mat3 to_rgb = mat3(3.2404542, -0.9692660, 0.0556434, -1.5371385, 1.8760108, -0.2040259,
                       -0.4985314, 0.0415560, 1.0572252);
    return to_rgb * xyz / 1.0685e-7;
}

// The reflectance of a film over a base whose own is `f0`.
vec3 thin_film(vec3 f0, float ior, float thickness, float nv) {
    ior = mix(1.0, ior, smoothstep(0.0, 0.03, thickness));
    float inside = sqrt(max(1.0 - (1.0 - nv * nv) / (ior * ior), 0.0));
    float top = fresnel(vec3(square((ior - 1.0) / (ior + 1.0))), 1.0, nv).x;
    vec3 root = sqrt(clamp(f0, 0.0, 0.9999));
    vec3 base_ior = (1.0 + root) / (1.0 - root);
    vec3 contrast = (base_ior - ior) / (base_ior + ior);
    vec3 bottom = fresnel(contrast * contrast, 1.0, inside);

    float path = 2.0 * ior * thickness * inside;
    vec3 shift = PI + PI * vec3(lessThan(base_ior, vec3(ior)));
    vec3 round_trip = clamp(top * bottom, 1e-5, 0.9999);
    vec3 escaping = square(1.0 - top) * bottom / (1.0 - round_trip);
    vec3 total = top + escaping, amplitude = escaping - (1.0 - top);
    for (int order = 1; order <= 2; order++) {
        amplitude *= sqrt(round_trip);
        total += 2.0 * amplitude * interference(float(order) * path, float(order) * shift);
    }
    return clamp(total, 0.0, 1.0);
}
