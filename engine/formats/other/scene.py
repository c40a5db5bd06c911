"""What assimp reads from a file, as a description. Runs in the worker."""

import re
from pathlib import Path
from typing import Any

import assimp_py
import numpy as np

from engine.formats.description.packing import Tree
from engine.formats.limits import MAX_DEPTH
from engine.formats.other import containers, tables
from engine.formats.other.materials import describe_materials
from engine.formats.other.rigging import describe_clips, describe_skins, influences
from engine.formats.other.source import Source
from engine.geometry.arrays import Bytes, Floats
from engine.geometry.distinct import distinct_rows
from engine.geometry.rotations import compose, decompose

_PREPARE = {
    ".stl": tables.stl,
    ".ply": tables.ply,
    ".off": tables.off,
    ".dae": containers.collada,
    ".3ds": containers.studio,
    ".lwo": containers.lightwave,
    ".3mf": containers.manufacturing,
}
_Z_UP_TO_Y_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def describe(content: Bytes, copy: str, encoding: str) -> Tree:
    """`copy` is where assimp will read the file; its suffix picks the format."""
    if not len(content):
        raise ValueError("the file is empty")
    prepare = _PREPARE.get(Path(copy).suffix, _unchanged)
    source = prepare(content.tobytes(), encoding)
    Path(copy).write_bytes(source.content)
    scene = _imported(copy)
    root, metres = _root_matrix(scene, source)
    nodes = _nodes(scene, source, root, metres)
    meshes = [_mesh(mesh, source, metres) for mesh in scene.meshes]
    describe_skins(scene, nodes, meshes, source, metres)
    clips = describe_clips(scene, nodes, source, metres)
    for node in nodes:  # Only now: bones and tracks go by assimp's names.
        node["name"] = source.labels.get(node["name"], node["name"])
    if source.animated and not hasattr(scene, "animations"):
        source.warnings.append("skins and clips are left out: assimp-py 1.2 is needed for them")
    materials = describe_materials(scene, source)
    return {
        "nodes": nodes,
        "meshes": meshes,
        "clips": clips,
        "warnings": source.warnings,
    } | materials


def _unchanged(content: bytes, encoding: str) -> Source:
    rigged = b"SkinWeights" in content or b"AnimationKey" in content  # As .x files say it.
    return Source(content, animated=rigged)


def _imported(path: str) -> Any:
    steps = assimp_py.Process_Triangulate | assimp_py.Process_TransformUVCoords
    try:
        try:  # Validation comes first, so that triangulation meets no bad index.
            return assimp_py.import_file(path, steps | assimp_py.Process_ValidateDataStructure)
        except RuntimeError as error:
            if "contains no faces" not in str(error):
                raise
            return assimp_py.import_file(path, 0)  # A point cloud.
    except RuntimeError as error:
        cause = str(error).removeprefix(f"Assimp error loading '{path}': ")
        if "bad_alloc" in cause:
            raise MemoryError from error
        raise ValueError(cause.replace(path, "the file") or "it holds no meshes") from error
    except UnicodeDecodeError as error:
        raise ValueError("it is damaged, or a name in it is not UTF-8") from error
    except ValueError as error:
        raise ValueError("it has lines or points among its faces: export faces only") from error


def _root_matrix(scene: Any, source: Source) -> tuple[Floats, float]:
    """The root's matrix, and the uniform scale taken out of it to be baked into all below."""
    matrix = np.array(scene.root_node.transformation)
    matrix = _Z_UP_TO_Y_UP @ matrix if source.z_up else matrix
    scales = np.linalg.norm(matrix[:3, :3], axis=0)
    scale = float(scales[0]) if scales[0] > 0 and np.allclose(scales, scales[0], atol=0) else 1.0
    matrix[:3] /= scale  # Its translation too: `_nodes` scales them all.
    return matrix, scale * source.metres


def _nodes(scene: Any, source: Source, root: Floats, metres: float) -> list[Tree]:
    nodes: list[Tree] = []
    waiting = [(scene.root_node, -1, 0)]
    while waiting:
        node, parent, depth = waiting.pop()
        name, matrix = source.name(node.name), np.array(node.transformation if nodes else root)
        if depth > MAX_DEPTH:
            raise ValueError(f"nodes are nested past the limit of {MAX_DEPTH:,}")
        if not np.isfinite(matrix).all():
            raise ValueError(f"node {name!r}: its matrix is not finite")
        if re.fullmatch(r"|<.*>|\$ColladaAutoName.*", name):  # One that assimp made up.
            name = f"node_{len(nodes)}" if nodes else "root"
        matrix[:3, 3] *= metres
        factors = _without_shear(matrix)
        for label, factor in zip(
            (f"{source.labels.get(name, name)}_shear", name)[-len(factors) :], factors, strict=True
        ):
            position, rotation, scale = (row[0].tolist() for row in decompose(factor[None]))
            pose = {"position": position, "rotation": rotation, "scale": scale}
            nodes.append({"name": label, "parent": parent, "parts": [], **pose})
            parent = len(nodes) - 1
        for index in node.mesh_indices:
            material = scene.meshes[index].material_index if source.use_material else -1
            nodes[-1]["parts"].append((index, material))
        waiting += [(child, parent, depth + 1) for child in reversed(node.children)]
    return nodes


def _without_shear(matrix: Floats) -> list[Floats]:
    """The matrix, or two whose product it is, that a position, rotation and scale can hold."""
    linear = matrix[:3, :3]
    if (
        np.abs(compose(*decompose(matrix[None]))[0, :3, :3] - linear).max()
        <= 1e-4 * abs(linear).max()
    ):
        return [matrix]
    left, stretch, right = np.linalg.svd(linear)
    outer, inner = matrix.copy(), np.eye(4)
    outer[:3, :3], inner[:3, :3] = left * stretch, right
    return [outer, inner]


def _mesh(mesh: Any, source: Source, metres: float) -> Tree:
    name, count = source.name(mesh.name), mesh.num_vertices
    if not count:
        raise ValueError(f"mesh {name!r}: it has no vertices")

    def rows(view: memoryview) -> Floats:
        return np.array(view, np.float32).reshape(count, -1)

    arrays: Tree = {"positions": rows(mesh.vertices) * np.float32(metres)}
    # Some exporters fill the normals with zeros.
    if source.use_normals and mesh.normals and rows(mesh.normals).any(axis=1).mean() > 0.5:
        arrays["normals"] = rows(mesh.normals)
    for key, view in zip(("uvs", "uvs2"), mesh.texcoords or (), strict=False):
        uvs = np.pad(rows(view), ((0, 0), (0, 2)))
        arrays[key] = np.column_stack([uvs[:, 0], 1 - uvs[:, 1]])
    if mesh.colors:
        arrays["colors"] = rows(mesh.colors[0])
    arrays |= influences(mesh)
    first, welded = distinct_rows(arrays.values())
    indices = np.array(mesh.indices) if mesh.indices else np.arange(count)
    if indices.max() >= count:
        raise ValueError(f"mesh {name!r}: an index is out of range of its {count} vertices")
    return {key: values[first] for key, values in arrays.items()} | {
        "name": name,
        "indices": welded[indices].reshape(-1, 3 if mesh.indices else 1),
        "topology": "triangles" if mesh.indices else "points",
        "flat": bool(mesh.indices) and source.flat and "normals" not in arrays,
        "linear_colors": source.linear_colors,
    }
