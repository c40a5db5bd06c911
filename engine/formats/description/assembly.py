"""From a description, which is plain data and can be cached, to a `Model`.

A description has:

- `nodes`: `Node`'s fields, with `parts` as [mesh, material] indices (-1 is the default material)
  and `skin`, `light` and `camera` as their classes' fields
- `meshes`: `Mesh`'s arguments; each of `morphs` holds offsets for only its `vertices`
- `materials` and `images`: see `surfaces`
- `clips`: `name`, `duration` and `tracks`, each of them `Track`'s arguments but for the target
- `warnings`

It may leave out `images`, `clips` and `warnings`.
"""

from pathlib import Path

import numpy as np

from engine.errors import printable
from engine.formats import limits
from engine.formats.cutouts import settle_cutouts
from engine.formats.description.packing import Tree
from engine.formats.description.surfaces import Surfaces
from engine.formats.mending import mend_attributes
from engine.formats.request import Progress
from engine.model import (
    CameraData,
    Clip,
    Color,
    LightData,
    Material,
    Mesh,
    Model,
    MorphTarget,
    Node,
    Part,
    Skin,
    Track,
)

MAX_MORPH_OFFSETS = 500_000_000  # Vertices times morph targets.


def assemble(description: Tree, path: Path, progress: Progress) -> Model:
    """A new model. Images in separate files are read now, so that they are never stale."""
    _require_within_limits(description, path)
    description = {"images": [], "clips": [], "warnings": []} | description
    meshes = [_mesh(mesh, description["warnings"]) for mesh in description["meshes"]]
    progress(0.8, "reading textures")
    used = sorted({index for node in description["nodes"] for _, index in node["parts"]} - {-1})
    surfaces = Surfaces(path, description["images"])
    built = surfaces.materials([description["materials"][index] for index in used])
    materials = dict(zip(used, built, strict=True)) | {-1: Material()}
    for mesh, slot in {tuple(part) for node in description["nodes"] for part in node["parts"]}:
        if materials[slot] in surfaces.replacing_colors and meshes[mesh].colors is not None:
            meshes[mesh].update(colors=None)
    nodes = [_node(node, meshes, materials) for node in description["nodes"]]
    clips = [
        Clip(
            clip["name"],
            [Track(nodes[track["node"]].name, **track) for track in clip["tracks"]],
            clip["duration"],
        )
        for clip in description["clips"]
    ]
    warnings = dict.fromkeys([*description["warnings"], *surfaces.warnings])
    model = Model(nodes, clips, warnings=map(printable, warnings), sources=surfaces.sources)
    settle_cutouts(model)
    return model


def _require_within_limits(description: Tree, path: Path) -> None:
    meshes = description["meshes"]
    triangles = sum(len(mesh["indices"]) for mesh in meshes)
    offsets = sum(len(mesh["positions"]) * len(mesh.get("morphs", ())) for mesh in meshes)
    for count, limit, what in (
        (len(description["nodes"]), limits.MAX_NODES, "nodes"),
        (len(description["materials"]), limits.MAX_MATERIALS, "materials"),
        (triangles, limits.MAX_TRIANGLES, "triangles"),
        (offsets, MAX_MORPH_OFFSETS, "blend shape offsets"),
    ):
        limits.require_within(path, count, limit, what)


def _mesh(settings: Tree, warnings: list[str]) -> Mesh:
    warnings += [f"mesh {settings['name']!r}: {note}" for note in mend_attributes(settings)]
    count = len(settings["positions"])
    try:
        morphs = [_morph(morph, count) for morph in settings.pop("morphs", ())]
        return Mesh(**settings, morphs=morphs, copy=False)
    except ValueError as error:
        raise ValueError(f"mesh {settings['name']!r}: {error}") from error


def _morph(morph: Tree, count: int) -> MorphTarget:
    offsets = {}
    for name in morph.keys() & {"positions", "normals"}:
        offsets[name] = np.zeros((count, 3), np.float32)
        offsets[name][morph["vertices"]] = morph[name]
    return MorphTarget(morph["name"], **offsets)


def _node(fields: Tree, meshes: list[Mesh], materials: dict[int, Material]) -> Node:
    for name in fields.keys() & {"position", "rotation", "scale", "weights"}:
        if not np.isfinite(fields[name]).all():
            raise ValueError(f"node {fields['name']!r}: its {name} is not finite")
        fields[name] = tuple(fields[name])
    fields["parts"] = [Part(meshes[mesh], materials[slot]) for mesh, slot in fields["parts"]]
    if "light" in fields:
        fields["light"]["color"] = Color.from_linear(*fields["light"]["color"])
    for name, kind in (("skin", Skin), ("light", LightData), ("camera", CameraData)):
        if name in fields:
            fields[name] = kind(**fields[name])
    return Node(**fields)
