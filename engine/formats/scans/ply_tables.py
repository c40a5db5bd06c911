"""The header and the rows of a PLY file, as text or binary."""

import codecs
import re
import struct
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from engine.geometry.arrays import Ints

_TYPES = {
    "char": "b",
    "uchar": "B",
    "short": "h",
    "ushort": "H",
    "int": "i",
    "uint": "I",
    "float": "f",
    "double": "d",
    "int8": "b",
    "uint8": "B",
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "uint32": "I",
    "int64": "q",
    "uint64": "Q",
    "float32": "f",
    "float64": "d",
}
_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}


class Column(NamedTuple):
    """One property of all of an element's rows. A list's `values` run on from row to row."""

    values: NDArray[Any]
    sizes: Ints | None = None


class _Property(NamedTuple):
    name: str
    code: str  # As `struct` and numpy both spell a type.
    size_code: str = ""  # Of a list's length.


Table: TypeAlias = dict[str, Column]


def read_tables(content: bytes, encoding: str) -> tuple[dict[str, Table], list[str]]:
    """Each element's columns, by lower-case names; and the comments. Raises `ValueError`."""
    start = len(codecs.BOM_UTF8) * content.startswith(codecs.BOM_UTF8)
    end = re.search(rb"\n[ \t]*end_header[ \t]*\r?\n|\r[ \t]*end_header[ \t]*\r", content)
    if not end or content[start : end.start()].lstrip()[:3].lower() != b"ply":
        raise ValueError("not PLY, or cut short: it needs a header from 'ply' to 'end_header'")
    header = content[start : end.start()].decode(encoding, "replace").splitlines()
    order, elements = _read_header(header)
    tables, at = {}, end.end() if order else 0
    lines = [] if order else _lines(content[end.end() :])
    for name, count, properties in elements:
        try:
            if count > (len(content) if order else len(lines)) - at:
                raise IndexError
            if count and order:
                tables[name], at = _binary_rows(content, at, count, properties, order)
            elif count:
                tables[name], at = _text_rows(lines[at : at + count], properties), at + count
        except (IndexError, struct.error) as error:
            raise ValueError(
                f"the file is cut short: it lacks some of {count:,} {name!r} rows"
            ) from error
    return tables, [line.strip() for line in header if line.lstrip().startswith("comment")]


def _read_header(lines: list[str]) -> tuple[str, list[tuple[str, int, list[_Property]]]]:
    order, elements = None, list[tuple[str, int, list[_Property]]]()
    for number, line in enumerate(lines, 1):
        match line.lower().split():
            case ["format", layout, *_]:
                order = _ORDERS.get(layout)
            case ["element", name, count] if count.isdecimal():
                elements.append((name, int(count), []))
            case ["property", "list", size, kind, name] if elements and {size, kind} <= {*_TYPES}:
                elements[-1][2].append(_Property(name, _TYPES[kind], _TYPES[size]))
            case ["property", kind, name] if elements and kind in _TYPES:
                elements[-1][2].append(_Property(name, _TYPES[kind]))
            case ["element" | "property", *_]:
                raise ValueError(f"header line {number}: not a valid element or property")
    if order is None:
        raise ValueError(f"the header needs a format: {', '.join(_ORDERS)}")
    return order, [element for element in elements if element[2]]


def _lines(text: bytes) -> list[bytes]:
    """Those that hold rows, with decimal commas as points."""
    rows = re.sub(rb"comment[^\r\n]*", b"", text).replace(b",", b".")
    return list(filter(bytes.strip, rows.splitlines()))


def _text_rows(lines: list[bytes], properties: list[_Property]) -> Table:
    try:
        blocks = [np.loadtxt(lines, ndmin=2, encoding="latin-1")]
    except ValueError:  # Rows of several lengths, or a word that is no number.
        blocks = [np.array(line.partition(b"#")[0].split(), float)[None] for line in lines]
    pieces: list[list[Column]] = []
    while blocks:
        if (columns := _text_block(block := blocks.pop(), properties)) is None:
            blocks += list(block[:, None])
        else:
            pieces.append(columns)
    table = _joined(pieces[::-1], properties)
    for name, code, _ in properties:
        if code not in "fd" and (table[name].values % 1 == 0).all():
            kind = code if np.abs(table[name].values).max(initial=0) <= np.iinfo(code).max else "q"
            table[name] = table[name]._replace(values=table[name].values.astype(kind))
    return table


def _text_block(rows: NDArray[Any], properties: list[_Property]) -> list[Column] | None:
    """None unless each list is as long in every row."""
    columns, at = [], 0
    for each in properties:
        size, sizes = 1, None
        if each.size_code:
            if not 0 <= rows[0, at] < rows.shape[1]:
                raise IndexError
            size, sizes, at = int(rows[0, at]), rows[:, at].astype(np.intp), at + 1
            if (sizes != size).any():
                return None
        if at + size > rows.shape[1]:
            raise IndexError
        columns.append(Column(rows[:, at : at + size].ravel(), sizes))
        at += size
    return columns


def _binary_rows(
    content: bytes, at: int, count: int, properties: list[_Property], order: str
) -> tuple[Table, int]:
    """Read in runs of rows that are laid out alike. Most files are one run."""
    pieces, most = [], count
    while count:
        layout, sizes = _layout(content, at, properties, order)
        rows = np.frombuffer(
            content, layout, min(count, most, (len(content) - at) // layout.itemsize), at
        )
        for index, size in sizes.items():
            if len(others := np.flatnonzero(rows[f"size{index}"] != size)):
                rows = rows[: others[0]]
        pieces.append(
            [
                Column(
                    rows[f"values{n}"].ravel(), np.full(len(rows), sizes[n]) if n in sizes else None
                )
                for n in range(len(properties))
            ]
        )
        at, count, most = at + rows.nbytes, count - len(rows), 4 * len(rows) + 16
    return _joined(pieces, properties), at


def _layout(
    content: bytes, at: int, properties: list[_Property], order: str
) -> tuple[np.dtype[Any], dict[int, int]]:
    """The type of the row at `at`, and the lengths of its lists."""
    fields: list[Any] = []
    sizes = {}
    for index, (_, code, size_code) in enumerate(properties):
        if size_code:
            size = struct.unpack_from(order + size_code, content, at)[0]
            sizes[index] = int(size) if 0 <= size < len(content) else len(content)
            fields.append((f"size{index}", order + size_code))
            at += struct.calcsize(order + size_code)
        fields.append((f"values{index}", order + code, (sizes.get(index, 1),)))
        at += sizes.get(index, 1) * struct.calcsize(order + code)
    if at > len(content):
        raise IndexError
    return np.dtype(fields), sizes


def _joined(pieces: list[list[Column]], properties: list[_Property]) -> Table:
    table = {}
    for each, columns in zip(properties, zip(*pieces, strict=True), strict=True):
        values, sizes = zip(*columns, strict=True)
        table[each.name] = Column(
            np.concatenate(values), np.concatenate(sizes) if each.size_code else None
        )
    return table
