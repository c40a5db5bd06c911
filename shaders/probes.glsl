// Bounced and blocked light, from grids of probes. render/indirect/ fills them.
#ifdef PROBES
uniform usampler2D u_probes;  // Two texels a probe: see Field.texels.
// A column for each grid, finest first: its first node, from the eye, and one over its cell, which
// is 0 past the last; its shape, and its first probe.
uniform mat4 u_probe_places, u_probe_shapes;
uniform float u_probe_share;  // It fades in.

vec3 probe_faces[6];  // The light on +X, -X, +Y and so on.
vec2 probe_openness;  // The shares of sky above and below.
float probe_share;    // What no grid covers is lit by the environment alone.

vec4 bytes(uint word) { return vec4(ivec4(uvec4(word, word >> 8, word >> 16, word >> 24) & 255u)); }

float past_wall(uint wall, vec3 offset) {
    return dot(bytes(wall) - 127.0, vec4(offset / 127.0, -1.0 / 63.0));
}

// Adds a share of the eight probes around a place, which is in cells.
void add_probes(vec3 place, vec4 shape, float softness, vec3 normal, float share) {
    ivec3 corner = ivec3(place), size = ivec3(shape.xyz);
    int first = int(shape.w) + (corner.x * size.y + corner.y) * size.z + corner.z;
    vec3 part = place - vec3(corner);
    vec4 a = vec4(0.0), b = a, c = a, d = a, e = a;
    // Where walls hide every probe, a buried one counts least. Of the rest the dimmest has the say,
    // unless the cells are so large that it is only a recess which hides them.
    float total = 0.0, dim_first = softness < 5.0 ? 0.125 : 0.0;
    for (int i = 0; i < 8; i++) {
        ivec3 next = ivec3(i >> 2, i >> 1 & 1, i & 1);
        ivec2 at = table_place(2 * (first + (next.x * size.y + next.y) * size.z + next.z));
        uvec4 light = texelFetch(u_probes, at, 0), rest = texelFetch(u_probes, at + ivec2(1, 0), 0);
        vec3 offset = part - vec3(next), nearness = 1.001 - abs(offset);
        offset += 0.1 * normal;
        float past = max(past_wall(rest.y, offset), max(past_wall(rest.z, offset), past_wall(rest.w, offset)));
        vec4 last = bytes(rest.x);
        float hidden = square(saturate(past * softness)) * (32.0 + dim_first * (last.z - 144.0));
        float weight = nearness.x * nearness.y * nearness.z * exp2(-hidden - 30.0 * step(1.95, past));
        float scale = weight * exp2(last.z / 16.0 - 10.0);
        a += scale * bytes(light.x);
        b += scale * bytes(light.y);
        c += scale * bytes(light.z);
        d += scale * bytes(light.w);
        float below = floor(last.w / 16.0);
        e += vec4(scale * last.xy, weight * vec2(last.w - 16.0 * below, below));
        total += weight;
    }
    float unit_root = share / (255.0 * total);
    probe_faces[0] += unit_root * a.xyz;
    probe_faces[1] += unit_root * vec3(a.w, b.xy);
    probe_faces[2] += unit_root * vec3(b.zw, c.x);
    probe_faces[3] += unit_root * c.yzw;
    probe_faces[4] += unit_root * d.xyz;
    probe_faces[5] += unit_root * vec3(d.w, e.xy);
    probe_openness += e.zw * (share / (15.0 * total));
}

// How much say a grid has at a point: it fades out in its outermost cell.
float grid_share(vec4 grid, vec4 shape, vec3 offset) {
    vec3 place = (offset - grid.xyz) * grid.w;
    return saturate(-largest(max(-place, place - shape.xyz + 1.001)));
}

// Before either kind of surroundings is asked for.
void read_probes(vec3 offset, vec3 normal) {
    for (int i = 0; i < 6; i++) probe_faces[i] = vec3(0.0);
    probe_openness = vec2(0.0);
    // The finest grid that holds the point, and the next that does.
    vec4 grid = vec4(0.0), shape = vec4(2.0, 2.0, 2.0, 0.0), next_grid = grid, next_shape = shape;
    float share = 0.0, next_share = 0.0;
    for (int i = 3; i >= 0; i--) {
        float own = grid_share(u_probe_places[i], u_probe_shapes[i], offset);
        if (own > 0.0) {
            next_grid = grid, next_shape = shape, next_share = share * (1.0 - own);
            grid = u_probe_places[i], shape = u_probe_shapes[i], share = own;
        }
    }
    probe_share = share + next_share;
    while (share > 0.0) {
        add_probes((offset - grid.xyz) * grid.w, shape, 1.0 / max(0.11 * grid.w, 0.1), normal, share / probe_share);
        grid = next_grid, shape = next_shape, share = next_share, next_share = 0.0;
    }
    for (int i = 0; i < 6; i++) probe_faces[i] *= probe_faces[i];
    probe_share *= u_probe_share;
}

vec3 probe_light(vec3 d) {
    vec3 shares = d * d / dot(d, d);
    return shares.x * (d.x < 0.0 ? probe_faces[1] : probe_faces[0])
        + shares.y * (d.y < 0.0 ? probe_faces[3] : probe_faces[2])
        + shares.z * (d.z < 0.0 ? probe_faces[5] : probe_faces[4]);
}

// What a white matt surface shows.
vec3 matt_surroundings(vec3 normal) {
    return mix(irradiance(normal), probe_light(normal), probe_share);
}

// What a GGX lobe gathers: the sky in the open, and elsewhere the blur that the probes have.
vec3 mirrored_surroundings(vec3 direction, float roughness) {
    float open = mix(probe_openness.y, probe_openness.x, smoothstep(-0.2, 0.1, direction.y));
    float enclosed = probe_share * (1.0 - smoothstep(0.45, 0.85, open));
    return mix(environment(direction, roughness), probe_light(direction), enclosed);
}
#else
#define matt_surroundings irradiance
#define mirrored_surroundings environment
#endif
