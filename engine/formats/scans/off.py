"""Geomview's OFF, with the normals, colours and UVs that its first word announces."""

import codecs
import re

import numpy as np

from engine.formats.description.packing import Tree
from engine.formats.description.reading import reader
from engine.formats.scans.surface import describe_surfaces, unit_colors
from engine.geometry.arrays import Floats

# ModelNet's files have no break after the first word.
_HEADER = re.compile(rb"\s*(?:(ST)?(C)?(N)?OFF)?\s*(\d+)\s+(\d+)(?:[ \t]+\d+)?[ \t]*[\r\n]")


def describe(content: bytes, encoding: str) -> Tree:
    text = re.sub(rb"#[^\r\n]*", b"", content.removeprefix(codecs.BOM_UTF8))
    if not (header := _HEADER.match(text)) or not int(header[4]):
        raise ValueError("not OFF, or cut short: it must begin with 'OFF' and three counts")
    count, face_count = int(header[4]), int(header[5])
    lines = list(filter(bytes.strip, text[header.end() :].replace(b",", b".").splitlines()))
    if count + face_count > len(lines):
        raise ValueError(f"the file is cut short: it has {len(lines):,} of its vertices and faces")
    rows = np.loadtxt(lines[:count], ndmin=2, encoding="latin-1")
    if rows.shape[1] < 3 + 2 * bool(header[1]) + 3 * bool(header[2]) + 3 * bool(header[3]):
        raise ValueError("its vertices have too few numbers: the file is cut short or damaged")
    rest, per_vertex = rows[:, 3:].astype(np.float32), {}
    if header[3]:
        per_vertex["normals"], rest = rest[:, :3], rest[:, 3:]
    if header[1]:
        per_vertex["uvs"], rest = rest[:, -2:], rest[:, :-2]
    if rest.shape[1] in (3, 4):
        per_vertex["colors"] = unit_colors(rest)
    mesh = {"name": "", "positions": rows[:, :3], "vertex_attributes": per_vertex}
    points = {"corners": np.arange(count), "face_sizes": np.ones(count, int)}
    faces = _faces(lines[count : count + face_count]) if face_count else points
    return describe_surfaces([mesh | faces])


def _faces(lines: list[bytes]) -> Tree:
    corners, sizes, colors = list[bytes](), list[int](), list[list[bytes]]()
    for number, line in enumerate(lines):
        size, *rest = line.split()
        if not size.isdigit() or not 0 < int(size) <= len(rest):
            raise ValueError(f"face {number}: it is cut short")
        corners += rest[: int(size)]
        sizes.append(int(size))
        colors.append(rest[int(size) :][:3])
    faces: Tree = {"corners": np.array(corners, float).astype(int), "face_sizes": np.array(sizes)}
    if (given := np.array([len(color) == 3 for color in colors])).any():
        table: Floats = np.ones((len(lines), 3), np.float32)
        table[given] = unit_colors(np.array([color for color in colors if len(color) == 3], float))
        faces["attributes"] = {"colors": np.repeat(table, sizes, axis=0)}
    return faces


read = reader(describe)
