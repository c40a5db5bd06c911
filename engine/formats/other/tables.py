"""Checks of STL, PLY and OFF files, whose counts assimp takes on trust."""

import codecs
import re
import struct

import numpy as np

from engine.formats.other.source import Source
from engine.geometry.triangulate import triangulate

_PLY_TYPES = {
    **dict.fromkeys((b"char", b"uchar", b"int8", b"uint8"), "B"),
    **dict.fromkeys((b"short", b"ushort", b"int16", b"uint16"), "H"),
    **dict.fromkeys((b"int", b"uint", b"int32", b"uint32", b"float", b"float32"), "I"),
    **dict.fromkeys((b"double", b"float64"), "Q"),
}
# Struct codes of the right sizes: a value's, and for a list, its length's.
_Property = tuple[str, str | None]


def stl(content: bytes, encoding: str) -> Source:
    count = int.from_bytes(content[80:84], "little")
    size = 84 + 50 * count
    text = content.removeprefix(codecs.BOM_UTF8).lstrip()
    # Binary files may begin with "solid" too.
    if size != len(content) and text[:5].lower() == b"solid" and b"\0" not in text[:512]:
        content = text if text.startswith(b"solid") else text.lower()
        if content.rfind(b"endsolid") < max(content.rfind(b"endfacet"), 0):
            raise ValueError("the file is cut short: it has no closing 'endsolid'")
        # assimp takes text with other scripts for binary, and refuses a solid with no facets.
        content = content.translate(bytes(range(128)) + b"_" * 128)
        content = re.sub(rb"solid(?<!endsolid)[^\r\n]{0,256}\s+endsolid[^\r\n]*", b"", content)
    elif size > len(content):
        raise ValueError(f"the file is cut short: {count:,} triangles need {size:,} bytes")
    else:
        content = content[:size]
    # A facet's normal adds nothing to flat shading, and many exporters leave it zero.
    return Source(content, use_normals=False, use_material=b"COLOR=" in content[:80])


def ply(content: bytes, encoding: str) -> Source:
    content = content.removeprefix(codecs.BOM_UTF8)
    end = re.search(rb"^end_header[ \t]*(\r\n|\n|\r)|(?<=\r)end_header\r", content, re.MULTILINE)
    if content[:3].lower() != b"ply" or not end:
        raise ValueError("not PLY, or cut short: it needs a header from 'ply' to 'end_header'")
    header = [line.split() for line in content[: end.start()].splitlines()]
    elements, body = _ply_elements(header), content[end.end() :]
    layout = next((words[1] for words in header if words[:1] == [b"format"] and words[1:]), b"")
    if layout == b"ascii":
        lines = _lines(body)
        _require_lines(lines, [(name, count) for name, count, _ in elements])
        last = sum(count for _, count, _ in elements)
        if last and not body.endswith((b"\n", b"\r")):
            _require_whole(lines[last - 1], next(p for _, count, p in elements[::-1] if count))
        body = b"\n".join([*lines[:last], b""])
    else:
        offset, order = 0, ">" if layout == b"binary_big_endian" else "<"
        for name, count, properties in elements:
            offset = _skip_rows(body, offset, count, properties, order)
            if offset > len(body):
                raise ValueError(f"the file is cut short: it cannot hold {count:,} of {name!r}")
    head = b"".join(b" ".join(words) + b"\n" for words in [*header, [b"end_header"]] if words)
    textured = b"texturefile" in head.lower() or b"element material" in head
    return Source(head + body, flat=False, use_material=textured)


def off(content: bytes, encoding: str) -> Source:
    lines = _lines(re.sub(rb"#[^\r\n]*", b"", content.removeprefix(codecs.BOM_UTF8)))
    header = re.match(rb"(\w*OFF)?\s*(\d+)\s+(\d+)[ \t]+\d+\n", b"\n".join([*lines[:3], b""]))
    if not header:
        raise ValueError("not OFF, or cut short: it must begin with 'OFF' and three counts")
    vertices, faces = int(header[2]), int(header[3])
    lines = lines[header[0].count(b"\n") :]
    _require_lines(lines, [("vertex", vertices), ("face", faces)])
    rows = []
    for number, line in enumerate(lines[vertices : vertices + faces]):
        size, *rest = line.split()
        corners = rest[: int(size)] if size.isdigit() else []
        if not corners or len(corners) < int(size):
            raise ValueError(f"face {number}: it is cut short")
        if not all(corner.isdigit() and int(corner) < vertices for corner in corners):
            raise ValueError(f"face {number}: an index is out of range of the {vertices} vertices")
        rows += _off_triangles(corners, lines) if len(corners) > 9 else [line]
    head = b"%s\n%d %d 0" % (header[1] or b"OFF", vertices, len(rows))
    return Source(b"\n".join([head, *lines[:vertices], *rows, b""]), use_material=False)


def _off_triangles(corners: list[bytes], vertices: list[bytes]) -> list[bytes]:
    """Face lines for a polygon that has more corners than assimp reads."""
    indices = np.array([int(corner) for corner in corners])
    outline = np.array([[float(word) for word in vertices[i].split()[:3]] for i in indices])
    cut = triangulate(outline, np.arange(len(indices)), np.array([len(indices)]))
    return [b"3 %d %d %d" % tuple(triangle) for triangle in indices[cut].tolist()]


def _lines(text: bytes) -> list[bytes]:
    return list(filter(None, map(bytes.strip, text.splitlines())))


def _require_lines(lines: list[bytes], counts: list[tuple[str, int]]) -> None:
    left = len(lines)
    for name, count in counts:
        if count > left:
            raise ValueError(f"the file is cut short: it has {left:,} of {count:,} {name!r} lines")
        left -= count


def _require_whole(line: bytes, properties: list[_Property]) -> None:
    words, at = line.split(), 0
    for _, length in properties:
        listed = length and at < len(words) and words[at].isdigit()
        at += 1 + (int(words[at]) if listed else 0)
    if at > len(words):
        raise ValueError("the file is cut short: its last line is incomplete")


def _ply_elements(header: list[list[bytes]]) -> list[tuple[str, int, list[_Property]]]:
    elements: list[tuple[str, int, list[_Property]]] = []
    for number, words in enumerate(header, 1):
        match words:
            case [b"element", name, count] if count.isdigit():
                elements.append((name.decode(errors="replace"), int(count), []))
            case [b"property", b"list", length, kind, _] if (
                elements and {length, kind} <= _PLY_TYPES.keys()
            ):
                elements[-1][2].append((_PLY_TYPES[kind], _PLY_TYPES[length]))
            case [b"property", kind, _] if elements and kind in _PLY_TYPES:
                elements[-1][2].append((_PLY_TYPES[kind], None))
            case [b"element" | b"property", *_]:
                raise ValueError(f"header line {number}: not a valid element or property")
    if any(count and not properties for _, count, properties in elements):
        raise ValueError("the header has an element with no properties")
    return elements


def _skip_rows(
    body: bytes, offset: int, count: int, properties: list[_Property], order: str
) -> int:
    """Where `count` binary rows end; past the body's end if they do not fit."""
    for row in range(count):
        start, lengths = offset, []
        for kind, length in properties:
            values = 1
            if length:
                if offset + struct.calcsize(length) > len(body):
                    return len(body) + 1
                (values,) = struct.unpack_from(order + length, body, offset)
                lengths.append((order + length, offset, values))
                offset += struct.calcsize(length)
            offset += values * struct.calcsize(kind)
        if row == 0:  # Most often, every row is as long as the first.
            stride = offset - start
            end = start + count * stride
            if not lengths or (end <= len(body) and _repeat(body, count, stride, lengths)):
                return end
    return offset


def _repeat(body: bytes, count: int, stride: int, lengths: list[tuple[str, int, int]]) -> bool:
    return all((np.ndarray(count, code, body, at, stride) == n).all() for code, at, n in lengths)
