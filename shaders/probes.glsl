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

// Straight between whole powers, which is quicker than exp2.
float rough_exp2(float x) { return intBitsToFloat(int((x + 127.0) * 8388608.0)); }

// A point's place among the probes of one grid, and the sums over those read so far.
struct Cell {
    int first;
    ivec3 strides;
    vec3 part, lifted;  // In cells, from the first probe; the second is off the surface.
    float softness, dim_first;
    vec4 a, b, c, d, e;
    float total;
};

void add_probe(inout Cell s, ivec3 next) {
    ivec2 at = table_place(s.first + next.x * s.strides.x + next.y * s.strides.y + next.z * 2);
    uvec4 light = texelFetch(u_probes, at, 0), rest = texelFetch(u_probes, at + ivec2(1, 0), 0);
    vec4 offset = vec4((s.lifted - vec3(next)) / 127.0, -1.0 / 63.0), last = bytes(rest.x);
    vec3 walls = offset * mat3x4(bytes(rest.y), bytes(rest.z), bytes(rest.w));
    float past = largest(walls) - dot(offset, vec4(127.0));
    // Where walls hide every probe, a buried one counts least. Of the rest the dimmest has the say,
    // unless the cells are so large that it is only a recess which hides them.
    float hidden = square(saturate(past * s.softness)) * (32.0 + s.dim_first * (last.z - 144.0));
    vec3 nearness = 1.001 - abs(s.part - vec3(next));
    float weight = nearness.x * nearness.y * nearness.z * rough_exp2(past > 1.95 ? -70.0 : -hidden);
    float scale = weight * rough_exp2(last.z / 16.0 - 10.0), below = floor(last.w / 16.0);
    s.a += scale * bytes(light.x);
    s.b += scale * bytes(light.y);
    s.c += scale * bytes(light.z);
    s.d += scale * bytes(light.w);
    s.e += vec4(scale * last.xy, weight * vec2(last.w - 16.0 * below, below));
    s.total += weight;
}

// Adds a share of the eight probes around a place, which is in cells.
void add_probes(vec3 place, vec4 shape, float softness, vec3 normal, float share) {
    ivec3 corner = ivec3(place), strides = 2 * ivec3(shape.y * shape.z, shape.z, 1);
    int first = 2 * int(shape.w) + corner.x * strides.x + corner.y * strides.y + corner.z * 2;
    vec3 part = place - vec3(corner);
    vec4 zero = vec4(0.0);
    Cell s = Cell(first, strides, part, part + 0.1 * normal, softness, softness < 5.0 ? 0.125 : 0.0,
                  zero, zero, zero, zero, zero, 0.0);
    // Drivers do not all unroll a loop this large.
    add_probe(s, ivec3(0, 0, 0));
    add_probe(s, ivec3(0, 0, 1));
    add_probe(s, ivec3(0, 1, 0));
    add_probe(s, ivec3(0, 1, 1));
    add_probe(s, ivec3(1, 0, 0));
    add_probe(s, ivec3(1, 0, 1));
    add_probe(s, ivec3(1, 1, 0));
    add_probe(s, ivec3(1, 1, 1));
    float unit_root = share / (255.0 * s.total);
    probe_faces[0] += unit_root * s.a.xyz;
    probe_faces[1] += unit_root * vec3(s.a.w, s.b.xy);
    probe_faces[2] += unit_root * vec3(s.b.zw, s.c.x);
    probe_faces[3] += unit_root * s.c.yzw;
    probe_faces[4] += unit_root * s.d.xyz;
    probe_faces[5] += unit_root * vec3(s.d.w, s.e.xy);
    probe_openness += s.e.zw * (share / (15.0 * s.total));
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
    while (share > 0.0) {  // Zink miscompiles this as a do-while.
        float softness = 1.0 / max(0.11 * grid.w, 0.1), part = share / max(probe_share, 1e-9);
        add_probes((offset - grid.xyz) * grid.w, shape, softness, normal, part);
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
