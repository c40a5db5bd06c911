// Colours what is near a mesh of u_geometry but not on one, at the depth of that mesh.
#include "output.glsl"
#include "geometry.glsl"

uniform vec4 color;
uniform float width;  // In pixels.
in vec2 v_uv;

void main() {
    if (scene_depth(v_uv) < 1e17) discard;
    // Rings from the outside in, until one meets nothing nearer. The last pixel is partly covered.
    float nearest = 1e18, cover = 0.0;
    for (float radius = width; radius > 0.5; radius -= max(1.0, 0.3 * width)) {
        for (int i = 0; i < 12; i++) {
            float angle = 0.5236 * float(i) + radius;
            float depth = scene_depth(v_uv + radius * u_pixel * vec2(cos(angle), sin(angle)));
            nearest = min(nearest, depth);
            cover += depth < 1e17 ? (radius == width ? 0.4 : 1.0) : 0.0;
        }
        if (cover >= 1.0) break;
    }
    if (cover == 0.0) discard;
    vec4 clip = to_clip(u_eye + u_forward * nearest * 0.98);
    gl_FragDepth = 0.5 + 0.5 * clip.z / clip.w;
    write_color(color.rgb, color.rgb, color.a * min(cover, 1.0), 0.0);
}
