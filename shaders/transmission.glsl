// What shows through a surface: the opaque scene so far, bent, blurred and absorbed.
uniform sampler2D u_behind;

// The path through the volume, in world space.
vec3 refracted_path(Surface s) {
    return refract(-s.view, s.normal, 1.0 / s.ior) * s.thickness * v_scale;
}

// Beer's law.
vec3 absorption(Surface s) {
    vec3 tint = max(numbers(7).rgb, 1e-20);
    return pow(tint, vec3(s.thickness * v_scale / numbers(7).a));
}

// Matched indices of refraction blur nothing, however rough the surface.
float refracted_roughness(Surface s) { return s.roughness * saturate(2.0 * s.ior - 2.0); }

vec3 transmitted(Surface s) {
    vec4 exit = u_to_clip * vec4(v_offset + refracted_path(s), 1.0);
    vec2 uv = 0.5 + 0.5 * exit.xy / exit.w;
    float level = max(-log2(u_pixel.x) * refracted_roughness(s), 0.0);
    // Four taps hide the blocks of a coarse mipmap.
    vec2 reach = 0.5 * (exp2(level) - 1.0) * u_pixel;
    vec3 sum = vec3(0.0);
    for (int tap = 0; tap < 4; tap++) {
        vec2 corner = vec2(tap & 1, tap >> 1) * 2.0 - 1.0;
        sum += textureLod(u_behind, uv + corner * reach, max(level - 0.5, 0.0)).rgb;
    }
    return sum / 4.0 * absorption(s);
}
