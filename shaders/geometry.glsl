// The geometry pass's result.
uniform sampler2D u_geometry;

// Metres along the view axis; very large where nothing is drawn.
float scene_depth(vec2 uv) {
    vec2 geometry = textureLod(u_geometry, uv, 0.0).xy;
    return geometry.y > 0.0 ? geometry.x : 1e18;
}
