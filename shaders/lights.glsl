// Sums the lights that reach a pixel. The shading model supplies `reflected`.
#include "shadows.glsl"
#ifdef AREA_LIGHTS
#include "rectangles.glsl"
#endif

// render/lights.py packs these.
struct LightRecord {
    vec4 place;    // From the eye, or for a sun the direction to it; one over the range squared.
    vec4 power;    // Colour times intensity; the first shadow layer, or -1.
    vec4 cone;     // Its axis and an offset, scaled so that the dot product runs from 0 to 1.
    vec4 falloff;  // Constant, linear and quadratic; its radius, or the tangent of a sun's.
    vec4 lens;     // Of its shadow maps; for a sun, the levels of its cascades.
    vec4 ambient;
    vec4 specular;
    vec4 shape;    // Of an area light: half its width, as a vector, and half its height.
};

vec3 highlight(LightRecord light) {
#ifdef CLASSIC_LIGHTS
    return light.specular.rgb;
#else
    return vec3(1.0);
#endif
}

vec3 shine(Surface s, LightRecord light, vec3 l, float attenuation, float cone, vec3 visible) {
#ifdef USER_LIGHT
    float shadow = largest(visible);
    vec3 tint = shadow > 0.0 ? visible / shadow : vec3(1.0);
    // A lamp adds nothing where it does not reach, whether or not it is listed there.
    vec3 color = light.power.rgb * tint * (attenuation * cone / PI);
    vec3 direct = largest(color) > 0.0 ? USER_LIGHT(s, Light(l, color, shadow)) : vec3(0.0);
#else
    vec3 direct = reflected(s, l, highlight(light)) * light.power.rgb * (attenuation * cone * visible);
#endif
#ifdef CLASSIC_LIGHTS
    direct += light.ambient.rgb * s.color * s.occlusion * attenuation;
#endif
    return direct;
}

vec3 sunlight(Surface s, LightRecord light, int index) {
    vec3 visible = vec3(1.0);
#ifdef SHADOWED_SUNS
    if (index < SHADOWED_SUNS)
        visible = sun_shadow(index, light.place.xyz, light.power.w, light.lens.xyz, s.face_normal, light.falloff.w);
#endif
    return shine(s, light, light.place.xyz, 1.0, 1.0, visible);
}

#ifdef AREA_LIGHTS
// To a matt surface, a rectangle is exactly one light from the direction of its form factor.
vec3 area_light(Surface s, LightRecord light, vec3 to_lamp, float window, vec3 visible) {
    vec3 up = cross(unit(light.shape.xyz), light.cone.xyz) * light.shape.w;
    mat3 rectangle = mat3(to_lamp, light.shape.xyz, up);
    float radiance = window * float(dot(to_lamp, light.cone.xyz) < 0.0) / (4.0 * length(light.shape.xyz) * light.shape.w);
    vec3 toward = form_factor(rectangle, s.normal);
    float lux = PI * length(toward) * radiance;
#ifdef PBR
    vec3 direct = reflected(s, unit(toward), vec3(0.0)) * lux + rectangle_gloss(s, rectangle) * highlight(light) * radiance;
    return direct * light.power.rgb * visible + light.ambient.rgb * s.color * s.occlusion * lux;
#else
    return shine(s, light, unit(toward), lux, 1.0, visible);
#endif
}
#endif

vec3 lamplight(Surface s, LightRecord light) {
    vec3 to_lamp = light.place.xyz - v_offset;
    float range2 = max(dot(to_lamp, to_lamp), 1e-12), nearness = inversesqrt(range2);
    vec3 l = to_lamp * nearness;
    // The windows of KHR_lights_punctual.
    float window = saturate(1.0 - square(range2 * light.place.w));
    float cone = square(saturate(light.cone.w - dot(light.cone.xyz, l)));
    vec3 visible = vec3(1.0);
#ifdef LAMP_SHADOWS
    vec3 lit = lamp_shadow(to_lamp, unit(light.cone.xyz), light.power.w, light.lens, s.face_normal, light.falloff.w);
    visible = light.power.w < 0.0 ? vec3(1.0) : lit;
#endif
#ifdef AREA_LIGHTS
    if (light.shape.w > 0.0) return area_light(s, light, to_lamp, window, visible);
#endif
    return shine(s, light, l, window / dot(light.falloff.xyz, vec3(1.0, range2 * nearness, range2)), cone, visible);
}

LightRecord direct_light(int index) {
    int at = index * LIGHT_TEXELS;
    return LightRecord(u_direct[at], u_direct[at + 1], u_direct[at + 2], u_direct[at + 3],
                 u_direct[at + 4], u_direct[at + 5], u_direct[at + 6], u_direct[at + 7]);
}

#ifdef LISTED_LIGHTS
uniform sampler2D u_lights;
// For each of 64 columns, 64 rows and 64 depth slices, a bit for every light that touches it.
uniform usampler2D u_light_masks;

LightRecord listed_light(int index) {
    int at = index * LIGHT_TEXELS;
    return LightRecord(table_entry(u_lights, at), table_entry(u_lights, at + 1),
                 table_entry(u_lights, at + 2), table_entry(u_lights, at + 3),
                 table_entry(u_lights, at + 4), table_entry(u_lights, at + 5),
                 table_entry(u_lights, at + 6), table_entry(u_lights, at + 7));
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
