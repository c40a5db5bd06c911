// Everything that a material says about one point. Colours are linear, vectors in world space.
// Each X_MAP is an expression that samples a texture, written by render/variants.py.
struct Surface {
    vec3 position;
    vec3 view;  // Toward the eye.
    vec2 uv;
    vec3 color;
    float alpha;
    vec3 normal;
    float metallic;
    float roughness;
    float occlusion;
    vec3 emissive;
    vec3 specular;
    float specular_strength;
    float shininess;
    float ior;
    float clearcoat;
    float clearcoat_roughness;
    vec3 clearcoat_normal;
    vec3 sheen_color;
    float sheen_roughness;
    float transmission;
    float thickness;
    float anisotropy;
    vec3 anisotropy_direction;
    float iridescence;
    float iridescence_ior;
    float iridescence_thickness;
    vec3 face_normal;  // Before any normal map.
    vec3 tangent;      // Where u grows.
    vec3 bitangent;    // Up the texture.
    vec4 custom;
};

// One light as it arrives at a surface, for a user's `light` function.
struct Light {
    vec3 direction;  // Toward it.
    vec3 color;      // What a white matt surface shows when it faces the light, out of shadow.
    float shadow;    // 0 in full shadow, and 1 out of it.
};

float alpha_factor, map_alpha;  // Their product is the alpha that `read_surface` gives.

vec4 numbers(int texel) { return material_numbers(int(v_rows.x), texel); }

// Tangent, bitangent and normal of the side that is seen.
mat3 tangent_frame(vec3 view, vec2 uv) {
    vec3 across = dFdx(v_offset), down = dFdy(v_offset);
#ifdef NORMALS
    vec3 normal = unit(v_normal);
#else
    vec3 normal = unit(cross(unit(across), unit(down)));
    normal *= (dot(normal, view) < 0.0 ? -1.0 : 1.0) * (gl_FrontFacing ? 1.0 : -1.0);
#endif
#ifdef TANGENTS
    vec3 tangent = unit(v_tangent.xyz);
    vec3 bitangent = cross(normal, tangent) * (v_tangent.w < 0.0 ? -1.0 : 1.0);
#else
    // Solve for the directions in which u grows and v shrinks.
    vec2 uv_across = dFdx(uv), uv_down = dFdy(uv);
    float turn = uv_across.x * uv_down.y - uv_across.y * uv_down.x < 0.0 ? -1.0 : 1.0;
    vec3 tangent = unit(uv_down.y * across - uv_across.y * down) * turn;
    vec3 bitangent = unit(uv_down.x * across - uv_across.x * down) * turn;
#endif
    mat3 frame = mat3(tangent, bitangent, normal);
#ifdef DOUBLE_SIDED
    frame *= gl_FrontFacing ? 1.0 : -1.0;
#endif
    return frame;
}

vec3 mapped_normal(mat3 frame, vec3 texel, float scale) {
    return unit(frame * ((2.0 * texel - 1.0) * vec3(scale, scale, 1.0)));
}

void read_layers(inout Surface s, mat3 frame) {
    s.clearcoat = s.clearcoat_roughness = s.sheen_roughness = s.transmission = s.thickness = 0.0;
    s.anisotropy = s.iridescence = s.iridescence_ior = s.iridescence_thickness = 0.0;
    s.clearcoat_normal = frame[2];
    s.sheen_color = vec3(0.0);
    s.anisotropy_direction = frame[0];
#ifdef CLEARCOAT
    s.clearcoat = MATERIAL_CLEARCOAT * CLEARCOAT_MAP;
    s.clearcoat_roughness = MATERIAL_CLEARCOAT_ROUGHNESS * CLEARCOAT_ROUGHNESS_MAP;
#ifdef CLEARCOAT_NORMAL_MAP
    s.clearcoat_normal = mapped_normal(frame, CLEARCOAT_NORMAL_MAP, MATERIAL_CLEARCOAT_NORMAL_SCALE);
#endif
#endif
#ifdef SHEEN
    s.sheen_color = MATERIAL_SHEEN_COLOR * SHEEN_COLOR_MAP;
    s.sheen_roughness = MATERIAL_SHEEN_ROUGHNESS * SHEEN_ROUGHNESS_MAP;
#endif
#ifdef TRANSMISSION
    s.transmission = MATERIAL_TRANSMISSION * TRANSMISSION_MAP;
    s.thickness = MATERIAL_THICKNESS * THICKNESS_MAP;
#endif
#ifdef ANISOTROPY
    vec2 grain = vec2(1.0, 0.0);
    s.anisotropy = MATERIAL_ANISOTROPY;
#ifdef ANISOTROPY_MAP
    grain = 2.0 * ANISOTROPY_MAP.xy - 1.0;
    s.anisotropy *= ANISOTROPY_MAP.z;
#endif
    float cosine = cos(radians(MATERIAL_ANISOTROPY_ROTATION)), sine = sin(radians(MATERIAL_ANISOTROPY_ROTATION));
    s.anisotropy_direction = unit(frame * vec3(mat2(cosine, sine, -sine, cosine) * grain, 0.0));
#endif
#ifdef IRIDESCENCE
    s.iridescence = MATERIAL_IRIDESCENCE * IRIDESCENCE_MAP;
    s.iridescence_ior = MATERIAL_IRIDESCENCE_IOR;
    s.iridescence_thickness = mix(MATERIAL_IRIDESCENCE_THICKNESS_MIN, MATERIAL_IRIDESCENCE_THICKNESS, IRIDESCENCE_THICKNESS_MAP);
#endif
}

Surface read_surface() {
    Surface s;
    s.position = v_offset + u_eye;
    s.view = unit(mix(-u_forward, -v_offset, u_perspective));
    s.uv = UV0;
    vec4 color = vec4(v_paint.rgb, v_shares.x), texel = vec4(COLOR_MAP);
#if defined(COLORS) || defined(USER_VERTEX)
    color *= max(v_tint, 0.0);
#endif
    s.color = color.rgb * texel.rgb;
    alpha_factor = color.a;
    map_alpha = texel.a * OPACITY_MAP;
#ifdef SOLID_MAPS
    s.alpha = v_shares.x;
#else
    s.alpha = alpha_factor * map_alpha;
#endif
    s.metallic = floor(v_paint.w) / 1023.0 * METALLIC_MAP;
    s.roughness = 2.0 * fract(v_paint.w) * ROUGHNESS_MAP;
    s.occlusion = mix(1.0, OCCLUSION_MAP, v_shares.z);

    mat3 frame = tangent_frame(s.view, FRAME_UV);
    s.normal = s.face_normal = frame[2];
    s.tangent = frame[0];
    s.bitangent = frame[1];
    s.custom = vec4(0.0);
#ifdef CUSTOM
    s.custom = v_custom;
#endif
#ifdef NORMAL_MAP
    s.normal = mapped_normal(frame, NORMAL_MAP, v_shares.y);
#endif

    s.emissive = vec3(0.0);
#ifdef EMISSIVE
    s.emissive = MATERIAL_EMISSIVE * MATERIAL_EMISSIVE_STRENGTH * EMISSIVE_MAP;
#endif
    s.specular = vec3(1.0);
    s.specular_strength = 1.0;
    s.shininess = 32.0;
    s.ior = 1.5;
#if defined(SPECULAR) || defined(PHONG) || defined(BLINN_PHONG) || defined(USER_LIGHT)
    s.specular = MATERIAL_SPECULAR * SPECULAR_MAP;
    s.shininess = MATERIAL_SHININESS;
    s.ior = MATERIAL_IOR == 0.0 ? 1e4 : MATERIAL_IOR;  // glTF lets 0 stand for infinity.
    s.specular_strength = MATERIAL_SPECULAR_STRENGTH * SPECULAR_STRENGTH_MAP;
#endif
    read_layers(s, frame);
    return s;
}
