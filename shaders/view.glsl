// Filled by render/viewpoint.py. Clip space is upside down: targets are stored top row first.
layout(std140) uniform View {
    mat4 u_to_clip;    // From world space less the eye, which keeps far scenes precise.
    vec3 u_eye;
    float time;        // World time, in seconds.
    vec3 u_right;
    float u_half_width;   // At a distance of 1, or at any if orthographic.
    vec3 u_up;
    float u_half_height;
    vec3 u_forward;
    float u_perspective;  // 1 or 0.
    vec2 u_pixel;         // One over the target's size.
    float u_exposure;
    vec2 u_shift;         // Of the view axis, in clip space.
};

// The clip-space position of a point in the world.
vec4 to_clip(vec3 position) { return u_to_clip * vec4(position - u_eye, 1.0); }

// How far light travels to the camera from this offset; negative behind an orthographic one.
float path_length(vec3 offset) { return mix(dot(offset, u_forward), length(offset), u_perspective); }

// The offset from the view axis of a place on the target, at a depth.
vec2 view_offset(vec2 uv, float depth) {
    vec2 extent = vec2(u_half_width, -u_half_height) * mix(1.0, depth, u_perspective);
    return (2.0 * uv - 1.0 - u_shift) * extent;
}

// Not of unit length. An orthographic camera would see one point of the sky; give it 45 degrees.
vec3 toward_sky(vec2 uv) {
    vec2 offset = view_offset(uv, 1.0) * mix(0.414 / u_half_height, 1.0, u_perspective);
    return u_forward + offset.x * u_right + offset.y * u_up;
}
