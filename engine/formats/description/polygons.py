"""FBX polygons as welded meshes, one for each material."""

from collections.abc import Iterator

import numpy as np

from engine.formats.description.influences import influence_rows
from engine.formats.description.packing import Tree
from engine.formats.limits import MAX_POLYGON_CORNERS
from engine.geometry.arrays import Ints, ranges
from engine.geometry.distinct import distinct_rows
from engine.geometry.normals import smooth_normals
from engine.geometry.triangulate import triangulate


def split_meshes(scene: Tree) -> Tree:
    """Finish the description that `scene.describe` began."""
    meshes: list[Tree] = []
    slots: dict[int, list[tuple[int, int]]] = {}  # For each FBX mesh: our meshes and their slots.
    for node in scene["nodes"]:
        node["parts"] = []
        if "mesh" not in node:
            continue
        source, materials = node.pop("mesh"), node.pop("materials")
        if source not in slots:
            slots[source] = []
            for slot, mesh in _split(scene["meshes"][source]):
                slots[source].append((len(meshes), slot))
                meshes.append(mesh)
        for index, slot in slots[source]:
            node["parts"].append((index, materials[slot] if slot < len(materials) else -1))
        if "skin" in node:
            _drop_spare_joint(node["skin"], [meshes[index] for index, _ in slots[source]])
    return scene | {"meshes": meshes}


def _drop_spare_joint(skin: Tree, meshes: list[Tree]) -> None:
    """The mesh's own node is no bone unless some vertex follows it."""
    if all(mesh["joints"].max() < len(skin["joints"]) - 1 for mesh in meshes):
        skin["joints"], skin["inverse_binds"] = skin["joints"][:-1], skin["inverse_binds"][:-1]


def _split(mesh: Tree) -> Iterator[tuple[int, Tree]]:
    _check(mesh)
    attributes, count = mesh["attributes"], len(mesh["positions"])
    for name in attributes.keys() & {"uvs", "uvs2"}:
        attributes[name][:, 1] = 1 - attributes[name][:, 1]
    per_vertex = {"positions": mesh["positions"]}
    if mesh["influences"]:
        per_vertex["joints"], per_vertex["weights"] = influence_rows(mesh["influences"], count)
    for slot, topology, primitives in _primitives(mesh):
        corners = primitives.ravel()
        tables = {name: values[corners] for name, values in attributes.items()}
        vertices = mesh["corners"][corners]
        first, indices = distinct_rows([vertices[:, None], *tables.values()])
        vertices = vertices[first]
        part = {name: values[vertices] for name, values in per_vertex.items()}
        part |= {name: values[first] for name, values in tables.items()}
        part["indices"] = indices.reshape(primitives.shape)
        if topology == "triangles" and "normals" in part:
            _fill_normals(part)
        morphs = [_morph(morph, vertices) for morph in mesh["morphs"]]
        yield slot, part | {"name": mesh["name"], "topology": topology, "morphs": morphs}


def _check(mesh: Tree) -> None:
    place, count = f"mesh {mesh['name']!r}", len(mesh["positions"])
    if len(mesh["corners"]) and mesh["corners"].max() >= count:
        raise ValueError(f"{place}: a polygon's index is out of range of its {count} vertices")
    if mesh["face_sizes"].max(initial=0) > MAX_POLYGON_CORNERS:
        raise ValueError(f"{place}: a polygon is past the limit of {MAX_POLYGON_CORNERS:,} corners")
    tables = [("positions", mesh["positions"]), *mesh["attributes"].items()]
    tables += [("skin weights", bone["weights"]) for bone in mesh["influences"]]
    for name, values in tables:
        if not np.isfinite(values).all():
            raise ValueError(f"{place}: one of its {name} is not finite")


def _primitives(mesh: Tree) -> Iterator[tuple[int, str, Ints]]:
    """Each material slot's triangles, lines and points, as rows of indices into the corners."""
    sizes, slots = mesh["face_sizes"], mesh["face_slots"]
    slots = slots if len(slots) == len(sizes) else np.zeros_like(sizes)
    starts, corner_slots = np.cumsum(sizes) - sizes, np.repeat(slots, sizes)
    for topology, width in (("triangles", 3), ("lines", 2), ("points", 1)):
        faces = np.minimum(sizes, 3) == width
        if not faces.any():
            continue
        corners = ranges(starts[faces], sizes[faces])
        if sizes[faces].max() > 3:
            corners = corners[
                triangulate(mesh["positions"], mesh["corners"][corners], sizes[faces])
            ]
        rows = corners.reshape(-1, width)
        rows = rows[np.argsort(corner_slots[rows[:, 0]], kind="stable")]
        found, firsts = np.unique(corner_slots[rows[:, 0]], return_index=True)
        for slot, group in zip(found.tolist(), np.split(rows, firsts[1:]), strict=True):
            yield slot, topology, group


def _fill_normals(part: Tree) -> None:
    missing = ~part["normals"].any(axis=1)
    if missing.any():
        part["normals"][missing] = smooth_normals(part["positions"], part["indices"])[missing]


def _morph(morph: Tree, vertices: Ints) -> Tree:
    """A shape's offsets for a part that is made of these FBX vertices."""
    rows = np.full(int(vertices.max()) + 1, -1)
    named = np.flatnonzero(morph["vertices"] < len(rows))
    rows[morph["vertices"][named]] = named
    rows = rows[vertices]
    moved = np.flatnonzero(rows >= 0).astype(np.uint32)
    offsets = {name: values[rows[moved]] for name, values in morph["offsets"].items()}
    return {"name": morph["name"], "vertices": moved, **offsets}
