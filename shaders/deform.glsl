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
uniform sampler2D u_palette;

// The three rows of a bone's matrix; or its rotation, dual part and scale.
mat3x4 bone(int first_bone, float joint) {
    int at = 3 * (first_bone + int(joint));
    return mat3x4(
        table_entry(u_palette, at), table_entry(u_palette, at + 1), table_entry(u_palette, at + 2));
}

mat3x4 weighted(mat3x4 next, float weight, mat3x4 heaviest) {
#ifdef DUAL_QUATERNIONS
    float turn = dot(next[0], heaviest[0]) < 0.0 ? -weight : weight;
    return mat3x4(next[0] * turn, next[1] * turn, next[2] * weight);
#else
    return next * weight;
#endif
}

// The rows of the matrix that takes this vertex to world space.
mat3x4 skin(int first_bone) {
    mat3x4 heaviest = bone(first_bone, a_joints.x);
    mat3x4 sum = heaviest * a_weights.x;
    for (int i = 1; i < min(INFLUENCES, 4); i++)
        sum += weighted(bone(first_bone, a_joints[i]), a_weights[i], heaviest);
#if INFLUENCES > 4
    for (int i = 0; i < INFLUENCES - 4; i++)
        sum += weighted(bone(first_bone, a_more_joints[i]), a_more_weights[i], heaviest);
#endif
#ifdef DUAL_QUATERNIONS
    // Kavan et al., "Geometric Skinning with Approximate Dual Quaternion Blending", 2008.
    vec4 q = sum[0] / length(sum[0]), dual = sum[1] / length(sum[0]);
    vec3 shift = 2.0 * (q.w * dual.xyz - dual.w * q.xyz + cross(q.xyz, dual.xyz));
    for (int row = 0; row < 3; row++) {
        vec3 axis = vec3(equal(ivec3(row), ivec3(0, 1, 2)));
        vec3 turned_back = axis + 2.0 * cross(q.xyz, cross(q.xyz, axis) - q.w * axis);
        heaviest[row] = vec4(turned_back * sum[2].xyz, shift[row]);
    }
    return heaviest;
#else
    return sum;
#endif
}
#endif
