"""Writing a model, as posed at rest, to OBJ with an MTL and textures beside it."""

import copy
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import AssetError
from engine.formats.files import read_bytes, write_atomically
from engine.formats.obj.mtl_writer import MtlWriter, Names, safe
from engine.formats.placement import far_origin, move_origin
from engine.geometry.arrays import Floats, normalized
from engine.geometry.distinct import distinct_rows
from engine.geometry.normals import smooth_normals
from engine.model import Mesh, Model, Node
from engine.model.color import to_srgb

_KEYWORDS = {"triangles": "f", "lines": "l", "points": "p"}
_ROWS_AT_ONCE = 65_536


def write(model: Model, path: Path) -> list[str]:
    """Returns notes on what the files cannot hold."""
    library, names = MtlWriter(path), Names("object")
    near, origin = model, far_origin(model)
    if origin is not None:  # Posing is done in 32 bits, so it must be done near the origin.
        move_origin(near := Model(map(copy.copy, model.nodes)), origin)
    matrices, counts = near.node_matrices(), np.zeros(3, np.int64)
    body: list[bytes] = []
    last = -1
    for index, part, positions in near.posed():
        positions = positions if origin is None else positions + origin
        if not part.mesh.indices.size:
            continue
        node = model.nodes[index]
        if not np.isfinite(positions).all():
            raise AssetError(path, f"the positions of {node.name!r} are not finite once posed")
        if index != last:
            body.append(f"o {names.unique(node.name)}\n".encode())
        last = index
        body.append(f"usemtl {library.add(part.material)}\n".encode())
        body += _mesh_lines(part.mesh, node, matrices[index], positions, counts)
    files = library.files
    files[path] = b"".join([f"mtllib {_add_mtl(model, library)}\n".encode(), *body])
    lost = [*_lost(model), *library.lost]
    notes = [f"OBJ cannot hold {what}" for what in lost]
    if changed := names.changed + library.names.changed:
        notes.append(f"{changed} names were changed to be unique single words")
    write_atomically(files)  # The OBJ last, so that whoever sees it finds the others in place.
    return notes


def _add_mtl(model: Model, library: MtlWriter) -> str:
    """Returns its name: the OBJ's own, unless that would replace anything but its last export."""
    path, content = library.path, _stamped("".join(library.lines).encode())
    plain = path.with_name(f"{safe(path.stem)}.mtl")
    free = not os.path.lexists(plain)
    if plain.is_file() and path.exists() and not model.was_read_from(plain):
        old = read_bytes(plain)
        free = old == _stamped(old.partition(b"\n")[2])
    if not free or plain.stem != path.stem:
        return library.add_file(content, ".mtl")
    library.files[plain] = content
    return plain.name


def _stamped(mtl: bytes) -> bytes:
    """With a first line that tells an MTL as we wrote it from one that somebody worked on."""
    return f"# scene-engine {hashlib.sha256(mtl).hexdigest()[:12]}\n".encode() + mtl


def _mesh_lines(
    mesh: Mesh, node: Node, matrix: Floats, positions: Floats, counts: NDArray[np.int64]
) -> Iterator[bytes]:
    """`counts` holds the v, vt and vn lines so far, and is brought up to date."""
    skinned = node.skin is not None and mesh.joints is not None
    # The rows of the inverse, times the determinant: they exist for a flattened node too.
    axes = matrix[:3, :3].T.astype(np.float64)
    cofactors = np.cross(axes[[1, 2, 0]], axes[[2, 0, 1]])
    mirrored = not skinned and axes[0] @ cofactors[0] < 0
    indices = mesh.indices[:, ::-1] if mirrored else mesh.indices
    normals: Floats | None = None
    if mesh.topology == "triangles" and not mesh.flat:
        if skinned or (mesh.morphs and any(node.weights)):
            normals = _posed_normals(mesh, positions, indices)
        else:
            normals = normalized(mesh.normals @ (-cofactors if mirrored else cofactors))

    if mesh.colors is not None:
        colors = mesh.colors[:, :3]
        colors = np.clip(to_srgb(colors) if mesh.linear_colors else colors, 0, 1)
        positions = np.hstack([positions, colors])
    uvs = mesh.uvs if mesh.topology != "points" else None
    tables = positions, None if uvs is None else uvs * (1, -1) + (0, 1), normals
    for keyword, table in zip(("v", "vt", "vn"), tables, strict=True):
        if table is not None:
            digits = 13 if keyword == "v" and table.dtype == np.float64 else 9
            yield from _rows(keyword + f" %.{digits}g" * table.shape[1], table)
    present = np.array([table is not None for table in tables])
    corner = "/".join("%d" if there else "" for there in present).rstrip("/")
    yield b"s off\n" if mesh.flat else b"s 1\n"
    numbers = (indices[..., None] + 1 + counts[present]).reshape(len(indices), -1)
    yield from _rows(_KEYWORDS[mesh.topology] + f" {corner}" * indices.shape[1], numbers)
    counts[present] += len(positions)


def _posed_normals(mesh: Mesh, positions: Floats, triangles: NDArray[Any]) -> Floats:
    """Made afresh: smooth across UV seams, and sharp where the mesh's own normals are."""
    firsts, same = distinct_rows([mesh.positions, mesh.normals])
    return smooth_normals(positions[firsts], same[triangles])[same]


def _rows(pattern: str, table: NDArray[Any]) -> Iterator[bytes]:
    for at in range(0, len(table), _ROWS_AT_ONCE):
        block = table[at : at + _ROWS_AT_ONCE]
        yield (f"{pattern}\n".encode() * len(block)) % tuple(block.ravel().tolist())


def _lost(model: Model) -> list[str]:
    nodes, meshes = model.nodes, model.meshes
    moved = (model.node_matrices() != np.eye(4)).any() or any(node.parent >= 0 for node in nodes)
    present = {
        "animation clips": bool(model.clips),
        "skins: the rest pose was written": any(node.skin for node in nodes),
        "morph targets: their rest weights were applied": any(mesh.morphs for mesh in meshes),
        "a hierarchy or transforms: they were applied to the vertices": moved,
        "hidden nodes: they were left out": any(node.hidden for node in nodes),
        "lights": any(node.light for node in nodes),
        "cameras": any(node.camera for node in nodes),
        "material variants": bool(model.variants),
        "a second UV set": any(mesh.uvs2 is not None for mesh in meshes),
        "a mesh's custom numbers or levels": any(m.custom is not None or m.levels for m in meshes),
        "the alpha of vertex colours": any(
            mesh.colors is not None and (mesh.colors[:, 3:] < 1).any() for mesh in meshes
        ),
        "extras": any(thing.extras for thing in (model, *nodes)),  # type: ignore[attr-defined]
    }
    return [what for what, there in present.items() if there]
