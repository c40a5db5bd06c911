"""The KHR_materials extensions that add settings to a material, for reading and writing."""

from engine.formats.gltf.schema import Real, Struct, TextureInfo, Vec3, key

UNLIT = "KHR_materials_unlit"
MIRROR_IOR = 1000.0  # Reflects nearly all light: what the specification means by an ior of 0.


class Anisotropy(Struct):
    anisotropy: Real = key("anisotropyStrength", 0.0)
    anisotropy_rotation: Real = key("anisotropyRotation", 0.0)  # radians
    anisotropy_map: TextureInfo | None = key("anisotropyTexture")


class Clearcoat(Struct):
    clearcoat: Real = key("clearcoatFactor", 0.0)
    clearcoat_map: TextureInfo | None = key("clearcoatTexture")
    clearcoat_roughness: Real = key("clearcoatRoughnessFactor", 0.0)
    clearcoat_roughness_map: TextureInfo | None = key("clearcoatRoughnessTexture")
    clearcoat_normal_map: TextureInfo | None = key("clearcoatNormalTexture")


class Dispersion(Struct):
    dispersion: Real = key("dispersion", 0.0)


class EmissiveStrength(Struct):
    emissive_strength: Real = key("emissiveStrength", 1.0)


class Ior(Struct):
    ior: Real = key("ior", 1.5)


class Iridescence(Struct):
    iridescence: Real = key("iridescenceFactor", 0.0)
    iridescence_map: TextureInfo | None = key("iridescenceTexture")
    iridescence_ior: Real = key("iridescenceIor", 1.3)
    iridescence_thickness_min: Real = key("iridescenceThicknessMinimum", 100.0)
    iridescence_thickness: Real = key("iridescenceThicknessMaximum", 400.0)
    iridescence_thickness_map: TextureInfo | None = key("iridescenceThicknessTexture")


class Sheen(Struct):
    sheen_color: Vec3 = key("sheenColorFactor", (0.0, 0.0, 0.0))
    sheen_color_map: TextureInfo | None = key("sheenColorTexture")
    sheen_roughness: Real = key("sheenRoughnessFactor", 0.0)
    sheen_roughness_map: TextureInfo | None = key("sheenRoughnessTexture")


class Specular(Struct):
    specular_strength: Real = key("specularFactor", 1.0)
    specular_strength_map: TextureInfo | None = key("specularTexture")
    specular: Vec3 = key("specularColorFactor", (1.0, 1.0, 1.0))
    specular_map: TextureInfo | None = key("specularColorTexture")


class Transmission(Struct):
    transmission: Real = key("transmissionFactor", 0.0)
    transmission_map: TextureInfo | None = key("transmissionTexture")


class Volume(Struct):
    thickness: Real = key("thicknessFactor", 0.0)
    thickness_map: TextureInfo | None = key("thicknessTexture")
    attenuation_distance: float = key("attenuationDistance", float("inf"))
    attenuation_color: Vec3 = key("attenuationColor", (1.0, 1.0, 1.0))


BLOCKS: dict[str, type[Struct]] = {
    "KHR_materials_anisotropy": Anisotropy,
    "KHR_materials_clearcoat": Clearcoat,
    "KHR_materials_dispersion": Dispersion,
    "KHR_materials_emissive_strength": EmissiveStrength,
    "KHR_materials_ior": Ior,
    "KHR_materials_iridescence": Iridescence,
    "KHR_materials_sheen": Sheen,
    "KHR_materials_specular": Specular,
    "KHR_materials_transmission": Transmission,
    "KHR_materials_volume": Volume,
}

# Settings that glTF keeps in a map's own JSON: by map, the key there and the setting.
MAP_FACTORS = {
    "normal_map": ("scale", "normal_scale"),
    "clearcoat_normal_map": ("scale", "clearcoat_normal_scale"),
    "occlusion_map": ("strength", "occlusion_strength"),
}
