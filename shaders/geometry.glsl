// The geometry pass's result.
uniform usampler2D u_geometry;

// Metres along the view axis; very large where nothing is drawn.
float scene_depth(vec2 uv) {
    uvec2 geometry = textureLod(u_geometry, uv, 0.0).xy;
    return geometry.y > 0u ? uintBitsToFloat(geometry.x) : 1e18;
}
