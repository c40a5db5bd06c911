"""From an OBJ file's text to checked tables, a span of lines to each thread."""

import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import AssetError
from engine.formats import limits
from engine.formats.obj import scan
from engine.formats.obj.text import PADDING, decoded, line_at
from engine.formats.request import Request
from engine.geometry.arrays import Bytes, Floats, Ints
from engine.geometry.threads import WORKERS, in_parallel

SPAN_BYTES = 6 * 2**20

_STATEMENT_END = re.compile(rb"[^\\ \t\r\n][ \t]*+[\r\n]")
_WORD = re.compile(rb"[^\s]{0,40}")
# Each table's columns and type, and the fewest bytes of text that can make a row of it.
_TABLES = (
    (3, np.float32, 7), (2, np.float32, 4), (3, np.float32, 8), (4, np.float32, 13),
    (3, np.int32, 2), (2, np.int32, 3), (3, np.int32, 2),
)  # fmt: skip
_CAUSES = {
    scan.BAD_NUMBER: "{word!r} is not a finite number",
    scan.TOO_LARGE: "{word!r} is too large to be a finite 32-bit number",
    scan.FEW_NUMBERS: "too few numbers: v and vn take three, and vt one or more",
    scan.BAD_INDEX: "{word!r} is not a valid v, v/vt, v//vn or v/vt/vn; indices count from 1",
    scan.FEW_CORNERS: "too few vertices: f takes three or more, l two and p one",
    scan.CUT_SHORT: "the file ends in the middle of a face: it looks truncated",
    scan.BINARY: "a null byte: the file is damaged or binary, or needs load(encoding=...)",
}


@dataclass
class Tables:
    """What an OBJ file states. `uvs` and `normals` end in an extra row, which index -1 picks."""

    positions: Floats  # (v, 3)
    uvs: Floats  # (vt + 1, 2), v growing downward
    normals: Floats  # (vn + 1, 3), of length 1 or 0
    colors: Floats | None  # (v, 3) as written; NaN for a vertex without
    corners: Ints  # (c, 3) int32 rows of positions, uvs and normals; -1 for none
    sizes: Ints  # (e,) the corners of each face, polyline or run of points
    kinds: Ints  # (e,) scan.FACE, LINES or POINTS
    statements: list[tuple[int, int, int]]  # Other lines: start, end, and the elements before it


def parse(text: Bytes, request: Request) -> Tables:
    """Raises `AssetError` for the first line that is wrong."""
    path, spans = request.path, _spans(text, request.path)
    pieces: list[list[NDArray[Any]]] = []
    for at in range(0, len(spans), 16 * WORKERS):  # Progress is told on the caller's thread.
        request.progress(0.1 + 0.4 * at / len(spans), "parsing")
        pieces += in_parallel(lambda s: _scan(text, s, path), spans[at : at + 16 * WORKERS])
    counts = np.array(
        [[0] * len(_TABLES)] + [[len(t) for t in piece] for piece in pieces], np.int64
    )
    bases, totals = counts.cumsum(axis=0), counts.sum(axis=0)
    limits.require_within(path, int(totals.max()), limits.MAX_VERTICES, "vertices")

    positions = np.empty((totals[scan.POSITIONS], 3), np.float32)
    uvs = np.empty((totals[scan.UVS] + 1, 2), np.float32)
    normals = np.empty((totals[scan.NORMALS] + 1, 3), np.float32)
    uvs[-1], normals[-1] = 0, (0, 1, 0)
    colors = np.full_like(positions, np.nan) if totals[scan.COLORS] else None
    corners = np.empty((totals[scan.CORNERS], 3), np.int32)
    sizes, kinds = (np.empty(totals[scan.ELEMENTS], dtype) for dtype in (np.int32, np.uint8))

    def join(index: int) -> list[list[int]]:
        piece, base, span = pieces[index], bases[index], spans[index]
        pieces[index] = []
        rows = [slice(*pair) for pair in zip(base, bases[index + 1], strict=True)]
        for slot, table in enumerate((positions, uvs, normals)):
            table[rows[slot]] = piece[slot]
        if colors is not None:
            given = piece[scan.COLORS]
            colors[base[scan.POSITIONS] + given[:, 3].astype(np.intp)] = given[:, :3]
        sizes[rows[scan.ELEMENTS]], kinds[rows[scan.ELEMENTS]] = piece[scan.ELEMENTS].T
        wrong = scan.place(piece[scan.CORNERS], base, totals, corners[rows[scan.CORNERS]])
        if wrong >= 0:
            corner, column = divmod(wrong, 3)
            cause = f"the file has {totals[column]} {('v', 'vt', 'vn')[column]} lines"
            if piece[scan.CORNERS][corner, column] < 0:
                cause = f"it counts back past the first {('v', 'vt', 'vn')[column]} line"
            _scan(text, span, path, corner, "the index in {word!r} is out of range: " + cause)
        _check_polygons(text, span, path, piece[scan.ELEMENTS])
        shift = np.array([span[0], span[0], base[scan.ELEMENTS]])
        return list((piece[scan.STATEMENTS] + shift).tolist())

    statements = [(a, b, c) for part in in_parallel(join, range(len(spans))) for a, b, c in part]
    return Tables(positions, uvs, normals, colors, corners, sizes, kinds, statements)


def _spans(text: Bytes, path: Path) -> list[tuple[int, int]]:
    size, cuts = len(text) - len(PADDING), [0]
    while (at := cuts[-1] + SPAN_BYTES) < size:
        end = _STATEMENT_END.search(text.data, at, min(size, at + limits.MAX_LINE_BYTES))
        if end is None and size - at > limits.MAX_LINE_BYTES:
            cause = f"a line is longer than the limit of {limits.MAX_LINE_BYTES:,} bytes"
            raise AssetError(path, cause, line_at(text, at))
        cuts.append(end.end() if end else size)
    return list(pairwise(dict.fromkeys([*cuts, size])))


def _scan(
    text: Bytes, span: tuple[int, int], path: Path, wanted: int = -1, cause: str = ""
) -> list[NDArray[Any]]:
    """A span's tables. With `wanted`, raises `cause` at the line of the corner so numbered."""
    size, counts = span[1] - span[0], np.zeros(len(_TABLES), np.int64)
    # Room for the worst case costs nothing: pages that are not written to are never backed.
    tables = [np.empty((size // least + 2, width), dtype) for width, dtype, least in _TABLES]
    fault, offset = scan.scan(text, *span, wanted, counts, np.zeros(7), *tables)
    if fault:
        begin = offset - len(re.split(rb"\s", text[max(offset - 20, 0) : offset].tobytes())[-1])
        match = _WORD.match(text.data, begin)
        word = decoded(text[begin : match.end() if match else begin])
        cause = _CAUSES.get(fault, cause).format(word=word)
        if fault == scan.BAD_NUMBER and "," in word:
            cause += ": export again with decimal points, and spaces between the numbers"
        raise AssetError(path, cause, line_at(text, offset))
    for table, count in zip(tables, counts, strict=True):
        table.resize((count, table.shape[1]), refcheck=False)
    return tables


def _check_polygons(text: Bytes, span: tuple[int, int], path: Path, elements: Ints) -> None:
    sizes, kinds = elements.T
    for face in np.flatnonzero(sizes > limits.MAX_POLYGON_CORNERS):
        if kinds[face] == scan.FACE:
            cause = f"a face has more corners than the limit of {limits.MAX_POLYGON_CORNERS:,}"
            _scan(text, span, path, int(sizes[:face].sum()), cause)
