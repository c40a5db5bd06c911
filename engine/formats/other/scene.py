"""What assimp reads from a file, as a description. Runs in the worker."""

import re
from pathlib import Path
from typing import Any

import assimp_py
import numpy as np

from engine.formats.description.nodes import add_node
from engine.formats.description.packing import Tree
from engine.formats.limits import MAX_DEPTH
from engine.formats.other import containers
from engine.formats.other.materials import describe_materials
from engine.formats.other.rigging import describe_clips, describe_skins, influences
from engine.formats.other.source import Source
from engine.geometry.arrays import Bytes, Floats
from engine.geometry.distinct import distinct_rows
from engine.geometry.surfaces import is_faceted

_PREPARE = {".3ds": containers.studio, ".lwo": containers.lightwave}


def describe(content: Bytes, copy: str, encoding: str) -> Tree:
    """`copy` is where assimp will read the file; its suffix picks the format."""
    if not len(content):
        raise ValueError("the file is empty")
    data, prepare = content.tobytes(), _PREPARE.get(Path(copy).suffix)
    source = prepare(data, encoding) if prepare else Source(data)
    Path(copy).write_bytes(source.content)
    scene = _imported(copy)
    root, metres = _root_matrix(scene)
    nodes = _nodes(scene, source, root, metres)
    meshes = [_mesh(mesh, source, metres) for mesh in scene.meshes]
    describe_skins(scene, nodes, meshes, source, metres)
    warnings = []
    rigged = b"SkinWeights" in data or b"AnimationKey" in data  # As .x files say it.
    if rigged and not hasattr(scene, "animations"):
        warnings.append("skins and clips are left out: assimp-py 1.2 is needed for them")
    return {
        "nodes": nodes,
        "meshes": meshes,
        "clips": describe_clips(scene, nodes, source, metres),
        "warnings": warnings,
        **describe_materials(scene, source),
    }


def _imported(path: str) -> Any:
    steps = assimp_py.Process_Triangulate | assimp_py.Process_TransformUVCoords
    try:  # Validation comes first, so that triangulation meets no bad index.
        return assimp_py.import_file(path, steps | assimp_py.Process_ValidateDataStructure)
    except RuntimeError as error:
        cause = str(error).removeprefix(f"Assimp error loading '{path}': ")
        if "bad_alloc" in cause:
            raise MemoryError from error
        raise ValueError(cause.replace(path, "the file") or "it holds no meshes") from error
    except UnicodeDecodeError as error:
        raise ValueError("it is damaged, or a name in it is not UTF-8") from error
    except ValueError as error:
        raise ValueError("it has lines or points among its faces: export faces only") from error


def _root_matrix(scene: Any) -> tuple[Floats, float]:
    """The root's matrix, and the uniform scale taken out of it to be baked into all below."""
    matrix = np.array(scene.root_node.transformation)
    scales = np.linalg.norm(matrix[:3, :3], axis=0)
    scale = float(scales[0]) if scales[0] > 0 and np.allclose(scales, scales[0], atol=0) else 1.0
    matrix[:3] /= scale  # Its translation too: `_nodes` scales them all.
    return matrix, scale


def _nodes(scene: Any, source: Source, root: Floats, metres: float) -> list[Tree]:
    nodes: list[Tree] = []
    waiting = [(scene.root_node, -1, 0)]
    while waiting:
        node, parent, depth = waiting.pop()
        name, matrix = source.name(node.name), np.array(node.transformation if nodes else root)
        if depth > MAX_DEPTH:
            raise ValueError(f"nodes are nested past the limit of {MAX_DEPTH:,}")
        if re.fullmatch(r"|<.*>", name):  # One that assimp made up.
            name = f"node_{len(nodes)}" if nodes else "root"
        matrix[:3, 3] *= metres
        parent = add_node(nodes, name, parent, matrix)
        nodes[parent]["parts"] = [(at, scene.meshes[at].material_index) for at in node.mesh_indices]
        waiting += [(child, parent, depth + 1) for child in reversed(node.children)]
    return nodes


def _mesh(mesh: Any, source: Source, metres: float) -> Tree:
    name, count = source.name(mesh.name), mesh.num_vertices
    if not count:
        raise ValueError(f"mesh {name!r}: it has no vertices")

    def rows(view: memoryview) -> Floats:
        return np.array(view, np.float32).reshape(count, -1)

    arrays: Tree = {"positions": rows(mesh.vertices) * np.float32(metres)}
    # Some exporters fill the normals with zeros.
    if mesh.normals and rows(mesh.normals).any(axis=1).mean() > 0.5:
        arrays["normals"] = rows(mesh.normals)
    for key, view in zip(("uvs", "uvs2"), mesh.texcoords or (), strict=False):
        uvs = np.pad(rows(view), ((0, 0), (0, 2)))
        arrays[key] = np.column_stack([uvs[:, 0], 1 - uvs[:, 1]])
    if mesh.colors:
        arrays["colors"] = rows(mesh.colors[0])
    arrays |= influences(mesh)
    triangles = np.array(mesh.indices).reshape(-1, 3)
    if triangles.max() >= count:
        raise ValueError(f"mesh {name!r}: an index is out of range of its {count} vertices")
    guessed = "normals" in arrays and not source.smoothed
    if guessed and is_faceted(arrays["positions"], triangles, arrays["normals"]):
        del arrays["normals"]
    first, welded = distinct_rows(arrays.values())
    faces = {"name": name, "indices": welded[triangles], "flat": "normals" not in arrays}
    return {key: values[first] for key, values in arrays.items()} | faces
