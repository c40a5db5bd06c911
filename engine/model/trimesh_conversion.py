"""Converting to and from trimesh, whose UVs have v running up and whose colours are sRGB bytes."""

from __future__ import annotations

import importlib
from typing import Any

import numpy as np

from engine.geometry.surfaces import is_faceted
from engine.model.color import Color, to_srgb
from engine.model.material import Material
from engine.model.texture import Texture

_MAPS = {
    "baseColorTexture": "color_map", "normalTexture": "normal_map",
    "emissiveTexture": "emissive_map", "occlusionTexture": "occlusion_map",
    "metallicRoughnessTexture": "roughness_map",
}  # fmt: skip


def mesh_arguments(shape: Any) -> dict[str, Any]:
    """`Mesh`'s arguments for a Trimesh or a PointCloud."""
    if not hasattr(shape, "vertices") or not hasattr(shape, "visual") or hasattr(shape, "entities"):
        raise TypeError(f"expected a Trimesh or a PointCloud, not a {type(shape).__name__}")
    visual, faces = shape.visual, getattr(shape, "faces", None)
    given: dict[str, Any] = {"positions": shape.vertices}
    if faces is None:
        return given | {"topology": "points", "colors": shape.colors if len(shape.colors) else None}
    if (uvs := getattr(visual, "uv", None)) is not None:
        given["uvs"] = uvs * (1, -1) + (0, 1)
    if visual.kind in ("vertex", "face"):
        given["colors"] = visual.vertex_colors
    # Only the cache tells given normals from those that trimesh would make, slowly, on request.
    normals = vars(shape)["_cache"]["vertex_normals"]
    flat = normals is None and is_faceted(shape.vertices, faces)
    return given | {"indices": faces, "normals": normals, "flat": flat}


def material_of(shape: Any) -> Material:
    """The material of a Trimesh that has one; else white, which shows its vertex colours."""
    if (theirs := getattr(shape.visual, "material", None)) is None:
        return Material()
    if not hasattr(theirs, "baseColorFactor"):
        image = getattr(theirs, "image", None)
        return (
            Material(theirs.main_color / 255)
            if image is None
            else Material(color_map=Texture(image))
        )
    images = {ours: getattr(theirs, key) for key, ours in _MAPS.items()}
    settings: dict[str, Any] = {
        k: Texture(image) for k, image in images.items() if image is not None
    }
    factors = {"metallic": theirs.metallicFactor, "roughness": theirs.roughnessFactor}
    settings |= {name: factor for name, factor in factors.items() if factor is not None}
    if theirs.baseColorFactor is not None:
        settings["color"] = Color.from_linear(*theirs.baseColorFactor / 255)
    if theirs.emissiveFactor is not None:
        settings["emissive"] = Color.from_linear(*theirs.emissiveFactor)
    return Material(
        name=theirs.name or "", double_sided=bool(theirs.doubleSided),
        alpha_mode=(theirs.alphaMode or "opaque").lower(),  # type: ignore[arg-type]
        metallic_map=settings.get("roughness_map"), **settings,
    )  # fmt: skip


def make_trimesh(mesh: Any, material: Material | None) -> Any:
    """A Trimesh, or a PointCloud if the `Mesh` has no triangles."""
    trimesh = importlib.import_module("trimesh")  # By name, or a frozen program would bundle it.
    colors = mesh.colors
    if colors is not None:
        rgb = to_srgb(colors[:, :3]) if mesh.linear_colors else colors[:, :3]
        colors = (np.hstack([rgb, colors[:, 3:]]).clip(0, 1) * 255).round().astype(np.uint8)
    if mesh.topology != "triangles":
        return trimesh.PointCloud(np.array(mesh.positions), colors)
    visual = None
    if material or (mesh.uvs is not None and colors is None):
        uvs = None if mesh.uvs is None else mesh.uvs * (1, -1) + (0, 1)
        visual = trimesh.visual.TextureVisuals(uvs, material and _their_material(trimesh, material))
    return trimesh.Trimesh(
        mesh.positions, mesh.indices, vertex_normals=mesh.arrays.get("normals"),
        vertex_colors=colors, visual=visual, process=False,
    )  # fmt: skip


def _their_material(trimesh: Any, material: Material) -> Any:
    from PIL import Image

    maps = {key: getattr(material, ours) for key, ours in _MAPS.items()}
    return trimesh.visual.material.PBRMaterial(
        name=material.name, doubleSided=material.double_sided,
        alphaMode=material.key.alpha_mode.upper(), emissiveFactor=material.emissive.linear[:3],
        baseColorFactor=np.array([*material.color.linear[:3], material.color.a], float).clip(0, 1),
        metallicFactor=material.metallic, roughnessFactor=material.roughness,
        **{key: Image.fromarray(texture.pixels) for key, texture in maps.items() if texture},
    )  # fmt: skip
