// VARYING is `out` in the vertex stage and `in` in the fragment stage.
VARYING vec3 v_offset;  // From the eye, in world space.
// Each varying costs every triangle, and a plain material reads only the first of these two.
flat VARYING vec4 v_paint;   // The colour; then 1023 times metallic, rounded, plus half the roughness.
flat VARYING vec3 v_shares;  // Alpha, normal scale, occlusion strength.
flat VARYING vec2 v_rows;    // In the material table and in the world's tree.
#ifdef TRANSMISSION
flat VARYING float v_scale;  // Of the mesh, since a thickness is in its units.
#endif
#ifdef NORMALS
VARYING vec3 v_normal;
#endif
#ifdef TANGENTS
VARYING vec4 v_tangent;
#endif
#ifdef UVS
VARYING vec2 v_uv;
#endif
#ifdef UVS2
VARYING vec2 v_uv2;
#endif
#if defined(CENTROID) && defined(UVS)
// Never outside the triangle, and so never in an atlas's next tile. Its z is 1, to divide by: llvmpipe
// corrects it for the perspective at the pixel's centre.
centroid VARYING vec3 v_inner_uv;
#endif
#ifdef CUSTOM
VARYING vec4 v_custom;
#endif
#if defined(COLORS) || defined(USER_VERTEX)
VARYING vec4 v_tint;
#endif
