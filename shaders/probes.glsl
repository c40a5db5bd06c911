// Bounced and blocked light, from as many grids of probes as PROBES says. render/indirect/ fills them.
#ifdef PROBES
uniform usampler2D u_probes;  // Two texels a probe: see Field.texels.
// A column for each grid, finest first: its first node, from the eye, and one over its cell, which
// is 0 past the last; its shape, and its first probe.
uniform mat4 u_probe_places, u_probe_shapes;
uniform vec3 u_probe_sky[6];  // What a probe in the open would have.
uniform float u_probe_share;  // It fades in.

// The light on +X, -X, +Y and so on, as 18 numbers; then the shares of sky above and below.
vec4 probe_a, probe_b, probe_c, probe_d, probe_e;
float probe_weight;
float probe_share;  // What no grid covers is lit by the environment alone.

vec4 bytes(uint word) { return vec4(ivec4(uvec4(word, word >> 8, word >> 16, word >> 24) & 255u)); }

// Straight between whole powers, which is quicker than exp2.
float rough_exp2(float x) { return intBitsToFloat(int((x + 127.0) * 8388608.0)); }

// `part` and `lifted` are the point, in cells from the probe; the second is off the surface.
void add_probe(int index, vec3 part, vec3 lifted, float softness) {
    ivec2 at = table_place(2 * index);
    uvec4 light = texelFetch(u_probes, at, 0), rest = texelFetch(u_probes, at + ivec2(1, 0), 0);
    vec4 offset = vec4(lifted / 127.0, -1.0 / 63.0), last = bytes(rest.x);
    vec3 walls = offset * mat3x4(bytes(rest.y), bytes(rest.z), bytes(rest.w));
    float past = largest(walls) - dot(offset, vec4(127.0));
    // Where walls hide every probe, a buried one counts least. Of the rest the dimmest has the say,
    // unless the cells are so large that it is only a recess which hides them.
    float dim_first = softness < 5.0 ? 0.125 : 0.0;
    float hidden = square(saturate(past * softness)) * (32.0 + dim_first * (last.z - 144.0));
    vec3 nearness = 1.001 - abs(part);
    float weight = nearness.x * nearness.y * nearness.z * rough_exp2(past > 1.95 ? -70.0 : -hidden);
    float scale = weight * rough_exp2(last.z / 16.0 - 10.0), below = floor(last.w / 16.0);
    probe_a += scale * bytes(light.x);
    probe_b += scale * bytes(light.y);
    probe_c += scale * bytes(light.z);
    probe_d += scale * bytes(light.w);
    probe_e += vec4(scale * last.xy, weight * vec2(last.w - 16.0 * below, below));
    probe_weight += weight;
}

// A point as one grid has it, in cells.
struct Place {
    vec3 cells;
    vec3 lift;  // Off the surface, for the test against walls.
    vec4 shape;
    float softness;
};

// Of the eight probes around a place, the two whose x and y in the grid are odd or even as asked.
void add_pair(Place p, vec2 odd) {
    vec3 node = vec3(2.0 * floor(0.5 * (p.cells.xy + 1.0 - odd)) + odd, floor(p.cells.z));
    int index = int(p.shape.w + (node.x * p.shape.y + node.y) * p.shape.z + node.z);
    vec3 part = p.cells - node, next = part - vec3(0.0, 0.0, 1.0);
    add_probe(index, part, part + p.lift, p.softness);
    add_probe(index + 1, next, next + p.lift, p.softness);
}

// How many cells a point is inside a grid.
float room_in(vec4 grid, vec4 shape, vec3 point) {
    vec3 cells = (point - grid.xyz) * grid.w;
    return -largest(max(-cells, cells - shape.xyz + 1.001));
}

// The light varies slowly, so the four pixels that are shaded together find it once, at their middle:
// each reads two of the eight probes, and derivatives pass the sums round (Penner, "Shader
// Amortization using Pixel Quad Message Passing", 2011). That needs derivatives that are exact.
#ifdef FINE_DERIVATIVES
vec2 odd_pixel() { return vec2(ivec2(gl_FragCoord.xy) & 1); }

vec4 quad_mean(vec4 v) {
    vec2 odd = odd_pixel(), to_middle = (0.5 - odd) * vec2(dFdxFine(odd.x), dFdyFine(odd.y));
    v += dFdxFine(v) * to_middle.x;
    return v + dFdyFine(v) * to_middle.y;
}

void add_cell(Place p) { add_pair(p, odd_pixel()); }
#else
vec4 quad_mean(vec4 v) { return v; }

void add_cell(Place p) {
    for (int i = 0; i < 4; i++) add_pair(p, vec2(i & 1, i >> 1));
}
#endif

// Before any pixel is discarded, and before either kind of surroundings is asked for.
void read_probes(vec3 offset, vec3 normal) {
    // At an edge, that middle can be off the surface and behind a wall. Nearer the eye it is not.
    float depth = dot(offset, u_forward), scale = mix(1.0, depth, u_perspective);
    vec3 ray = mix(u_forward, offset / scale, u_perspective);
    vec3 point = quad_mean(vec4(offset - ray * min(0.5 * fwidth(depth), 0.25 * abs(depth)), 0.0)).xyz;
    // The finest grid that holds it. Each has the next one's light at its sides.
    vec4 grid = vec4(0.0), shape = vec4(2.0, 2.0, 2.0, 0.0);
    probe_share = 0.0;
    for (int i = PROBES - 1; i >= 0; i--) {
        float room = room_in(u_probe_places[i], u_probe_shapes[i], point);
        if (room > 0.0) grid = u_probe_places[i], shape = u_probe_shapes[i];
        probe_share = max(probe_share, min(room, 1.0) * u_probe_share);
    }
    float back = min(8.0 * scale * u_half_height * u_pixel.y * grid.w, 0.4);
    // A probe fades over 11 cm past a wall. Lifted by half that, a point has none from behind a sheet.
    float fading = clamp(0.11 * grid.w, 0.1, 0.55);
    vec3 lift = quad_mean(vec4(max(0.5 * fading, 0.1) * normal - back * ray, 0.0)).xyz;
    probe_a = probe_b = probe_c = probe_d = probe_e = vec4(0.0);
    probe_weight = 0.0;
    add_cell(Place((point - grid.xyz) * grid.w, lift, shape, 1.0 / fading));
    float unit_root = 1.0 / (255.0 * quad_mean(vec4(probe_weight)).x);
    probe_a = quad_mean(probe_a) * unit_root, probe_a *= probe_a;
    probe_b = quad_mean(probe_b) * unit_root, probe_b *= probe_b;
    probe_c = quad_mean(probe_c) * unit_root, probe_c *= probe_c;
    probe_d = quad_mean(probe_d) * unit_root, probe_d *= probe_d;
    probe_e = quad_mean(probe_e) * unit_root, probe_e *= vec4(probe_e.xy, 17.0, 17.0);
}

vec3 blend_faces(vec3 d, vec3 right, vec3 left, vec3 up, vec3 down, vec3 back, vec3 front) {
    vec3 shares = d * d / dot(d, d);
    return shares.x * (d.x < 0.0 ? left : right) + shares.y * (d.y < 0.0 ? down : up)
        + shares.z * (d.z < 0.0 ? front : back);
}

// The light from one way, given what it would be in the open. The probes have only a blur of it:
// where some sky shows, the sky's finer detail is added, as far as its light arrives. There a mirror
// drops the rest of the blur, most of which has bounced off itself.
vec3 surroundings(vec3 d, vec3 sky, bool mirrored) {
    vec3 blur = blend_faces(d, probe_a.xyz, vec3(probe_a.w, probe_b.xy), vec3(probe_b.zw, probe_c.x),
                            probe_c.yzw, probe_d.xyz, vec3(probe_d.w, probe_e.xy));
    vec3 sky_blur = blend_faces(d, u_probe_sky[0], u_probe_sky[1], u_probe_sky[2], u_probe_sky[3],
                                u_probe_sky[4], u_probe_sky[5]);
    float open = mix(probe_e.w, probe_e.z, saturate(3.0 * d.y + 0.7));
    vec3 arriving = min(blur / max(sky_blur, 1e-9), 1.0);
    vec3 detail = arriving * sky - (mirrored ? blur : arriving * sky_blur);
    return mix(sky, blur + saturate(3.5 * open - 0.35) * detail, probe_share);
}

// What a white matt surface shows, and what a GGX lobe gathers.
vec3 matt_surroundings(vec3 normal) { return surroundings(normal, irradiance(normal), false); }

vec3 mirrored_surroundings(vec3 d, float roughness) {
    return surroundings(d, environment(d, roughness), true);
}
#else
#define matt_surroundings irradiance
#define mirrored_surroundings environment
#endif
