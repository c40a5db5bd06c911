// The built-in sky: a clear day over neutral ground. It is a formula, so it costs no start-up.

// A bright patch is a spherical Gaussian, which a lobe of this variance widens and dims.
float sky_patch(vec3 direction, vec3 centre, float tightness, float variance) {
    float dimming = 1.0 / (1.0 + tightness * variance);
    return dimming * exp2(1.4427 * tightness * dimming * (dot(direction, centre) - 1.0));
}

// As a GGX lobe gathers it; at a roughness of 1, as a matt surface does.
vec3 built_in_sky(vec3 d, float roughness) {
    const vec3 ZENITH = vec3(0.10, 0.22, 0.52), HORIZON = vec3(0.56, 0.66, 0.78);
    const vec3 GROUND = vec3(0.20, 0.22, 0.25), SUNLIGHT = vec3(1.0, 0.84, 0.62);
    float a = roughness * roughness, blur = a * (2.0 - a);
    float haze = mix(exp2(-5.8 * abs(d.y)), 0.28 - 0.17 * d.y * d.y, blur);
    float above = mix(step(0.0, d.y), 0.5 + 0.5 * d.y, blur);
    // The patches give shapes form, and metals something to mirror.
    float variance = 0.47 * blur;
    float patches = 2.8 * sky_patch(d, vec3(0.451, 0.702, 0.551), 16.0, variance)
        + 0.7 * sky_patch(d, vec3(-0.636, 0.762, -0.121), 7.0, variance);
    return mix(mix(GROUND, ZENITH, above), HORIZON, haze) + patches * SUNLIGHT;
}
