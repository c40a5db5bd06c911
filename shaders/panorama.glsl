uniform sampler2D u_panorama;

vec3 panorama(vec3 d, float level) {
    vec2 uv = vec2(0.5 + atan(d.z, d.x) / (2.0 * PI), acos(clamp(d.y, -1.0, 1.0)) / PI);
    return textureLod(u_panorama, uv, level).rgb;
}
