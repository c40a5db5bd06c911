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

// A lookup moves this many texels off the surface, more where the light grazes it.
float lift(vec3 normal, vec3 to_light) {
    return 0.5 + sqrt(saturate(1.0 - square(dot(normal, to_light))));
}

#ifdef SHADOWED_SUNS
const int CASCADES = 4;
uniform sampler2DArrayShadow u_sun_shadows;

float cascade_shadow(vec3 point, vec3 offset, vec4 cascade, float layer) {
    vec3 local = (point - cascade.xyz) * cascade.w + offset;
    float lit = soft_shadow(u_sun_shadows, 0.5 + local * vec3(0.5, -0.5, -0.5), layer);
    return max(abs(local.x), abs(local.y)) < 1.0 ? lit : 1.0;
}

float sun_shadow(int sun, vec3 to_sun, float first_layer, float last, vec3 normal) {
    mat3 basis = basis_around(to_sun);
    vec3 point = v_offset * basis;
    float texel = 2.0 / float(textureSize(u_sun_shadows, 0).x);
    vec3 offset = normal * basis * texel * lift(normal, to_sun);
    vec4 cascade = u_cascades[4 * sun + CASCADES - 1];  // Slots past the last cascade repeat it.
    // The finest cascade that holds the point, fading into the next near its edge.
    vec4 next = cascade;
    float layer = last, next_layer = last, share = 1.0;
    for (int i = CASCADES - 2; i >= 0; i--) {
        vec4 finer = u_cascades[4 * sun + i];
        float margin = 0.99 - largest(abs(point - finer.xyz)) * finer.w;
        if (margin > 0.0 && float(i) < last) {
            next = cascade;
            next_layer = layer;
            cascade = finer;
            layer = float(i);
            share = min(margin / 0.15, 1.0);
        }
    }
    float lit = 0.0, left = 1.0;
    do {
        lit += share * cascade_shadow(point, offset, cascade, first_layer + layer);
        share = left -= share;
        cascade = next;
        layer = next_layer;
    } while (left > 0.0);
    return lit;
}
#endif

#ifdef LAMP_SHADOWS
uniform sampler2DArrayShadow u_lamp_shadows;

// `lens` is the tangent of half the view, near, far, and 1 if the lamp has a cube of six maps.
float lamp_shadow(vec3 to_lamp, vec3 axis, float layer, vec4 lens, vec3 normal) {
    float range = length(to_lamp);
    float texel = 2.0 * lens.x * range / float(textureSize(u_lamp_shadows, 0).x);
    vec3 ray = normal * texel * lift(normal, to_lamp / range) - to_lamp;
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
    vec2 place = 0.5 + local.xy * vec2(0.5, -0.5) / (depth * lens.x);
    float stored = lens.z * (depth - lens.y) / (depth * (lens.z - lens.y));
    return soft_shadow(u_lamp_shadows, vec3(place, min(stored, 1.0)), layer);
}
#endif
