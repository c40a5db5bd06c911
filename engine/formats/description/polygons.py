"""Polygons as welded meshes, one for each material.

A mesh of polygons has a `name`, `positions` (of any precision), `corners` that index them, and
`face_sizes`. It may have `face_slots` (each face's place among its node's `materials`),
`attributes` with a row for each corner, `vertex_attributes`, `influences`, `morphs`,
`linear_colors`, and `smooth` if, lacking normals, a rounded shape is to be shaded so.
UVs have v running up.
"""

from collections.abc import Iterator

import numpy as np

from engine.formats.description.influences import influence_rows
from engine.formats.description.packing import Tree
from engine.formats.limits import MAX_POLYGON_CORNERS
from engine.geometry.arrays import Floats, Ints, ranges
from engine.geometry.distinct import by_vertex, distinct_rows
from engine.geometry.map_coordinates import local_origin
from engine.geometry.normals import smooth_normals
from engine.geometry.surfaces import is_faceted, is_solid
from engine.geometry.triangulate import triangulate

_DEFAULTS: Tree = {
    "face_slots": (), "attributes": {}, "vertex_attributes": {}, "influences": (), "morphs": (),
    "linear_colors": False, "smooth": False,
}  # fmt: skip


def split_meshes(scene: Tree, keep_order: bool = False) -> Tree:
    """Finish a description whose nodes each name a `mesh` of polygons and its `materials`.

    A node's `more_meshes` are further pairs of those. With `keep_order` no vertex is split or
    dropped. If the description is `sided_by_shape`, its materials are double-sided unless the
    meshes make a solid. With `edges_apart`, the lines of a rigid surface go to a child node.
    """
    meshes: list[Tree] = []
    slots: dict[int, list[tuple[int, int]]] = {}  # For each source: our meshes and their slots.
    origins = {}
    for place, node in enumerate(list(scene["nodes"])):
        node["parts"] = []
        if "mesh" not in node:
            continue
        sources = [(node.pop("mesh"), node.pop("materials")), *node.pop("more_meshes", ())]
        for source, materials in sources:
            if source not in slots:
                polygons, slots[source] = _DEFAULTS | scene["meshes"][source], []
                rigid = not (polygons["influences"] or polygons["morphs"])
                if rigid and (origin := local_origin(polygons["positions"])) is not None:
                    origins[source], polygons["positions"] = origin, polygons["positions"] - origin
                for slot, mesh in _split(polygons, keep_order):
                    slots[source].append((len(meshes), slot))
                    meshes.append(mesh)
            holder = node
            if source in origins:
                holder = _add_child(scene["nodes"], place, "geometry")
                holder["position"] = origins[source].tolist()
            for index, slot in slots[source]:
                holder["parts"].append((index, materials[slot] if slot < len(materials) else -1))
            if "skin" in holder:
                _drop_spare_joint(holder["skin"], [meshes[index] for index, _ in slots[source]])
    if scene.get("edges_apart"):
        _move_edges(scene["nodes"], meshes)
    faces = ((m["positions"], m["indices"]) for m in meshes if m["topology"] == "triangles")
    if scene.get("sided_by_shape") and not is_solid(faces):
        for material in scene["materials"]:
            material["settings"]["double_sided"] = True
    return scene | {"meshes": meshes}


def _add_child(nodes: list[Tree], parent: int, suffix: str) -> Tree:
    nodes.append({"name": f"{nodes[parent]['name']}_{suffix}", "parent": parent, "parts": []})
    return nodes[-1]


def _move_edges(nodes: list[Tree], meshes: list[Tree]) -> None:
    """So that a node's parts are its surfaces, whether or not their edges were exported."""
    for place, node in enumerate(list(nodes)):
        edges = [part for part in node["parts"] if meshes[part[0]]["topology"] == "lines"]
        if edges and not node.keys() & {"skin", "weights"}:
            node["parts"] = [part for part in node["parts"] if part not in edges]
            _add_child(nodes, place, "edges")["parts"] = edges


def _drop_spare_joint(skin: Tree, meshes: list[Tree]) -> None:
    """The mesh's own node is no bone unless some vertex follows it."""
    if all(mesh["joints"].max() < len(skin["joints"]) - 1 for mesh in meshes):
        skin["joints"], skin["inverse_binds"] = skin["joints"][:-1], skin["inverse_binds"][:-1]


def _split(mesh: Tree, keep_order: bool) -> Iterator[tuple[int, Tree]]:
    with np.errstate(over="ignore"):
        mesh["positions"] = positions = mesh["positions"].astype(np.float32)
    _check(mesh)
    attributes, count = mesh["attributes"], len(positions)
    per_vertex = {"positions": positions, **mesh["vertex_attributes"]}
    if mesh["influences"]:
        per_vertex["joints"], per_vertex["weights"] = influence_rows(mesh["influences"], count)
    groups = list(_primitives(mesh))
    as_stored = keep_order or (len(groups) == 1 and not attributes)
    if keep_order:
        per_vertex |= {
            k: by_vertex(mesh["corners"], v, count, k == "normals") for k, v in attributes.items()
        }
    faces = [mesh["corners"][rows] for _, topology, rows in groups if topology == "triangles"]
    smooth = mesh["smooth"] and faces and "normals" not in per_vertex
    smooth = smooth and not is_faceted(positions, np.vstack(faces))
    if smooth and not as_stored:
        per_vertex["normals"] = smooth_normals(positions, np.vstack(faces))  # Across the seams.
    if faces and "normals" in attributes:
        for morph in (morph for morph in mesh["morphs"] if "normals" not in morph["offsets"]):
            _add_normal_offsets(morph, positions, np.vstack(faces))
    for slot, topology, primitives in groups:
        corners = primitives.ravel()
        vertices = mesh["corners"][corners].astype(np.uint32)
        if as_stored:
            part, indices, vertices = dict(per_vertex), vertices, np.arange(count, dtype=np.uint32)
        else:
            tables = {name: values[corners] for name, values in attributes.items()}
            first, indices = distinct_rows([vertices[:, None], *tables.values()])
            vertices = vertices[first]
            part = {name: values[vertices] for name, values in per_vertex.items()}
            part |= {name: values[first] for name, values in tables.items()}
        if "normals" in part and not part["normals"].any():  # How some exporters say "none".
            del part["normals"]
        for name in part.keys() & {"uvs", "uvs2"}:
            part[name] = np.column_stack([part[name][:, 0], 1 - part[name][:, 1]])
        yield slot, part | {
            "name": mesh["name"], "indices": indices.reshape(primitives.shape),
            "topology": topology, "linear_colors": mesh["linear_colors"],
            "morphs": [_morph(morph, vertices) for morph in mesh["morphs"]],
            "flat": topology == "triangles" and "normals" not in part and not smooth,
        }  # fmt: skip


def _check(mesh: Tree) -> None:
    place, count = f"mesh {mesh['name']!r}", len(mesh["positions"])
    if len(corners := mesh["corners"]) and not 0 <= corners.min() <= corners.max() < count:
        raise ValueError(f"{place}: a polygon's index is out of range of its {count} vertices")
    if mesh["face_sizes"].max(initial=0) > MAX_POLYGON_CORNERS:
        raise ValueError(f"{place}: a polygon is past the limit of {MAX_POLYGON_CORNERS:,} corners")
    if not np.isfinite(mesh["positions"]).all():
        raise ValueError(f"{place}: one of its positions is not finite")
    if not all(np.isfinite(bone["weights"]).all() for bone in mesh["influences"]):
        raise ValueError(f"{place}: one of its skin weights is not finite")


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
        if width == 3 and sizes[faces].max() > 3:
            corners = corners[
                triangulate(mesh["positions"], mesh["corners"][corners], sizes[faces])
            ]
        rows = corners.reshape(-1, width)
        rows = rows[np.argsort(corner_slots[rows[:, 0]], kind="stable")]
        found, firsts = np.unique(corner_slots[rows[:, 0]], return_index=True)
        for slot, group in zip(found.tolist(), np.split(rows, firsts[1:]), strict=True):
            yield slot, topology, group


def _add_normal_offsets(morph: Tree, positions: Floats, triangles: Ints) -> None:
    """How a shape turns the smooth normals, which most files leave to whoever reads them."""
    known = morph["vertices"] < len(positions)
    offsets = np.zeros_like(positions)
    offsets[morph["vertices"][known]] = morph["offsets"]["positions"][known]
    if not np.isfinite(offsets).all():
        return
    touched = np.zeros(len(positions), bool)
    touched[triangles[offsets[triangles].any(axis=(1, 2))]] = True
    around = triangles[touched[triangles].any(axis=1)]
    turns = smooth_normals(positions + offsets, around) - smooth_normals(positions, around)
    morph["vertices"] = rows = np.flatnonzero(touched | offsets.any(axis=1))
    morph["offsets"] = {"positions": offsets[rows], "normals": turns[rows]}


def _morph(morph: Tree, vertices: Ints) -> Tree:
    """A shape's offsets for a part that is made of these vertices."""
    rows = np.full(int(vertices.max()) + 1, -1)
    named = np.flatnonzero(morph["vertices"] < len(rows))
    rows[morph["vertices"][named]] = named
    rows = rows[vertices]
    moved = np.flatnonzero(rows >= 0).astype(np.uint32)
    offsets = {name: values[rows[moved]] for name, values in morph["offsets"].items()}
    return {"name": morph["name"], "vertices": moved, **offsets}
