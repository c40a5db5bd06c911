// As screen.vert. Directions are linear across the picture, so no pixel need work its own out.
#include "common.glsl"
#include "view.glsl"
#include "lighting.glsl"

layout(location = 0) in vec2 a_corner;
out vec2 v_uv;
out vec3 v_toward;  // In the world, and not of unit length.
out vec3 v_within;  // The same in the environment's own space.

void main() {
    v_uv = 0.5 + 0.5 * a_corner;
    v_toward = toward_sky(v_uv);
    v_within = to_environment(v_toward);
    gl_Position = vec4(a_corner, 1.0, 1.0);
}
