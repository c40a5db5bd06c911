"""From an OBJ file's text to checked tables, a span of lines to each thread."""

import re
import threading
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from engine.formats import limits
from engine.formats.obj import scan
from engine.formats.obj.source import CHANGED, PADDING, Source
from engine.formats.obj.text import decoded
from engine.formats.request import Request
from engine.geometry.arrays import Bytes, Floats, Ints
from engine.geometry.map_coordinates import local_origin
from engine.geometry.threads import as_ready, in_parallel

SPAN_BYTES = 2 * 2**20

_STATEMENT_END = re.compile(rb"[^\\ \t\r\n][ \t]*+[\r\n]")
_WORD = re.compile(rb"[^\s]{0,40}")
# Each table's columns and type, and the fewest bytes of text that can make a row of it.
_TABLES: tuple[tuple[int, type[Any], int], ...] = (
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
    statements: list[tuple[bytes, int, int]]  # Other lines: text, offset, and elements before it
    origin: Floats | None  # What was taken off the positions.
    warnings: list[str]


class _Piece(NamedTuple):
    tables: list[NDArray[Any]]
    statements: list[bytes]
    mended: int


def parse(source: Source, request: Request, origin: Floats | None = None) -> Tables:
    """Raises `AssetError` for the first line that is wrong."""
    spans, scanner = _spans(source), _Scanner(source, origin)
    mended, lacking = 0, np.zeros((len(spans), 3), np.int64)
    stores, lines = [bytearray() for _ in _TABLES], list[bytes]()
    # For each span, and then for the end, the rows of each table before it.
    bases = np.zeros((len(spans) + 1, len(_TABLES)), np.int64)
    for index, piece in enumerate(as_ready(scanner.scan, spans)):
        request.progress(0.1 + 0.4 * index / len(spans), "parsing")
        for store, table in zip(stores, piece.tables, strict=True):
            store += table.data  # It grows in place, and the piece's memory serves the next one.
        lines += piece.statements
        mended += piece.mended
        bases[index + 1] = bases[index] + [len(table) for table in piece.tables]
    totals = bases[-1]
    limits.require_within(source.path, int(totals.max()), limits.MAX_VERTICES, "vertices")
    stores[scan.UVS] += np.zeros(2, np.float32).data
    stores[scan.NORMALS] += np.array([0, 1, 0], np.float32).data
    positions, uvs, normals, given, corners, elements, others = (
        np.frombuffer(store, dtype).reshape(-1, width)
        for store, (width, dtype, _) in zip(stores, _TABLES, strict=True)
    )
    if origin is None and (origin := local_origin(positions)) is not None:
        return parse(source, request, origin)  # Again, now that there are bits for the shape.
    colors = np.full_like(positions, np.nan) if len(given) else None

    def place(index: int) -> list[list[int]]:
        base, span = bases[index], spans[index]
        rows = [slice(*pair) for pair in zip(base, bases[index + 1], strict=True)]
        if colors is not None:
            own = given[rows[scan.COLORS]]
            colors[base[scan.POSITIONS] + own[:, 3].astype(np.intp)] = own[:, :3]
        if (corner := scan.place(corners[rows[scan.CORNERS]], base, totals, lacking[index])) >= 0:
            cause = f"the file has {totals[scan.POSITIONS]} v lines"
            if corners[base[scan.CORNERS] + corner, 0] < 0:
                cause = "it counts back past the first v line"
            scanner.refuse(span, corner, "the index in {word!r} is out of range: " + cause)
        _check_polygons(scanner, span, elements[rows[scan.ELEMENTS]])
        shift = np.array([span[0], base[scan.ELEMENTS]])
        return list((others[rows[scan.STATEMENTS], ::2] + shift).tolist())

    places = chain.from_iterable(in_parallel(place, range(len(spans))))
    statements = [(line, at, before) for line, (at, before) in zip(lines, places, strict=True)]
    source.require_unchanged()
    sizes, kinds = elements[:, 0].copy(), elements[:, 1].astype(np.uint8)
    flaws = {
        "faces name UVs that the file lacks, so those are (0, 0)": lacking[:, scan.UVS].any(),
        "faces name normals that the file lacks, so they are made": lacking[:, scan.NORMALS].any(),
        "UVs or normals that are not finite were replaced": mended,
    }
    notes = [flaw for flaw, found in flaws.items() if found]
    return Tables(positions, uvs, normals, colors, corners, sizes, kinds, statements, origin, notes)


def _spans(source: Source) -> list[tuple[int, int]]:
    cuts = [0]
    while (at := cuts[-1] + SPAN_BYTES) < source.size:
        end = _STATEMENT_END.search(source.read(at, at + min(4096, limits.MAX_LINE_BYTES)))
        end = end or _STATEMENT_END.search(source.read(at, at + limits.MAX_LINE_BYTES))
        if end is None and source.size - at > limits.MAX_LINE_BYTES:
            cause = f"a line is longer than the limit of {limits.MAX_LINE_BYTES:,} bytes"
            raise source.error(cause, at)
        cuts.append(at + end.end() if end else source.size)
    return list(pairwise(dict.fromkeys([*cuts, source.size])))


class _Scanner(threading.local):
    """Each thread keeps its working memory: touching fresh pages can cost more than scanning."""

    def __init__(self, source: Source, origin: Floats | None) -> None:
        self.source, self.values = source, np.zeros(scan.VALUE_SLOTS)
        self.values[scan.ORIGIN : scan.ORIGIN + 3] = 0 if origin is None else origin
        # Older versions of Blender write a loose edge as a face.
        self.values[scan.EDGES_AS_FACES] = b"# Blender" in source.read(0, 16)
        self.room: Bytes = np.empty(0, np.uint8)
        self.tables: list[NDArray[Any]] = []

    def scan(self, span: tuple[int, int], wanted: int = -1, cause: str = "") -> _Piece:
        """A span's tables. Coming to the corner numbered `wanted` raises `cause`."""
        if (size := span[1] - span[0] + len(PADDING)) > len(self.room):
            size += 4096  # Spans differ by part of a line.
            self.room = np.empty(size, np.uint8)
            self.tables = [np.empty((size // least, n), dtype) for n, dtype, least in _TABLES]
        text, counts = self.source.padded(*span, self.room), np.zeros(scan.MENDED + 1, np.int64)
        fault, offset = scan.scan(text, wanted, counts, self.values, *self.tables)
        if fault:
            begin = offset - len(re.split(rb"\s", text[max(offset - 20, 0) : offset].tobytes())[-1])
            match = _WORD.match(text.data, begin)
            word = decoded(bytes(match[0]) if match else b"")
            cause = _CAUSES.get(fault, cause).format(word=word)
            if fault == scan.BAD_NUMBER and "," in word:
                cause += ": export again with spaces between the numbers"
            raise self.source.error(cause, span[0] + offset)
        tables = [table[:count].copy() for table, count in zip(self.tables, counts, strict=False)]
        view = text.data
        statements = [bytes(view[a:b]) for a, b, _ in tables[scan.STATEMENTS].tolist()]
        return _Piece(tables, statements, counts[scan.MENDED])

    def refuse(self, span: tuple[int, int], corner: int, cause: str) -> NoReturn:
        """Raise `cause` at the line of the span's corner so numbered."""
        self.scan(span, corner, cause)
        raise self.source.error(CHANGED, span[0])


def _check_polygons(scanner: _Scanner, span: tuple[int, int], elements: Ints) -> None:
    sizes, kinds = elements.T
    for face in np.flatnonzero(sizes > limits.MAX_POLYGON_CORNERS):
        if kinds[face] == scan.FACE:
            cause = f"a face has more corners than the limit of {limits.MAX_POLYGON_CORNERS:,}"
            scanner.refuse(span, int(sizes[:face].sum()), cause)
