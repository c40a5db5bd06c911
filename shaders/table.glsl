// Lists of texels, folded into rows of 4096.
ivec2 table_place(int index) { return ivec2(index & 4095, index >> 12); }
vec4 table_entry(sampler2D table, int index) { return texelFetch(table, table_place(index), 0); }
