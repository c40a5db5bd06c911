// Sums the lights that reach a pixel. The shading model supplies `reflected`.
#include "shadows.glsl"

// render/lights.py packs these.
struct Light {
    vec4 place;    // From the eye, or for a sun the direction to it; one over the range squared.
    vec4 power;    // Colour times intensity; the first shadow layer, or -1.
    vec4 cone;     // Its axis and an offset, scaled so that the dot product runs from 0 to 1.
    vec4 falloff;  // Constant, linear and quadratic.
    vec4 lens;     // Of its shadow maps; for a sun, the levels of its cascades.
    vec4 ambient;
    vec4 specular;
};

vec3 shine(Surface s, Light light, vec3 l, float attenuation, vec3 visible) {
#ifdef CLASSIC_LIGHTS
    vec3 direct = reflected(s, l, light.specular.rgb) * light.power.rgb * visible;
    return (direct + light.ambient.rgb * s.color * s.occlusion) * attenuation;
#else
    return reflected(s, l, vec3(1.0)) * light.power.rgb * (attenuation * visible);
#endif
}

vec3 sunlight(Surface s, Light light, int index) {
    vec3 visible = vec3(1.0);
#ifdef SHADOWED_SUNS
    if (index < SHADOWED_SUNS)
        visible = sun_shadow(index, light.place.xyz, light.power.w, light.lens.xyz, s.face_normal);
#endif
    return shine(s, light, light.place.xyz, 1.0, visible);
}

vec3 lamplight(Surface s, Light light) {
    vec3 to_lamp = light.place.xyz - v_offset;
    float range2 = max(dot(to_lamp, to_lamp), 1e-12), nearness = inversesqrt(range2);
    vec3 l = to_lamp * nearness;
    // The windows of KHR_lights_punctual.
    float attenuation = saturate(1.0 - square(range2 * light.place.w))
        / dot(light.falloff.xyz, vec3(1.0, range2 * nearness, range2));
    vec3 visible = vec3(square(saturate(light.cone.w - dot(light.cone.xyz, l))));
#ifdef LAMP_SHADOWS
    vec3 lit = lamp_shadow(to_lamp, unit(light.cone.xyz), light.power.w, light.lens, s.face_normal);
    visible *= light.power.w < 0.0 ? vec3(1.0) : lit;
#endif
    return shine(s, light, l, attenuation, visible);
}

Light direct_light(int index) {
    int at = index * LIGHT_TEXELS;
    return Light(u_direct[at], u_direct[at + 1], u_direct[at + 2], u_direct[at + 3],
                 u_direct[at + 4], u_direct[at + 5], u_direct[at + 6]);
}

#ifdef LISTED_LIGHTS
uniform sampler2D u_lights;
// For each of 64 columns, 64 rows and 64 depth slices, a bit for every light that touches it.
uniform usampler2D u_light_masks;

Light listed_light(int index) {
    int at = index * LIGHT_TEXELS;
    return Light(table_entry(u_lights, at), table_entry(u_lights, at + 1),
                 table_entry(u_lights, at + 2), table_entry(u_lights, at + 3),
                 table_entry(u_lights, at + 4), table_entry(u_lights, at + 5),
                 table_entry(u_lights, at + 6));
}

uvec4 light_mask(int cell, int group) {
    return texelFetch(u_light_masks, table_place(cell * int(u_slicing.w) + group), 0);
}

vec3 listed_lights(Surface s) {
    float slice = log2(max(dot(v_offset, u_forward), 1e-9)) * u_slicing.y + u_slicing.z;
    ivec3 cell = ivec3(clamp(vec3(gl_FragCoord.xy * u_pixel * 64.0, slice), 0.0, 63.0));
    vec3 total = vec3(0.0);
    for (int group = 0; group < int(u_slicing.w); group++) {
        uvec4 mask = light_mask(cell.x, group) & light_mask(cell.y + 64, group)
            & light_mask(cell.z + 128, group);
        while (mask != uvec4(0u)) {
            int word = mask.x != 0u ? 0 : mask.y != 0u ? 1 : mask.z != 0u ? 2 : 3;
            uvec4 chosen = uvec4(equal(ivec4(word), ivec4(0, 1, 2, 3)));
            uvec4 lowest = (mask & (~mask + 1u)) * chosen;
            mask ^= lowest;
            // A power of two's exponent is its bit number.
            int bit = (floatBitsToInt(float(lowest.x | lowest.y | lowest.z | lowest.w)) >> 23) - 127;
            total += lamplight(s, listed_light(128 * group + 32 * word + bit));
        }
    }
    return total;
}
#endif

vec3 all_lights(Surface s) {
    vec3 total = vec3(0.0);
    DIRECT_LIGHTS  // One statement for each: drivers do not all unroll a loop this large.
#ifdef LISTED_LIGHTS
    total += listed_lights(s);
#endif
    return total;
}
