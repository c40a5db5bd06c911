#include "table.glsl"
#include "slots"

uniform sampler2D u_materials;

// Four of a material's numbers; the MATERIAL_ macros say which are where.
vec4 material_numbers(int row, int texel) {
    return table_entry(u_materials, row * MATERIAL_TEXELS + texel);
}
