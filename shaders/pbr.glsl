// glTF's metallic-roughness model, with the layers of its extensions.
#include "brdf.glsl"
#ifdef IRIDESCENCE
#include "iridescence.glsl"
vec3 dielectric_film, metal_film;
#endif

const float LEAST_ROUGHNESS = 0.045;  // Any smoother, and a highlight falls between pixels.

float facing(Surface s, vec3 normal) { return clamp(abs(dot(normal, s.view)), 1e-4, 1.0); }

vec3 dielectric_f0(Surface s) {
    return min(square((s.ior - 1.0) / (s.ior + 1.0)) * s.specular, 1.0) * s.specular_strength;
}

// The share of light that the clear coat reflects.
float coat(Surface s) {
    return s.clearcoat * fresnel(vec3(0.04), 1.0, facing(s, s.clearcoat_normal)).x;
}

float sheen_albedo(Surface s) { return albedos(facing(s, s.normal), s.sheen_roughness).z; }

void prepare(inout Surface s) {
    s.roughness = saturate(s.roughness);
    s.sheen_roughness = max(s.sheen_roughness, 0.07);
#ifdef IRIDESCENCE
    float nv = facing(s, s.normal);
    s.iridescence *= float(s.iridescence_thickness > 0.0);
    dielectric_film = thin_film(dielectric_f0(s), s.iridescence_ior, s.iridescence_thickness, nv);
    metal_film = thin_film(s.color, s.iridescence_ior, s.iridescence_thickness, nv);
#endif
}

float specular_lobe(Surface s, vec3 l, vec3 h, float nv, float nl) {
    float a = square(max(s.roughness, LEAST_ROUGHNESS));
#ifdef ANISOTROPY
    vec3 across = unit(cross(s.normal, s.anisotropy_direction));
    mat3 frame = mat3(cross(across, s.normal), across, s.normal);
    vec2 both = vec2(mix(a, 1.0, square(s.anisotropy)), a);
    return ggx_anisotropic(both, vec3((s.view * frame).xy, nv), vec3((l * frame).xy, nl), h * frame);
#else
    return ggx(a, nv, nl, saturate(dot(s.normal, h)));
#endif
}

// The BRDF times the cosine, for light from l.
vec3 reflected(Surface s, vec3 l, vec3 highlight) {
    vec3 h = unit(l + s.view);
    float nv = facing(s, s.normal), nl = saturate(dot(s.normal, l)), vh = saturate(dot(s.view, h));
    vec3 dielectric = fresnel(dielectric_f0(s), s.specular_strength, vh);
    vec3 metal = fresnel(s.color, 1.0, vh);
#ifdef IRIDESCENCE
    dielectric = mix(dielectric, dielectric_film, s.iridescence);
    metal = mix(metal, metal_film, s.iridescence);
#endif
    vec3 body = vec3(nl / PI);
#ifdef TRANSMISSION
    // Light from behind, mirrored to the front, makes a lobe of its own.
    float behind = saturate(-dot(s.normal, l));
    float nh = saturate(dot(s.normal, unit(l + 2.0 * behind * s.normal + s.view)));
    float through = ggx(square(max(refracted_roughness(s), LEAST_ROUGHNESS)), nv, behind, nh);
    body = mix(body, through * behind * absorption(s), s.transmission);
#endif
    vec3 light = s.color * body * ((1.0 - s.metallic) * (1.0 - largest(dielectric)))
        + mix(dielectric, metal, s.metallic) * highlight * (specular_lobe(s, l, h, nv, nl) * nl);
#ifdef SHEEN
    float fuzz = sheen_lobe(square(s.sheen_roughness), nv, nl, saturate(dot(s.normal, h)));
    light = light * (1.0 - largest(s.sheen_color) * sheen_albedo(s)) + s.sheen_color * fuzz * nl;
#endif
#ifdef CLEARCOAT
    vec3 top = s.clearcoat_normal;
    float top_l = saturate(dot(top, l)), a = square(max(s.clearcoat_roughness, LEAST_ROUGHNESS));
    float gloss = ggx(a, facing(s, top), top_l, saturate(dot(top, h))) * top_l;
    light = mix(light, highlight * gloss, coat(s));
#endif
    return light;
}

// Where a rough lobe's weight lies (Lagarde and de Rousiers, "Moving Frostbite to PBR", 2014).
vec3 lobe_direction(Surface s, vec3 normal, float roughness) {
    float a = roughness * roughness;
    return mix(normal, reflect(-s.view, normal), (1.0 - a) * (sqrt(1.0 - a) + a));
}

vec3 mirrored_light(Surface s, vec3 normal, float roughness) {
    vec3 direction = lobe_direction(s, normal, roughness);
    return mirrored_surroundings(direction, roughness);
}

// Fdez-Aguera, "A Multiple-Scattering Microfacet Model for Real-Time Image-Based Lighting", 2019:
// the light that leaves after more than one bounce, given what leaves after one.
vec3 rescattered(vec3 once, vec3 f0, float f90, float lost) {
    vec3 average = f0 + (f90 - f0) / 21.0;
    return once * average * lost / (1.0 - average * lost);
}

vec3 indirect(Surface s) {
#if defined(ENVIRONMENT) || defined(PROBES) || defined(TRANSMISSION)
    float nv = facing(s, s.normal);
    vec2 split = albedos(nv, s.roughness).xy;
    float lost = 1.0 - split.x - split.y;
    vec3 f0 = dielectric_f0(s);
    vec3 dielectric = f0 * split.x + s.specular_strength * split.y;
    vec3 metal = s.color * split.x + split.y;
#ifdef IRIDESCENCE
    dielectric = mix(dielectric, dielectric_film * (1.0 - lost), s.iridescence);
    metal = mix(metal, metal_film * (1.0 - lost), s.iridescence);
#endif
    dielectric += rescattered(dielectric, f0, s.specular_strength, lost);
    metal += rescattered(metal, min(s.color, 1.0), 1.0, lost);

    vec3 bent = s.normal;
#ifdef ANISOTROPY
    // McAuley, "Rendering the World of Far Cry 4", 2015.
    vec3 across = cross(s.face_normal, s.anisotropy_direction);
    float plain = square(square(1.0 - s.anisotropy * (1.0 - s.roughness)));
    bent = unit(mix(cross(cross(across, s.view), across), s.normal, plain));
#endif
    // Occlusion dims a sharp reflection less (Lagarde and de Rousiers 2014).
    float open = 1.0;
#ifdef OCCLUDED
    open = saturate(pow(nv + s.occlusion, exp2(-16.0 * square(s.roughness) - 1.0)) - 1.0 + s.occlusion);
#endif
    vec3 body = matt_surroundings(s.normal) * s.occlusion;
#ifdef NORMAL_MAP
    body *= 0.5 + 0.5 * dot(s.normal, s.face_normal);  // The rest of a bump's sky is behind the surface.
#endif
#ifdef TRANSMISSION
    body = mix(body, transmitted(s), s.transmission);
#endif
    vec3 light = s.color * body * ((1.0 - s.metallic) * (1.0 - largest(dielectric)))
        + mix(dielectric, metal, s.metallic) * mirrored_light(s, bent, s.roughness) * open;
#ifdef SHEEN
    vec3 fuzz = mirrored_light(s, s.normal, mix(0.6, 1.0, s.sheen_roughness)) * s.occlusion;
    light += sheen_albedo(s) * (s.sheen_color * fuzz - largest(s.sheen_color) * light);
#endif
#ifdef CLEARCOAT
    light = mix(light, mirrored_light(s, s.clearcoat_normal, s.clearcoat_roughness) * open, coat(s));
#endif
    return light;
#else
    return vec3(0.0);
#endif
}

vec3 emitted(Surface s) { return s.emissive * (1.0 - coat(s)); }
