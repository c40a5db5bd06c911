"""From a .gltf or .glb file to a `Model`."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from engine.formats.gltf import scenes, schema
from engine.formats.gltf.accessors import Accessors
from engine.formats.gltf.clips import read_clips
from engine.formats.gltf.document import Document
from engine.formats.gltf.extensions import (
    animation_pointer,
    draco,
    image_formats,
    instancing,
    lights,
    meshopt,
    specular_glossiness,
    texture_transform,
    variants,
    visibility,
    vrm,
)
from engine.formats.gltf.extensions.materials import BLOCKS, UNLIT
from engine.formats.gltf.materials import Materials
from engine.formats.gltf.meshes import Meshes
from engine.formats.gltf.nodes import Tree
from engine.formats.limits import MAX_MATERIALS, require_within
from engine.formats.request import Progress
from engine.model import Mesh, Model, Part

SUPPORTED = frozenset(
    [
        *BLOCKS,
        *image_formats.NAMES,
        *meshopt.NAMES,
        UNLIT,
        animation_pointer.NAME,
        draco.NAME,
        instancing.NAME,
        lights.NAME,
        specular_glossiness.NAME,
        texture_transform.NAME,
        variants.NAME,
        visibility.NAME,
        "KHR_mesh_quantization",
    ]
)
_METADATA = ("KHR_xmp", "KHR_xmp_json_ld", *vrm.NAMES)  # Skipped without a word.


class _Use(NamedTuple):
    """A primitive that the scene draws."""

    mesh: int
    primitive: schema.Primitive
    variants: dict[str, int]
    place: str


@np.errstate(all="ignore")  # What overflows is refused, with its place, as not finite.
def read(path: Path, scene: int | str | None, progress: Progress, keep_order: bool) -> Model:
    """Only what the chosen scene uses is read. Raises `AssetError`."""
    document = Document(path)
    _check_extensions(document)
    require_within(path, len(document.json.materials), MAX_MATERIALS, "materials")
    selection, accessors = scenes.select(document, scene), Accessors(document)
    tree = Tree(document, accessors, selection)
    parts: dict[int, list[Part]] = {}
    uses = _uses(document, tree, parts)
    wanted = [
        (m, use.place) for use in uses for m in (use.primitive.material, *use.variants.values())
    ]
    materials, meshes = (
        Materials(document, accessors, wanted),
        Meshes(document, accessors, keep_order),
    )
    with ThreadPoolExecutor(1) as pool:
        decoding = pool.submit(materials.textures.decode) if materials.textures.any_images else None
        built: list[Mesh | None] = []
        for use in uses:
            progress(0.6 * len(built) / len(uses), "reading meshes")
            uv_sets = materials.uv_sets(use.primitive.material)
            built.append(meshes.mesh(use.mesh, _on_uv_sets(use.primitive, uv_sets), use.place))
        progress(0.6, "decoding images")
        document.warnings |= dict.fromkeys(decoding.result() if decoding else ())
    looks = materials.build()
    for use, mesh in zip(uses, built, strict=True):
        if mesh is not None:
            others = {name: looks[index] for name, index in use.variants.items()}
            parts[use.mesh].append(Part(mesh, looks[use.primitive.material], others))
    tree.attach(parts)
    progress(0.9, "reading clips")
    clips = read_clips(document, accessors, tree, looks)
    owners = (document.json, selection.scene, document.json.asset)
    extras = next((document.extras(o, "extras") for o in owners if o.extras is not None), None)
    model = Model(
        tree.nodes, clips, warnings=document.warnings, sources=document.sources, extras=extras
    )
    vrm.label_bones(document, model, tree.indices)
    vrm.face_forward(document, model)
    return model


def _on_uv_sets(primitive: schema.Primitive, uv_sets: tuple[int, ...]) -> schema.Primitive:
    """The primitive with these two UV sets as its first and second."""
    if uv_sets == (0, 1):
        return primitive
    own = primitive.attributes
    moved = {f"TEXCOORD_{n}": own.get(f"TEXCOORD_{old}") for n, old in enumerate(uv_sets)}
    return replace(primitive, attributes=own | {k: v for k, v in moved.items() if v is not None})


def _uses(document: Document, tree: Tree, parts: dict[int, list[Part]]) -> list[_Use]:
    """The primitives of each mesh in the scene; that mesh gets an empty list in `parts`."""
    uses, names = [], variants.read_names(document)
    for node in tree.carriers:
        index = document.json.nodes[node].mesh
        if index is None or index in parts:
            continue
        parts[index] = []
        mesh = document.item(document.json.meshes, index, "mesh", f"nodes[{node}]")
        for number, primitive in enumerate(mesh.primitives):
            place = f"meshes[{index}].primitives[{number}]"
            others = variants.read_materials(document, primitive, names, place)
            uses.append(_Use(index, primitive, others, place))
    return uses


def _check_extensions(document: Document) -> None:
    if unknown := [name for name in document.json.extensions_required if name not in SUPPORTED]:
        raise document.error("extensionsRequired", f"{', '.join(unknown)} is not supported")
    for name in document.json.extensions_used:
        if name not in SUPPORTED and name not in _METADATA:
            document.warn("extensionsUsed", f"{name} is not supported, and is ignored")
