"""KHR_materials_variants."""

from collections.abc import Sequence
from typing import Any

from engine.formats.gltf import schema
from engine.formats.gltf.document import Document

NAME = "KHR_materials_variants"


class _Variants(schema.Struct):
    variants: Sequence[schema.Item] = ()


class _Mapping(schema.Struct):
    material: schema.Index
    variants: list[schema.Index]


class _Mappings(schema.Struct):
    mappings: Sequence[_Mapping] = ()


def read_names(document: Document) -> list[str]:
    """The file's variants, each with a name of its own."""
    found = document.extension(document.json, NAME, _Variants, "") or _Variants()
    names: dict[str, None] = {}
    for index, variant in enumerate(found.variants):
        name = variant.name or f"variant_{index}"
        while name in names:
            name = f"{name}_{index}"
        names[name] = None
    return list(names)


def read_materials(
    document: Document, primitive: schema.Primitive, names: list[str], place: str
) -> dict[str, int]:
    """A primitive's other materials, by the variant's name."""
    found = document.extension(primitive, NAME, _Mappings, place) or _Mappings()
    pairs = sorted((variant, m.material) for m in found.mappings for variant in m.variants)
    return {document.item(names, variant, "variant", place): index for variant, index in pairs}


def write_names(names: list[str]) -> dict[str, Any]:
    return {NAME: _Variants([schema.Item(name=name) for name in names])} if names else {}


def write_materials(materials: dict[int, int]) -> dict[str, Any]:
    """From the index of a material for each variant's index."""
    mappings = [_Mapping(material, [variant]) for variant, material in materials.items()]
    return {NAME: _Mappings(mappings)} if mappings else {}
