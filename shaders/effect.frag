// A user's full-screen effect. Colours are linear and tone-mapped, with premultiplied alpha.
#include "common.glsl"
#include "view.glsl"
#include "geometry.glsl"

in vec2 v_uv;
layout(location = 0) out vec4 o_color;
uniform sampler2D u_source;

vec4 scene_color(vec2 uv) { return textureLod(u_source, uv, 0.0); }
vec2 pixel_size() { return u_pixel; }

#include "user"

void main() { o_color = effect(v_uv); }
