// The one vertex shader for meshes: colour, shadow and id passes all use it.
#define VARYING out
#include "common.glsl"
#include "view.glsl"
#include "material.glsl"
#include "varyings.glsl"
#include "deform.glsl"

layout(location = 0) in vec3 a_position;
layout(location = 1) in vec3 a_normal;
layout(location = 2) in vec4 a_tangent;
layout(location = 3) in vec2 a_uv;
layout(location = 4) in vec2 a_uv2;
layout(location = 5) in vec4 a_color;
layout(location = 11) in vec4 a_custom;
#ifdef POOLED
layout(location = 6) in float a_mesh;  // Its place in this table of instances.
uniform sampler2D u_instances;
vec4 a_world_x, a_world_y, a_world_z, a_instance;
#else
layout(location = 12) in vec4 a_world_x;  // The rows of the world matrix.
layout(location = 13) in vec4 a_world_y;
layout(location = 14) in vec4 a_world_z;
layout(location = 15) in vec4 a_instance;  // Material row, tree row, first bone, first weight.
#endif

// In the mesh's own space, after morphing and before skinning.
struct Vertex {
    vec3 position;
    vec3 normal;
    vec2 uv;
    vec4 color;
    vec3 origin;  // The entity's world position; for reading only.
    vec3 tangent;
    vec3 bitangent;  // For reading only.
    vec4 custom;
};

#include "user"

void main() {
#ifdef POOLED
    int at = 4 * int(a_mesh);
    a_world_x = table_entry(u_instances, at), a_world_y = table_entry(u_instances, at + 1);
    a_world_z = table_entry(u_instances, at + 2), a_instance = table_entry(u_instances, at + 3);
#endif
    Vertex v = Vertex(a_position, a_normal, a_uv, vec4(1.0),
                      vec3(a_world_x.w, a_world_y.w, a_world_z.w), a_tangent.xyz, vec3(0.0), vec4(0.0));
#ifdef CUSTOM_ARRAY
    v.custom = a_custom;
#endif
#ifdef COLORS
    v.color = a_color;
#endif
#ifdef MORPHS
    morph(int(a_instance.w), v.position, v.normal, v.tangent);
#endif
#ifdef USER_VERTEX
    v.bitangent = cross(v.normal, v.tangent) * a_tangent.w;
    vertex(v);
#endif
#ifdef CUSTOM
    v_custom = v.custom;
#endif
#ifdef INFLUENCES
    mat3x4 world = skin(int(a_instance.z));
#else
    mat3x4 world = mat3x4(a_world_x, a_world_y, a_world_z);
#endif
    mat3 linear = mat3(world);  // Transposed, so vectors go on its left.
    v_offset = v.position * linear + (vec3(world[0].w, world[1].w, world[2].w) - u_eye);

#ifdef NORMALS
    // The cofactor matrix is the inverse transpose times the determinant, and always exists.
    mat3 cofactor = mat3(
        cross(linear[1], linear[2]), cross(linear[2], linear[0]), cross(linear[0], linear[1]));
    float handedness = dot(linear[0], cofactor[0]) < 0.0 ? -1.0 : 1.0;
    v_normal = unit(v.normal * cofactor) * handedness;
#endif
#ifdef TANGENTS
    v_tangent = vec4(unit(v.tangent * linear), a_tangent.w * handedness);
#endif
#ifdef FRAME_LINES
    // a_uv2.x is 1 at a line's far end, and the colour says which axis of the frame it shows.
    mat3 frame = mat3(v_tangent.xyz, cross(v_normal, v_tangent.xyz) * v_tangent.w, v_normal);
    float depth = mix(1.0, dot(v_offset, u_forward), u_perspective);
    v_offset += frame * a_color.rgb * a_uv2.x * 0.05 * u_half_height * depth;
#endif
#ifdef TRANSMISSION
    v_scale = (length(linear[0]) + length(linear[1]) + length(linear[2])) / 3.0;
#endif
#ifdef UVS
    v_uv = v.uv;
#ifdef CENTROID
    v_inner_uv = vec3(v.uv, step(0.0, a_instance.y));  // A plain 1 would be optimised away.
#endif
#endif
#ifdef UVS2
    v_uv2 = a_uv2;
#endif
#if defined(COLORS) || defined(USER_VERTEX)
    v_tint = v.color;
#endif
    v_rows = a_instance.xy;
    vec4 color = material_numbers(int(a_instance.x), 0), finish = material_numbers(int(a_instance.x), 1);
    v_paint = vec4(color.rgb, round(1023.0 * finish.x) + 0.5 * finish.y);
    v_shares = vec3(color.a, finish.zw);
    gl_Position = u_to_clip * vec4(v_offset, 1.0);
#ifdef POINTS
#define numbers(texel) material_numbers(int(a_instance.x), texel)
    gl_PointSize = MATERIAL_POINT_SIZE;
#endif
}
