// Filled by render/lighting.py.
layout(std140) uniform Lighting {
    vec4 u_environment;  // Intensity, cosine and sine of its rotation, last level of its map.
    vec4 u_fog_color;    // With the density per metre.
    vec4 u_slicing;      // Where fog starts; scale and bias from log depth to slice; mask texels.
    vec4 u_direct[28];   // The lights that every pixel pays for, suns first.
    vec4 u_cascades[16]; // Four for each sun: the centre, from the eye, and one over the radius.
};

const int LIGHT_TEXELS = 7;

#ifdef ENVIRONMENT
uniform samplerCube u_environment_map;
uniform samplerCube u_irradiance;

vec3 to_environment(vec3 d) {
    return vec3(u_environment.y * d.x - u_environment.z * d.z, d.y,
                u_environment.z * d.x + u_environment.y * d.z);
}

// What a GGX lobe around a direction gathers.
vec3 environment(vec3 direction, float roughness) {
    float level = u_environment.w * sqrt(roughness * sqrt(roughness));
    return textureLod(u_environment_map, to_environment(direction), level).rgb * u_environment.x;
}

// What a white matt surface shows.
vec3 irradiance(vec3 normal) {
    return textureLod(u_irradiance, to_environment(normal), 0.0).rgb * u_environment.x;
}
#else
vec3 irradiance(vec3 normal) { return vec3(0.0); }
vec3 environment(vec3 direction, float roughness) { return vec3(0.0); }
#endif

// How much of a thing at this distance the fog hides.
float fog(float range) { return 1.0 - exp(-max(range - u_slicing.x, 0.0) * u_fog_color.a); }
