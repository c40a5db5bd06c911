// What shows beyond an Atmosphere. render/daylight.py sets these.
uniform vec4 u_disc;  // The sun's light, and its radius in radians.
uniform mat3 u_to_stars;
uniform float u_stars;

vec4 random_numbers(uvec3 cell) {
    // Jarzynski and Olano, "Hash Functions for GPU Rendering", 2020.
    uvec4 v = uvec4(cell, 7u) * 1664525u + 1013904223u;
    for (int i = 0; i < 2; i++) {
        v.x += v.y * v.w, v.y += v.z * v.x, v.z += v.x * v.y, v.w += v.y * v.z;
        v ^= v >> 16;
    }
    return vec4(v >> 8) / 16777216.0;
}

// One star in each cell of a grid on a cube's faces. `pixel` is in radians.
vec3 stars(vec3 d, float pixel) {
    const float CELLS = 36.0;
    vec3 size = abs(d);
    int axis = size.x >= largest(size) ? 0 : size.y >= size.z ? 1 : 2;
    vec3 turned = axis == 0 ? d.yzx : axis == 1 ? d.zxy : d;
    vec2 cell = floor((turned.xy / abs(turned.z) + 1.0) * CELLS);
    vec4 random = random_numbers(uvec3(cell, 2 * axis + int(turned.z < 0.0)));
    vec3 star = normalize(vec3((cell + 0.2 + 0.6 * random.xy) / CELLS - 1.0, sign(turned.z)));
    // Cells near a corner are smaller, so fewer of them have one; a band of the sky has the most.
    float crowding = 0.45 + 0.55 * exp(-14.0 * square(dot(d, vec3(0.6, 0.64, 0.48))));
    float rank = random.z / (crowding * pow(abs(star.z), 3.0));
    float radius = clamp(0.6 * pixel, 0.0004, 0.003);
    float spot = exp(-dot(turned - star, turned - star) / square(radius)) * min(0.0012 / radius, 1.0);
    vec3 color = mix(vec3(1.0, 0.8, 0.6), vec3(0.65, 0.8, 1.0), random.w);
    return color * spot * step(rank, 1.0) * 0.05 / (rank + 0.015);
}

vec3 heavens(vec3 d, float pixel) {
    float off_centre = length(d - u_daylight.xyz);
    float disc = saturate((u_disc.w - off_centre) / pixel + 0.5) * step(1e-9, u_disc.w);
    // Far dimmer than life, which would turn every sunset's disc white and flood the bloom.
    vec3 light = u_disc.rgb * 16.0 * disc * saturate(d.y / pixel + 0.5);
    if (u_stars > 0.0) light += stars(normalize(u_to_stars * d), pixel) * u_stars * smoothstep(0.0, 0.25, d.y);
    return light;
}
