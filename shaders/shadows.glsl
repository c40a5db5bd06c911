// A 3x3 tent from four bilinear comparisons (Castano, "Shadow Mapping Summary", 2013).
float soft_shadow(sampler2DArrayShadow maps, vec3 place, float layer) {
    float size = float(textureSize(maps, 0).x);
    vec2 texel = place.xy * size + 0.5, corner = floor(texel), part = texel - corner;
    vec2 low_weight = 3.0 - 2.0 * part, high_weight = 1.0 + 2.0 * part;
    vec2 low = (corner - 1.5 + (2.0 - part) / low_weight) / size;
    vec2 high = (corner + 0.5 + part / high_weight) / size;
    vec2 rest = vec2(layer, place.z);
    return (low_weight.x * low_weight.y * texture(maps, vec4(low, rest))
        + high_weight.x * low_weight.y * texture(maps, vec4(high.x, low.y, rest))
        + low_weight.x * high_weight.y * texture(maps, vec4(low.x, high.y, rest))
        + high_weight.x * high_weight.y * texture(maps, vec4(high, rest))) / 16.0;
}

// What see-through surfaces leave of a light. The second half of `maps` has the nearest of them.
vec3 tint(sampler2DArrayShadow maps, sampler2DArray tints, vec3 place, float layer) {
    float before = texture(maps, vec4(place.xy, layer + float(textureSize(tints, 0).z), place.z));
    return mix(textureLod(tints, vec3(place.xy, layer), 0.0).rgb, vec3(1.0), before);
}

// A lookup moves this many texels off the surface, more where the light grazes it.
float lift(vec3 normal, vec3 to_light) {
    return 0.5 + sqrt(saturate(1.0 - square(dot(normal, to_light))));
}

// Where a ray from a lamp ends in its maps: across, down, depth and layer.
// `lens` is the tangent of half the view, near, far, and 1 if the lamp has a cube of six maps.
vec4 lamp_place(vec3 ray, vec3 axis, float layer, vec4 lens) {
    if (lens.w > 0.0) {
        vec3 size = abs(ray);
        vec3 major = size.x >= largest(size) ? vec3(1.0, 0.0, 0.0)
            : size.y >= size.z ? vec3(0.0, 1.0, 0.0) : vec3(0.0, 0.0, 1.0);
        bool negative = dot(major, ray) < 0.0;
        axis = negative ? -major : major;
        layer += 2.0 * major.y + 4.0 * major.z + float(negative);
    }
    vec3 local = ray * basis_around(-axis);
    float depth = max(-local.z, lens.y);
    float stored = lens.z * (depth - lens.y) / (depth * (lens.z - lens.y));
    return vec4(0.5 + local.xy * vec2(0.5, -0.5) / (depth * lens.x), min(stored, 1.0), layer);
}

#if defined(SOFT_SUNS) || defined(SOFT_LAMPS)
#include "penumbra.glsl"
#endif

#ifdef SHADOWED_SUNS
// render/shadow_views.py says what these are.
const int MOST_CASCADES = 10;
const float RATIO = 3.0, BLEND = 0.12;
uniform sampler2DArrayShadow u_sun_shadows;
uniform sampler2DArray u_sun_tints;

vec3 cascade_shadow(vec3 point, vec3 offset, vec4 cascade, float layer, float spread) {
    vec3 local = (point - cascade.xyz) * cascade.w + offset;
    vec3 place = 0.5 + local * vec3(0.5, -0.5, -0.125);
#ifdef SOFT_SUNS
    vec3 lit = vec3(sun_penumbra(u_sun_shadows, place, layer, unit(offset), spread));
#else
    vec3 lit = vec3(soft_shadow(u_sun_shadows, place, layer));
#endif
#ifdef SUN_TINTS
    lit *= tint(u_sun_shadows, u_sun_tints, place, layer);
#endif
    return max(abs(local.x), abs(local.y)) < 1.0 ? lit : vec3(1.0);
}

// `levels` are the first, the last, and the number of layers that they take turns in.
vec3 sun_shadow(int sun, vec3 to_sun, float first_layer, vec3 levels, vec3 normal, float spread) {
    mat3 basis = basis_around(to_sun);
    vec3 point = v_offset * basis;
    float texel = 2.0 / float(textureSize(u_sun_shadows, 0).x);
    vec3 offset = normal * basis * texel * lift(normal, to_sun);
    float exact = log2(max(dot(v_offset, u_forward), 1e-9)) / log2(RATIO);
    float level = clamp(ceil(exact), levels.x, levels.y);
    float share = level < levels.y ? min((level - exact) / BLEND, 1.0) : 1.0, left = 1.0;
    vec3 lit = vec3(0.0);
    do {
        vec4 cascade = u_cascades[MOST_CASCADES * sun + int(level - levels.x)];
        float layer = first_layer + floor(mod(level + 0.5, levels.z));
        lit += share * cascade_shadow(point, offset, cascade, layer, spread);
        share = left -= share;
        level += 1.0;
    } while (left > 0.0);
    return lit;
}
#endif

#ifdef LAMP_SHADOWS
uniform sampler2DArrayShadow u_lamp_shadows;
uniform sampler2DArray u_lamp_tints;

vec3 lamp_shadow(vec3 to_lamp, vec3 axis, float layer, vec4 lens, vec3 normal, float radius) {
    float range = length(to_lamp);
    float texel = 2.0 * lens.x * range / float(textureSize(u_lamp_shadows, 0).x);
    vec3 ray = normal * texel * lift(normal, to_lamp / range) - to_lamp;
    vec4 place = lamp_place(ray, axis, layer, lens);
#ifdef SOFT_LAMPS
    vec3 lit = vec3(lamp_penumbra(u_lamp_shadows, ray, axis, layer, lens, normal, radius));
#else
    vec3 lit = vec3(soft_shadow(u_lamp_shadows, place.xyz, place.w));
#endif
#ifdef LAMP_TINTS
    lit *= tint(u_lamp_shadows, u_lamp_tints, place.xyz, place.w);
#endif
    return lit;
}
#endif
