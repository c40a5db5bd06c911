// Environment.backdrop: BACKDROP is the number of its pictures.
uniform sampler2D u_backdrop0, u_backdrop1, u_backdrop2, u_backdrop3, u_backdrop4, u_backdrop5;

// `across` runs from -1 to 1, right and down; `pixel` is in the same measure.
vec3 picture(sampler2D image, vec2 across, float pixel) {
    float level = log2(0.5 * pixel * float(textureSize(image, 0).y));
    return textureLod(image, 0.5 + 0.5 * across, max(level - 0.5, 0.0)).rgb;
}

vec3 backdrop(vec2 uv, vec3 d, float pixel) {
#if BACKDROP == 1
    // It covers the view, keeping its shape.
    vec2 shown = 1.0 / (u_pixel * vec2(textureSize(u_backdrop0, 0)));
    shown /= max(shown.x, shown.y);
    return picture(u_backdrop0, (2.0 * uv - 1.0) * shown, 2.0 * u_pixel.y * shown.y);
#else
    d /= largest(abs(d));
    vec3 size = abs(d);
    if (size.x >= largest(size))
        return d.x > 0.0 ? picture(u_backdrop0, vec2(d.z, -d.y), pixel) : picture(u_backdrop1, -d.zy, pixel);
    if (size.y >= size.z)
        return d.y > 0.0 ? picture(u_backdrop2, vec2(d.x, -d.z), pixel) : picture(u_backdrop3, d.xz, pixel);
    return d.z < 0.0 ? picture(u_backdrop4, vec2(d.x, -d.y), pixel) : picture(u_backdrop5, -d.xy, pixel);
#endif
}
