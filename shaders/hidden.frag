// A pixel for each box: 1 if it lies wholly behind the depths of farthest.frag, and 0 if it may not.
#include "common.glsl"
#include "view.glsl"
#include "table.glsl"

layout(location = 0) out vec4 o_hidden;
uniform sampler2D u_boxes;  // The three rows of each one's matrix, then its half sizes.
uniform usampler2D u_fine, u_coarse;
uniform int u_count;
uniform int u_fine_span, u_coarse_span;  // In pixels, and in fine squares.
uniform float u_margin;  // Around each box, for each metre of its distance.

// The box is where three slabs meet. For each: its normal in view space, and its two faces.
vec3 across, upward, ahead, low, high;

// Whether any ray through these pixels can meet the box before the depth that is stored for them.
bool peeks(usampler2D farthest, ivec2 square, int span) {
    vec2 middle = view_offset((vec2(square) + 0.5) * float(span) * u_pixel, 1.0);
    vec2 spread = vec2(u_half_width, u_half_height) * float(span) * u_pixel;
    vec3 lean = across * middle.x + upward * middle.y;
    vec3 slack = abs(across) * spread.x + abs(upward) * spread.y;
    // At a depth t, some ray must be past each low face and short of each high one: rate * t >= gap.
    vec3 rise = ahead + (lean + slack) * u_perspective, fall = -ahead - (lean - slack) * u_perspective;
    vec3 below = low - (lean + slack) * (1.0 - u_perspective);
    vec3 above = (lean - slack) * (1.0 - u_perspective) - high;
    bvec3 rising = greaterThan(rise, vec3(0.0)), falling = greaterThan(fall, vec3(0.0));
    below /= mix(min(rise, -1e-12), max(rise, 1e-12), rising);
    above /= mix(min(fall, -1e-12), max(fall, 1e-12), falling);
    float enter = largest(max(mix(vec3(-1e30), below, rising), mix(vec3(-1e30), above, falling)));
    float leave = -largest(-min(mix(below, vec3(1e30), rising), mix(above, vec3(1e30), falling)));
    float depth = uintBitsToFloat(texelFetch(farthest, square, 0).x);
    return max(enter, -1e30 * (1.0 - u_perspective)) <= min(leave, depth);
}

bool may_show(int box) {
    mat3x4 rows = mat3x4(
        table_entry(u_boxes, 4 * box), table_entry(u_boxes, 4 * box + 1), table_entry(u_boxes, 4 * box + 2));
    vec3 halves = table_entry(u_boxes, 4 * box + 3).xyz;
    mat3 to_view = transpose(mat3(u_right, u_up, u_forward)), axes = to_view * transpose(mat3(rows));
    vec3 centre = to_view * (vec3(rows[0].w, rows[1].w, rows[2].w) - u_eye);
    float rounding = (1e-4 + u_margin) * length(centre) + 1e-6 * length(u_eye);

    mat3 units = mat3(unit(axes[0]), unit(axes[1]), unit(axes[2]));
    mat3 normals = transpose(mat3(
        unit(cross(units[1], units[2])), unit(cross(units[2], units[0])), unit(cross(units[0], units[1]))));
    mat3 reach = normals * axes;
    vec3 thickness = mat3(abs(reach[0]), abs(reach[1]), abs(reach[2])) * halves + rounding;
    across = normals[0], upward = normals[1], ahead = normals[2];
    low = normals * centre - thickness, high = normals * centre + thickness;

    // The squares that it can touch: all of them, if it reaches behind the eye.
    vec3 size = mat3(abs(axes[0]), abs(axes[1]), abs(axes[2])) * halves + rounding;
    vec2 depths = mix(vec2(1.0), max(centre.z + vec2(-size.z, size.z), 1e-12), u_perspective);
    vec2 half_view = vec2(u_half_width, u_half_height), middle = vec2(centre.x, -centre.y);
    vec2 least = min((middle - size.xy) / depths.x, (middle - size.xy) / depths.y) / half_view + u_shift;
    vec2 most = max((middle + size.xy) / depths.x, (middle + size.xy) / depths.y) / half_view + u_shift;
    vec2 squares = 0.5 / (u_pixel * float(u_fine_span));
    ivec2 first = ivec2((clamp(least, -1.0, 1.0) + 1.0) * squares);
    ivec2 last = min(ivec2((clamp(most, -1.0, 1.0) + 1.0) * squares), textureSize(u_fine, 0) - 1);

    ivec2 from = first / u_coarse_span, to = last / u_coarse_span;
    for (int y = from.y; y <= to.y; y++) {
        for (int x = from.x; x <= to.x; x++) {
            if (!peeks(u_coarse, ivec2(x, y), u_fine_span * u_coarse_span)) continue;
            ivec2 a = max(ivec2(x, y) * u_coarse_span, first);
            ivec2 b = min((ivec2(x, y) + 1) * u_coarse_span - 1, last);
            for (int v = a.y; v <= b.y; v++)
                for (int u = a.x; u <= b.x; u++)
                    if (peeks(u_fine, ivec2(u, v), u_fine_span)) return true;
        }
    }
    return false;
}

void main() {
    int box = int(gl_FragCoord.y) * 512 + int(gl_FragCoord.x);
    bool shows = box < u_count && may_show(box);
#ifdef COUNTED  // By a query, which counts the fragments that are left.
    if (!shows) discard;
#endif
    o_hidden = vec4(shows ? 0.0 : 1.0);
}
