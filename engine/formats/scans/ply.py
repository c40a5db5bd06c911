"""Stanford PLY: what its elements and properties mean, in the dialects of scanners' programs."""

import re

import numpy as np

from engine.formats.description.packing import Tree
from engine.formats.description.reading import reader
from engine.formats.scans.ply_tables import Column, Table, read_tables
from engine.formats.scans.surface import describe_surfaces, unit_colors
from engine.geometry.arrays import Floats, Ints, ranges
from engine.model.color import to_linear

_NORMALS = ("nx ny nz", "normal_x normal_y normal_z")
_UVS = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")
_COLORS = (
    "red green blue alpha",
    "r g b a",
    "diffuse_red diffuse_green diffuse_blue diffuse_alpha",
)
_SH_CONSTANT = 0.28209479  # The first spherical harmonic, by which splats give their colour.


def describe(content: bytes, encoding: str) -> Tree:
    tables, comments = read_tables(content, encoding)
    vertices, faces = tables.get("vertex", {}), tables.get("face", {})
    if (positions := _columns(vertices, "x y z")) is None:
        raise ValueError("it has no vertices with x, y and z")
    corners, sizes = _faces(tables, len(positions))
    found = {"normals": _columns(vertices, *_NORMALS), "uvs": _columns(vertices, *_UVS)}
    found["colors"] = _colors(vertices)
    per_vertex = {name: a.astype(np.float32) for name, a in found.items() if a is not None}
    per_corner = _corner_attributes(faces, sizes)
    if "colors" in per_vertex and "colors" in per_corner:  # MeshLab writes both, one of them blank.
        del (per_corner if np.ptp(per_vertex["colors"], axis=0).any() else per_vertex)["colors"]
    named = (re.match(r"(?i)comment\s+TextureFile\s+(.+)", comment) for comment in comments)
    images = [{"reference": match[1].strip('"'), "content": None} for match in named if match]
    mapped = bool(images) and "uvs" in per_vertex | per_corner
    slots = _columns(faces, "texnumber" if mapped else "material_index")
    mesh = {
        "name": "",
        "positions": positions.astype(float),
        "corners": corners,
        "face_sizes": sizes,
        "vertex_attributes": per_vertex,
        "attributes": per_corner,
        "smooth": True,
        "face_slots": () if slots is None else np.maximum(slots[:, 0], 0).astype(np.uint32),
    }
    materials = _textured(len(images)) if mapped else _plain(tables.get("material", {}))
    return describe_surfaces([mesh], materials) | {"images": images}


def _columns(table: Table, *choices: str) -> Floats | None:
    """(n, k): the first choice of properties that the table has."""
    for names in map(str.split, choices):
        if all(name in table and table[name].sizes is None for name in names):
            return np.column_stack([table[name].values for name in names])
    return None


def _colors(table: Table) -> Floats | None:
    values = _columns(table, *(n for rgba in _COLORS for n in (rgba, rgba.rpartition(" ")[0])))
    if values is not None:
        return unit_colors(values, 65535 if values.max() > 255 else 255)
    if (harmonics := _columns(table, "f_dc_0 f_dc_1 f_dc_2")) is not None:
        return np.asarray(np.clip(0.5 + _SH_CONSTANT * harmonics, 0, 1))
    packed = _columns(table, "rgb", "rgba")  # The Point Cloud Library's bytes: B, G, R, A.
    if packed is not None and packed.itemsize == 4:
        return unit_colors(packed.view(np.uint8)[:, 2::-1])
    return None


def _faces(tables: dict[str, Table], count: int) -> tuple[Ints, Ints]:
    """Corners and sizes: of the faces; or else of the edges, or of every point."""
    for element in ("face", "tristrips"):
        if table := tables.get(element):
            corners, sizes = table.get(
                "vertex_indices", table.get("vertex_index", Column(np.ones(0)))
            )
            if sizes is None or (corners.dtype.kind == "f" and (corners % 1 != 0).any()):
                raise ValueError("its faces need a list of whole numbers named vertex_indices")
            corners = corners.astype(np.int64)
            return (corners, sizes) if element == "face" else _strips(corners, sizes)
    if (edges := _columns(tables.get("edge", {}), "vertex1 vertex2")) is not None:
        return edges.ravel().astype(np.int64), np.full(len(edges), 2)
    return np.arange(count), np.ones(count, np.intp)


def _strips(indices: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """A strip ends with its row, or at -1."""
    indices = np.insert(indices, np.cumsum(sizes), -1)
    ends = np.flatnonzero(indices == -1)
    starts = np.append(0, ends[:-1] + 1)
    counts = np.maximum(ends - starts - 2, 0)
    firsts, odd = ranges(starts, counts), ranges(np.zeros_like(counts), counts) % 2
    corners = indices[np.column_stack([firsts + odd, firsts + 1 - odd, firsts + 2])]
    return corners.ravel(), np.full(len(corners), 3)


def _corner_attributes(faces: Table, sizes: Ints) -> dict[str, Floats]:
    attributes = {}
    if (colors := _colors(faces)) is not None:
        attributes["colors"] = np.repeat(colors.astype(np.float32), sizes, axis=0)
    uvs, counts = faces.get("texcoord", Column(np.ones(0)))
    if counts is not None and (whole := counts == 2 * sizes).any():  # Unmapped faces list none.
        attributes["uvs"] = np.zeros((sizes.sum(), 2), np.float32)
        attributes["uvs"][np.repeat(whole, sizes)] = uvs[np.repeat(whole, counts)].reshape(-1, 2)
    return attributes


def _textured(count: int) -> list[Tree]:
    """A scan's vertex colours repeat its texture, so they serve only where that is missing."""
    maps = ({"image": n, "settings": {}, "replaces_colors": True} for n in range(count))
    return [{"settings": {"name": ""}, "maps": {"color_map": use}} for use in maps]


def _plain(materials: Table) -> list[Tree]:
    colors = _colors(materials)
    rows = [] if colors is None else to_linear(colors[:, :3]).tolist()
    return [{"settings": {"name": "", "color": row}, "maps": {}} for row in rows]


read = reader(describe)
