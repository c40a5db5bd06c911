// Morphing and skinning, for every pass. model/deform.py is the CPU's twin.
#include "table.glsl"

#ifdef MORPHS
uniform sampler2D u_morphs;  // MORPHS texels for each vertex of each target.
uniform sampler2D u_morph_weights;
uniform int u_morph_count;
uniform int u_vertex_count;

void morph(int first_weight, inout vec3 position, inout vec3 normal, inout vec3 tangent) {
    for (int target = 0; target < u_morph_count; target++) {
        float weight = table_entry(u_morph_weights, first_weight + target).x;
        if (weight == 0.0) continue;
        int at = (target * u_vertex_count + gl_VertexID) * MORPHS;
        position += weight * table_entry(u_morphs, at).xyz;
#if MORPHS > 1
        normal += weight * table_entry(u_morphs, at + 1).xyz;
#endif
#if MORPHS > 2
        tangent += weight * table_entry(u_morphs, at + 2).xyz;
#endif
    }
}
#endif

#ifdef INFLUENCES
layout(location = 6) in vec4 a_joints;  // Heaviest first.
layout(location = 7) in vec4 a_weights;
#if INFLUENCES > 4
layout(location = 8) in vec4 a_more_joints;
layout(location = 9) in vec4 a_more_weights;
#endif
#ifdef LINEAR_SHARE
layout(location = 10) in float a_linear_share;
#endif
uniform sampler2D u_palette;

// The three rows of a bone's matrix; or its rotation, dual part and scale.
mat3x4 bone(int first_bone, float joint) {
    int at = 3 * (first_bone + int(joint));
    return mat3x4(
        table_entry(u_palette, at), table_entry(u_palette, at + 1), table_entry(u_palette, at + 2));
}

#ifdef DUAL_QUATERNIONS
// Kavan et al., "Geometric Skinning with Approximate Dual Quaternion Blending", 2008.
mat3x4 matrix_rows(mat3x4 parts) {
    vec4 q = parts[0] / length(parts[0]), dual = parts[1] / length(parts[0]);
    vec3 shift = 2.0 * (q.w * dual.xyz - dual.w * q.xyz + cross(q.xyz, dual.xyz));
    mat3x4 rows;
    for (int row = 0; row < 3; row++) {
        vec3 axis = vec3(equal(ivec3(row), ivec3(0, 1, 2)));
        vec3 turned_back = axis + 2.0 * cross(q.xyz, cross(q.xyz, axis) - q.w * axis);
        rows[row] = vec4(turned_back * parts[2].xyz, shift[row]);
    }
    return rows;
}
#endif

void add_bone(mat3x4 next, float weight, mat3x4 heaviest, inout mat3x4 linear, inout mat3x4 dual) {
#ifndef DUAL_QUATERNIONS
    linear += next * weight;
#else
    float turn = dot(next[0], heaviest[0]) < 0.0 ? -weight : weight;
    dual += mat3x4(next[0] * turn, next[1] * turn, next[2] * weight);
#ifdef LINEAR_SHARE
    linear += matrix_rows(next) * weight;
#endif
#endif
}

// The rows of the matrix that takes this vertex to world space.
mat3x4 skin(int first_bone) {
    mat3x4 heaviest = bone(first_bone, a_joints.x), linear = mat3x4(0.0), dual = mat3x4(0.0);
    add_bone(heaviest, a_weights.x, heaviest, linear, dual);
    for (int i = 1; i < min(INFLUENCES, 4); i++)
        add_bone(bone(first_bone, a_joints[i]), a_weights[i], heaviest, linear, dual);
#if INFLUENCES > 4
    for (int i = 0; i < INFLUENCES - 4; i++)
        add_bone(bone(first_bone, a_more_joints[i]), a_more_weights[i], heaviest, linear, dual);
#endif
#if defined(LINEAR_SHARE)
    return linear * a_linear_share + matrix_rows(dual) * (1.0 - a_linear_share);
#elif defined(DUAL_QUATERNIONS)
    return matrix_rows(dual);
#else
    return linear;
#endif
}
#endif
