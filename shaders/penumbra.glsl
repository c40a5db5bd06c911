// Shadows that widen with the distance from their caster (Fernando, "Percentage-Closer Soft Shadows",
// 2005): find how far off the casters are, then filter over as much as they hide of the light.
const int SEARCH_TAPS = 16, FILTER_TAPS = 32;

// Along a spiral of golden angles, which each pixel turns differently (Jimenez 2014).
vec2 spiral(int tap) {
    float turn = fract(52.982919 * fract(dot(gl_FragCoord.xy, vec2(0.06711056, 0.00583715))));
    float angle = 2.0 * PI * turn + 2.3999632 * float(tap);
    return vec2(cos(angle), sin(angle));
}

// Nearer the middle they are closer together, to find thin casters.
vec2 search_tap(int tap) { return spiral(tap) * square((float(tap) + 1.0) / float(SEARCH_TAPS)); }
vec2 filter_tap(int tap) { return spiral(tap) * sqrt((float(tap) + 0.5) / float(FILTER_TAPS)); }

// How a surface's depth grows across the light, given its normal with z toward the light.
vec2 depth_slope(vec3 normal) { return normal.xy / max(abs(normal.z), 0.1) * sign(normal.z); }

#ifdef SOFT_SUNS
uniform sampler2DArray u_sun_depths;  // The shadow maps again, read as they are.

// `spread` is the tangent of the sun's radius. A map is four times as deep as it is wide.
float sun_penumbra(sampler2DArrayShadow maps, vec3 place, float layer, vec3 normal, float spread) {
    const float WIDEST = 0.1;  // Of a map's width; render/shadows.py has the same.
    float texel = 1.0 / float(textureSize(maps, 0).x), reach = min(4.0 * place.z * spread, WIDEST);
    vec2 slope = depth_slope(normal) * vec2(0.25, -0.25), found = vec2(0.0);
    float bias = texel * (0.25 + length(slope));
    for (int tap = 0; tap < SEARCH_TAPS; tap++) {
        vec2 offset = clamp(search_tap(tap) * reach, -place.xy, 1.0 - place.xy);  // On the map.
        float gap = place.z + dot(slope, offset) - textureLod(u_sun_depths, vec3(place.xy + offset, layer), 0.0).x;
        float radius = 4.0 * gap * spread;
        if (gap > bias && length(offset) < 2.0 * (radius + texel)) found += vec2(radius, 1.0);
    }
    float radius = min(found.x / max(found.y, 1.0), WIDEST), lit = 0.0;
    if (radius < 1.5 * texel) return soft_shadow(maps, place, layer);
    for (int tap = 0; tap < FILTER_TAPS; tap++) {
        vec2 offset = clamp(filter_tap(tap) * radius, -place.xy, 1.0 - place.xy);
        lit += texture(maps, vec4(place.xy + offset, layer, place.z + dot(slope, offset) - 0.025 * radius));
    }
    return lit / float(FILTER_TAPS);
}
#endif

#ifdef SOFT_LAMPS
uniform sampler2DArray u_lamp_depths;

// `ray` runs from the lamp, whose radius is `size`. Offsets are tangents of angles from the ray.
float lamp_penumbra(sampler2DArrayShadow maps, vec3 ray, vec3 axis, float layer, vec4 lens, vec3 normal, float size) {
    const float WIDEST = 0.35;
    float range = length(ray), texel = 2.0 * lens.x / float(textureSize(maps, 0).x);
    mat3 basis = basis_around(-ray / range);
    vec2 slope = depth_slope(normal * basis), found = vec2(0.0);
    float reach = min(3.0 * size / range, WIDEST);
    for (int tap = 0; tap < SEARCH_TAPS; tap++) {
        vec2 offset = search_tap(tap) * reach;
        vec3 on_surface = basis * vec3(offset, -1.0) * range / max(1.0 - dot(slope, offset), 0.5);
        vec4 place = lamp_place(on_surface, axis, layer, lens);
        float stored = textureLod(u_lamp_depths, place.xyw, 0.0).x, scale = 1.0 - lens.y / lens.z;
        float gap = (1.0 - stored * scale) / (1.0 - place.z * scale) - 1.0;  // Over the caster's distance.
        float radius = size * gap / range;
        if (gap > texel * (1.0 + length(slope)) && length(offset) < 2.0 * (radius + texel)) found += vec2(radius, 1.0);
    }
    float radius = min(found.x / max(found.y, 1.0), WIDEST), lit = 0.0;
    if (radius < 1.5 * texel) {
        vec4 place = lamp_place(ray, axis, layer, lens);
        return soft_shadow(maps, place.xyz, place.w);
    }
    for (int tap = 0; tap < FILTER_TAPS; tap++) {
        vec2 offset = filter_tap(tap) * radius;
        float depth = range * (1.0 - 0.1 * radius) / max(1.0 - dot(slope, offset), 0.5);
        lit += texture(maps, lamp_place(basis * vec3(offset, -1.0) * depth, axis, layer, lens).xywz);
    }
    return lit / float(FILTER_TAPS);
}
#endif
