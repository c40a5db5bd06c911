"""A <geometry> as polygons, with one material slot for each of its groups of primitives."""

from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from engine.formats.collada.document import Document, integers
from engine.formats.description.packing import Tree
from engine.geometry.arrays import Floats, Ints
from engine.geometry.triangulate import triangulate_with_holes

_GROUPS = ("triangles", "polylist", "polygons", "tristrips", "trifans", "lines", "linestrips")
_LAYERS = {"NORMAL": ["normals"], "TEXCOORD": ["uvs", "uvs2"], "COLOR": ["colors"]}
_BLANKS = {"normals": (0, 0, 0), "uvs": (0, 0), "uvs2": (0, 0), "colors": (1, 1, 1, 1)}


class Slot(NamedTuple):
    """The `symbol` by which a group asks for its material, and the number of its second UV set."""

    symbol: str
    second_uv_set: str | None


def read_positions(document: Document, geometry: Element) -> Floats:
    """(n, 3), in metres."""
    document.enter(geometry)
    rows = document.rows(document.inputs(geometry.find("mesh/vertices")).get("POSITION"))
    return _widened(rows, (0, 0, 0)) * document.metres


def read_geometry(document: Document, geometry: Element) -> tuple[Tree, list[Slot]]:
    """A mesh as `description.polygons` takes it."""
    name = geometry.get("id") or geometry.get("name", "")
    positions = read_positions(document, geometry)
    slots, corners, sizes, layers = [], [np.zeros(0, int)], list[Ints](), list[Tree]()
    for group in (each for each in geometry.iterfind("mesh/*") if each.tag in _GROUPS):
        inputs = [(each, int(each.get("offset", 0))) for each in group.findall("input")]
        vertex = next((at for each, at in inputs if each.get("semantic") == "VERTEX"), None)
        if vertex is None or not all(0 <= at < 1000 for _, at in inputs):
            raise ValueError(f"mesh {name!r}: its <{group.tag}> have no valid inputs")
        inputs = [(each, vertex) for each in geometry.iterfind("mesh/vertices/input")] + inputs
        try:
            rows, counts = _polygons(group, max(at for _, at in inputs) + 1, positions, vertex)
        except (ValueError, IndexError) as error:
            raise ValueError(f"mesh {name!r}: its <{group.tag}> are damaged: {error}") from error
        sets = [each.get("set") for each, _ in inputs if each.get("semantic") == "TEXCOORD"]
        slots.append(Slot(group.get("material", ""), sets[1] if len({*sets[:2]}) > 1 else None))
        corners.append(rows[:, vertex])
        sizes.append(counts)
        layers.append(_layers(document, inputs, rows, name))
    attributes = {
        kind: np.vstack(
            [
                found.get(kind, np.tile(blank, (len(vertices), 1)))
                for found, vertices in zip(layers, corners[1:], strict=True)
            ],
            dtype=np.float32,
        )
        for kind, blank in _BLANKS.items()
        if any(kind in found for found in layers)
    }
    return {
        "name": name,
        "positions": positions,
        "corners": np.concatenate(corners),
        "face_sizes": np.concatenate([corners[0], *sizes]),
        "face_slots": np.repeat(np.arange(len(sizes)), np.array([len(s) for s in sizes], int)),
        "attributes": attributes,
    }, slots


def _polygons(group: Element, width: int, positions: Floats, vertex: int) -> tuple[Ints, Ints]:
    """A row of `width` indices for each corner, and the faces' sizes."""

    def runs(owner: Element, tag: str) -> list[Ints]:
        return [integers(each).reshape(-1, width) for each in owner.findall(tag)]

    pieces = runs(group, "p")
    if group.tag in ("tristrips", "trifans", "linestrips"):
        pieces = [run[_unrolled(group.tag, len(run))].reshape(-1, width) for run in pieces]
    for holed in group.findall("ph"):
        rings = runs(holed, "p") + runs(holed, "h")
        cut = triangulate_with_holes([positions[ring[:, vertex]] for ring in rings])
        pieces += list(np.vstack(rings)[cut])
    rows = np.vstack([np.zeros((0, width), int), *pieces])
    if group.tag == "polygons":
        sizes = np.array([len(piece) for piece in pieces], int)
    elif group.tag == "polylist":
        sizes = integers(group.find("vcount"))
    else:
        size = 2 if group.tag.startswith("line") else 3
        sizes = np.full(len(rows) // size, size)
    if sizes.sum() != len(rows) or sizes.min(initial=0) < 0:
        raise ValueError(f"{len(rows):,} corners do not make its faces")
    return rows, sizes


def _unrolled(kind: str, count: int) -> Ints:
    """The corners of each triangle or line of a strip or a fan."""
    if kind == "linestrips":
        return np.column_stack([np.arange(count - 1), np.arange(1, count)])
    at = np.arange(count - 2)
    if kind == "trifans":
        return np.column_stack([np.zeros_like(at), at + 1, at + 2])
    return np.column_stack([at + at % 2, at + 1 - at % 2, at + 2])


def _layers(document: Document, inputs: list[tuple[Element, int]], rows: Ints, name: str) -> Tree:
    """Each corner's normal, UVs and colour, as far as the group has them."""
    found: Tree = {}
    for each, offset in inputs:
        kind = next((k for k in _LAYERS.get(each.get("semantic", ""), ()) if k not in found), None)
        if kind is None:
            continue
        values, picks = _widened(document.rows(each.get("source")), _BLANKS[kind]), rows[:, offset]
        if not (known := (picks >= 0) & (picks < len(values))).all():
            document.warnings.append(f"mesh {name!r}: some corners have no {kind}")
        if len(values):
            found[kind] = np.vstack([values, _BLANKS[kind]])[np.where(known, picks, -1)]
    return found


def _widened(rows: Floats, blank: tuple[int, ...]) -> Floats:
    """As many columns as `blank` has, which fills those that are missing."""
    missing = np.tile(blank[rows.shape[1] :], (len(rows), 1))
    return np.hstack([rows[:, : len(blank)], missing])
