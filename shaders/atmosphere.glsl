// The sky of a sun's Atmosphere, from the table that render/atmosphere.py describes.
uniform sampler2D u_atmosphere;

vec3 sky_layer(vec2 place, float layer) {
    const vec2 SIZE = vec2(25.0, 48.0);
    vec2 texel = vec2(0.5 + place.x * (SIZE.x - 1.0), clamp(place.y * SIZE.y, 0.5, SIZE.y - 0.5));
    return textureLod(u_atmosphere, (texel / SIZE + vec2(0.0, layer)) / vec2(1.0, 6.0), 0.0).rgb;
}

// As a GGX lobe gathers it. The sun's disc is left out: its Light stands for it.
vec3 atmosphere(vec3 d, float roughness) {
    const float BLURS = 4.0, FORWARD = 0.8;
    float elevation = asin(clamp(d.y, -1.0, 1.0)) * 2.0 / PI;
    vec2 place = vec2(turn_from_sun(d), 0.5 + 0.5 * sign(elevation) * sqrt(abs(elevation)));
    float level = roughness * BLURS, lower = min(floor(level), BLURS - 1.0);
    vec3 sharper = sky_layer(place, 1.0 + lower);
    if (lower == 0.0) {
        float spread = 1.0 + FORWARD * (FORWARD - 2.0 * dot(d, u_daylight.xyz));
        sharper += sky_layer(place, 0.0) * (1.0 - FORWARD * FORWARD) / (4.0 * PI * spread * sqrt(spread));
    }
    return mix(sharper, sky_layer(place, 2.0 + lower), level - lower);
}
