// What shows through a surface: the opaque scene so far, bent, blurred and absorbed.
uniform sampler2D u_behind;

// Beer's law.
vec3 absorption(Surface s) {
    vec3 tint = max(MATERIAL_ATTENUATION_COLOR, 1e-20);
    return pow(tint, vec3(s.thickness * v_scale / MATERIAL_ATTENUATION_DISTANCE));
}

// Matched indices of refraction blur nothing, however rough the surface.
float refracted_roughness(Surface s) { return s.roughness * saturate(2.0 * s.ior - 2.0); }

vec3 seen_through(Surface s, float ior) {
    vec3 path = refract(-s.view, s.normal, 1.0 / ior) * s.thickness * v_scale;
    vec4 exit = u_to_clip * vec4(v_offset + path, 1.0);
    vec2 uv = 0.5 + 0.5 * exit.xy / exit.w;
    float level = max(-log2(u_pixel.x) * refracted_roughness(s), 0.0);
    // Four taps hide the blocks of a coarse mipmap.
    vec2 reach = 0.5 * (exp2(level) - 1.0) * u_pixel;
    vec3 sum = vec3(0.0);
    for (int tap = 0; tap < 4; tap++) {
        vec2 corner = vec2(tap & 1, tap >> 1) * 2.0 - 1.0;
        sum += textureLod(u_behind, uv + corner * reach, max(level - 0.5, 0.0)).rgb;
    }
    return sum / 4.0;
}

vec3 transmitted(Surface s) {
    vec3 light = seen_through(s, s.ior);
#ifdef DISPERSION
    // KHR_materials_dispersion: it is 20 over the Abbe number, and the ior is green's.
    float spread = (s.ior - 1.0) * 0.025 * MATERIAL_DISPERSION;
    light.r = seen_through(s, max(s.ior - spread, 1.0)).r;
    light.b = seen_through(s, s.ior + spread).b;
#endif
    return light * absorption(s);
}

// For shadows: the share of a light at the eye that passes this face, which is one of a volume's two.
vec3 let_through(Surface s) {
    float mirrored = 0.04 + 0.96 * fifth_power(1.0 - saturate(abs(dot(s.normal, s.view))));
    return s.color * sqrt(absorption(s)) * (s.transmission * (1.0 - s.metallic) * (1.0 - mirrored));
}
