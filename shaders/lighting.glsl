// Filled by render/lighting.py.
layout(std140) uniform Lighting {
    vec4 u_environment;  // Intensity, cosine and sine of its rotation, last level of its map.
    vec4 u_fog_color;    // With the density per metre.
    vec4 u_slicing;      // Where fog starts; scale and bias from log depth to slice; mask texels.
    vec4 u_direct[32];   // The lights that every pixel pays for, suns first.
    vec4 u_cascades[40]; // Ten for each sun: the centre, from the eye, and one over the radius.
    vec4 u_ambient;
    vec4 u_daylight;     // The direction to the sun that has the atmosphere.
    vec4 u_horizon[9];   // The fog's light under it: see render/daylight.py.
};

const int LIGHT_TEXELS = 8;

vec3 to_environment(vec3 d) {
    return vec3(u_environment.y * d.x - u_environment.z * d.z, d.y,
                u_environment.z * d.x + u_environment.y * d.z);
}

// Around the horizon, in half turns.
float turn_from_sun(vec3 d) {
    vec2 sun = u_daylight.xz;
    return atan(abs(d.x * sun.y - d.z * sun.x), dot(d.xz, sun) + 1e-12) / PI;
}

#include "sky.glsl"
#ifdef ATMOSPHERE
#include "atmosphere.glsl"
#endif
uniform samplerCube u_environment_map;
uniform samplerCube u_irradiance;

// What a GGX lobe around a direction gathers.
vec3 environment(vec3 direction, float roughness) {
#if defined(AMBIENT)
    return u_ambient.rgb * u_environment.x;
#elif defined(ATMOSPHERE)
    return atmosphere(unit(direction), roughness) * u_environment.x;
#elif defined(PANORAMA)
    float level = u_environment.w * sqrt(roughness * sqrt(roughness));
    return textureLod(u_environment_map, to_environment(direction), level).rgb * u_environment.x;
#elif defined(ENVIRONMENT)
    return built_in_sky(to_environment(unit(direction)), roughness) * u_environment.x;
#else
    return vec3(0.0);
#endif
}

// What a white matt surface shows.
vec3 irradiance(vec3 normal) {
#if defined(PANORAMA) && !defined(AMBIENT)
    return textureLod(u_irradiance, to_environment(normal), 0.0).rgb * u_environment.x;
#else
    return environment(normal, 1.0);
#endif
}

// How much of a thing at this distance the fog hides.
float fog(float range) { return 1.0 - exp(-max(range - u_slicing.x, 0.0) * u_fog_color.a); }
