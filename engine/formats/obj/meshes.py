"""From an OBJ file's text to the arrays of its meshes: all that the cache keeps.

Every step runs once over the whole file, so that many small objects cost what one large one does.
"""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import AssetError
from engine.formats import limits
from engine.formats.cache import Record
from engine.formats.obj.mtl import unit_colors
from engine.formats.obj.outline import Outline, read_outline
from engine.formats.obj.parse import Tables, parse
from engine.formats.obj.scan import ABSENT, FACE, LINES, POINTS
from engine.formats.obj.source import Source
from engine.formats.request import Request
from engine.geometry.arrays import Bools, Floats, Ints, ranges
from engine.geometry.distinct import by_vertex
from engine.geometry.smoothing import FLAT, corner_normals
from engine.geometry.surfaces import edge_sums
from engine.geometry.threads import in_parallel
from engine.geometry.triangulate import triangulate
from engine.geometry.weld import weld

_TOPOLOGIES = {FACE: "triangles", LINES: "lines", POINTS: "points"}
_KINDS = 4  # A mesh's key is its part times this, plus its kind of element.


def build(source: Source, request: Request) -> Record:
    """The nodes, and for each mesh its ranges in the arrays that all of them share."""
    tables = parse(source, request)
    outline = read_outline(source, tables)
    data: dict[str, Any] = {"libraries": outline.libraries, "warnings": outline.warnings}
    outline.warnings += tables.warnings
    data["origin"] = [0.0] * 3 if tables.origin is None else tables.origin.tolist()
    if not len(tables.sizes):
        _use_vertices_as_points(tables, outline, request)
    if request.keep_order and outline.nodes:  # One node, since each mesh holds every vertex.
        merged: dict[tuple[int, str | None], int] = {}
        places = [merged.setdefault((0, material), len(merged)) for _, material in outline.parts]
        outline.runs = [(length, places[part], group) for length, part, group in outline.runs]
        outline.nodes, outline.parts = [(None, -1)], merged
    data |= {"nodes": outline.nodes, "meshes": [], "polypaint": tables.colors is None}
    if not len(tables.sizes):
        return data, {}

    request.progress(0.55, "welding")
    _make_missing_normals(tables, outline)
    corners, keys, corner_bounds = _sorted_primitives(tables, outline, request)
    parts = list(outline.parts)
    nodes = np.array([node for node, _ in parts])[keys // _KINDS]
    roots = np.array([n if up < 0 else up for n, (_, up) in enumerate(outline.nodes)], np.uint32)
    objects = roots[nodes]
    is_open = _open_objects(corners[:, 0], corner_bounds, keys % _KINDS == FACE, objects)
    meshes: list[dict[str, Any]] = [
        {
            "node": node, "material": material, "topology": _TOPOLOGIES[key % _KINDS],
            "indices": corner_bounds[mesh : mesh + 2].tolist(), "open": bool(is_open[mesh]),
        }
        for mesh, key in enumerate(keys.tolist())
        for node, material in [parts[key // _KINDS]]
    ]  # fmt: skip
    data["meshes"] = meshes
    if request.keep_order:
        arrays = _as_stored(tables, outline, corners)
        for entry in meshes:
            entry |= {"vertices": [0, len(tables.positions)], "arrays": [*arrays]}
        return data, arrays | {"indices": corners[:, 0].astype(np.uint32)}

    indices, rows, bounds = weld(corners, corner_bounds, len(tables.positions))
    sources = {"positions": (tables.positions, 0), "normals": (tables.normals, 2)}
    present = {"normals": np.logical_and.reduceat(rows[:, 2] != ABSENT, bounds[:-1])}
    present["uvs"] = np.logical_or.reduceat(rows[:, 1] != ABSENT, bounds[:-1])
    if present["uvs"].any():
        sources["uvs"] = tables.uvs, 1
    if (colors := _colors(tables, outline)) is not None:
        sources["colors"] = colors[0], 0
        present["colors"] = np.logical_or.reduceat(colors[1][rows[:, 0]], bounds[:-1])
    arrays = _gathered(sources, rows)
    del tables, corners, rows, sources  # Lowers the peak: tangents need room of their own.

    present["tangents"] = present["uvs"] & (keys % _KINDS == FACE)
    if present["tangents"].any():
        request.progress(0.7, "making tangents")
        indices, bounds = _add_tangents(
            arrays, indices, bounds, corner_bounds, present["tangents"], objects
        )
    for mesh, entry in enumerate(meshes):
        if mesh:
            indices[slice(*entry["indices"])] -= np.uint32(bounds[mesh])
        entry["vertices"] = bounds[mesh : mesh + 2].tolist()
        entry["arrays"] = ["positions", *(name for name, has in present.items() if has[mesh])]
    return data, arrays | {"indices": indices}


def _as_stored(tables: Tables, outline: Outline, corners: Ints) -> dict[str, NDArray[Any]]:
    """A row for each `v` line, in the file's order."""
    arrays, count = {"positions": tables.positions}, len(tables.positions)
    for name, table, column in (("uvs", tables.uvs, 1), ("normals", tables.normals, 2)):
        if len(named := corners[corners[:, column] != ABSENT]):
            arrays[name] = by_vertex(named[:, 0], table[named[:, column]], count, name == "normals")
    colors = _colors(tables, outline)
    return arrays if colors is None else arrays | {"colors": colors[0]}


def _open_objects(vertices: Ints, bounds: Ints, faces: Bools, objects: Ints) -> Bools:
    """For each mesh, whether it is triangles and its object's triangles have a rim."""
    counts = np.diff(bounds)
    triangles = vertices if faces.all() else vertices[np.repeat(faces, counts)]
    starts = (np.cumsum(counts[faces]) - counts[faces]) // 3
    sums = np.zeros(objects.max() + 1, np.uint32)
    if faces.any():
        each = np.add.reduceat(edge_sums(triangles.reshape(-1, 3)), starts, dtype=np.uint32)
        np.add.at(sums, objects[faces], each)
    # The groups of a closed body are open by themselves.
    return np.asarray(faces & (sums[objects] != 0) & (sums.sum(dtype=np.uint32) != 0))


def _gathered(sources: dict[str, tuple[Floats, int]], rows: Ints) -> dict[str, NDArray[Any]]:
    """Each table's values for the vertices, by that table's column of `rows`."""
    each = in_parallel if len(rows) > 50_000 else map  # Starting threads costs more than a prop.
    arrays = each(lambda s: s[0].take(rows[:, s[1]], axis=0), list(sources.values()))
    return dict(zip(sources, arrays, strict=True))


def _use_vertices_as_points(tables: Tables, outline: Outline, request: Request) -> None:
    """A file with vertices alone is a point cloud, as scanners write them."""
    count = len(tables.positions)
    if len(tables.uvs) > 1:
        raise AssetError(request.path, "there are vt lines but no faces: the file looks truncated")
    if not count and not tables.statements:
        raise AssetError(request.path, "the file is empty: it has no vertices")
    if not count:
        outline.warnings.append("the file has no geometry")
        return
    outline.warnings.append("the file has no faces, so its vertices are shown as points")
    tables.corners = np.full((count, 3), ABSENT, np.int32)
    tables.corners[:, 0] = np.arange(count)
    if len(tables.normals) - 1 == count:
        tables.corners[:, 2] = tables.corners[:, 0]
    tables.sizes, tables.kinds = np.array([count], np.int32), np.array([POINTS], np.uint8)
    outline.nodes, outline.parts, outline.runs = [(None, -1)], {(0, None): 0}, [(1, 0, FLAT)]


def _make_missing_normals(tables: Tables, outline: Outline) -> None:
    """For the corners of faces that name no normal, or one of no length."""
    named, sizes = tables.corners[:, 2], tables.sizes
    useless = np.einsum("ij,ij->i", tables.normals, tables.normals) == 0
    if useless.any():
        named[useless[named]] = ABSENT
    if named.min() != ABSENT:
        return
    starts = np.cumsum(sizes) - sizes
    lacking = (np.minimum.reduceat(named, starts) == ABSENT) & (tables.kinds == FACE)
    lengths, _, smoothing = np.array(outline.runs, np.int32).T
    rows = slice(None) if lacking.all() else ranges(starts[lacking], sizes[lacking])
    groups = np.repeat(smoothing, lengths)[lacking]
    made, chosen = corner_normals(tables.positions, tables.corners[rows, 0], sizes[lacking], groups)
    named[rows] = np.where(named[rows] == ABSENT, chosen + len(tables.normals) - 1, named[rows])
    tables.normals = np.concatenate([tables.normals[:-1], made, tables.normals[-1:]])


def _sorted_primitives(
    tables: Tables, outline: Outline, request: Request
) -> tuple[Ints, Ints, Ints]:
    """The corners of triangles, segments and points, mesh by mesh; the meshes' keys and bounds."""
    corners, sizes, kinds = tables.corners, tables.sizes, tables.kinds
    lengths, parts, _ = np.array(outline.runs, np.int64).T
    starts, keys = np.cumsum(lengths) - lengths, parts * _KINDS + FACE
    if not (all_faces := kinds.min() == FACE):  # Cut the runs where the kind changes.
        cuts = np.union1d(starts, np.flatnonzero(kinds[1:] != kinds[:-1]) + 1)
        starts, keys = (
            cuts,
            parts[np.searchsorted(starts, cuts, "right") - 1] * _KINDS + kinds[cuts],
        )
    # An element of n corners gives n + 1 - kind primitives, each with `kind` corners.
    kind, lengths = keys % _KINDS, np.diff(starts, append=len(sizes))
    primitives = np.add.reduceat(sizes, starts, dtype=np.int32) + (1 - kind) * lengths
    limits.require_within(request.path, int(primitives.sum()), limits.MAX_TRIANGLES, "triangles")
    counts = primitives * kind
    if not all_faces:
        corners = corners.take(_mixed_primitives(tables, np.repeat(kind, counts)), axis=0)
    elif counts.sum() != len(corners):
        corners = corners.take(triangulate(tables.positions, corners[:, 0], sizes).ravel(), axis=0)
    if (np.diff(keys) < 0).any():
        order = np.argsort(keys, kind="stable")
        corners = corners.take(ranges((np.cumsum(counts) - counts)[order], counts[order]), axis=0)
        keys, counts = keys[order], counts[order]
    last = np.flatnonzero(np.diff(keys, append=-1))
    return corners, keys[last], np.concatenate([[0], np.cumsum(counts)[last]])


def _mixed_primitives(tables: Tables, primitive_kinds: Ints) -> Ints:
    """Each primitive's corners in file order. `primitive_kinds` has an entry for each of those."""
    sizes, kinds = tables.sizes, tables.kinds
    starts, order = np.cumsum(sizes) - sizes, np.empty(len(primitive_kinds), np.intp)
    faces, lines, points = (kinds == kind for kind in (FACE, LINES, POINTS))
    rows = ranges(starts[faces], sizes[faces])
    triangles = triangulate(tables.positions, tables.corners[rows, 0], sizes[faces])
    order[primitive_kinds == FACE] = rows[triangles].ravel()
    segments = ranges(starts[lines], sizes[lines] - 1)
    order[primitive_kinds == LINES] = (segments[:, None] + [0, 1]).ravel()
    order[primitive_kinds == POINTS] = ranges(starts[points], sizes[points])
    return order


def _colors(tables: Tables, outline: Outline) -> tuple[Floats, Bools] | None:
    """Each position's colour, white by default, and whether it was given one."""
    colors, count = tables.colors, len(tables.positions)
    if colors is None:
        paint = "".join(outline.polypaint)
        if len(paint) != 8 * count or re.search("[^0-9a-fA-F]", paint):
            return None
        channels = np.frombuffer(bytes.fromhex(paint), np.uint8).reshape(-1, 4)[:, 1:]
        return channels / np.float32(255), np.ones(count, bool)
    if np.nanmin(colors) < -0.01:
        outline.warnings.append("the numbers after the vertices are not colours, and were skipped")
        return None
    given = ~np.isnan(colors[:, 0])
    colors[given], colors[~given] = unit_colors(colors[given]), 1
    return colors, given


def _add_tangents(
    arrays: dict[str, NDArray[Any]],
    indices: Ints,
    bounds: Ints,
    corner_bounds: Ints,
    mapped: Bools,
    objects: Ints,
) -> tuple[Ints, Ints]:
    """For the `mapped` meshes. Returns the indices and bounds once split vertices are put in."""
    from engine.geometry.tangents import tangent_frames

    chosen = slice(None) if mapped.all() else np.repeat(mapped, np.diff(corner_bounds))
    vertices = arrays["positions"], arrays["normals"], arrays["uvs"]
    owners = np.repeat(objects, np.diff(bounds))  # An object's meshes are one surface.
    tangents, triangles, copied = tangent_frames(*vertices, indices[chosen].reshape(-1, 3), owners)
    if len(copied):
        sources = np.concatenate([np.arange(bounds[-1]), copied])
        meshes = np.searchsorted(bounds, sources, "right") - 1
        order = np.argsort(meshes, kind="stable")  # Each copy goes to the end of its own mesh.
        arrays |= {name: array.take(sources[order], axis=0) for name, array in arrays.items()}
        tangents, places = tangents.take(order, axis=0), np.empty(len(order), np.uint32)
        places[order] = np.arange(len(order))
        indices[chosen] = triangles.ravel()
        indices, bounds = places[indices], np.concatenate([[0], np.cumsum(np.bincount(meshes))])
    arrays["tangents"] = tangents
    return indices, bounds
