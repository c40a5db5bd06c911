#include "table.glsl"

uniform sampler2D u_materials;

// Four of a material's numbers; model/material.py says which are where.
vec4 material_numbers(int row, int texel) { return table_entry(u_materials, row * 10 + texel); }
